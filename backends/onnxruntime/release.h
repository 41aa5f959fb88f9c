// The release of ONNX Runtime that is tested: the bundled one, or that of the option `library`.
#ifndef ASSAY_BACKENDS_ONNXRUNTIME_RELEASE_H_
#define ASSAY_BACKENDS_ONNXRUNTIME_RELEASE_H_

#include <string>

#include "assay/plugin/backend.h"

struct OrtApi;

namespace assay::ort {

struct Release {
  bool skips_optimizers() const { return minor >= 18; }
  bool logs_by_session() const { return minor >= 17; }

  std::string version;
  // This is the number after "1.". A release's table has only the functions that it knew.
  int minor = 0;
  const OrtApi* api = nullptr;
};

// Its library stays loaded.
Release LoadRelease(const Options& options);

// Makes all later calls go to that release. Throws if this process already uses another.
void UseRelease(const Release& release);

}  // namespace assay::ort

#endif  // ASSAY_BACKENDS_ONNXRUNTIME_RELEASE_H_
