// The folder that a run leaves behind.
#ifndef ASSAY_REPORT_OUTPUT_FOLDER_H_
#define ASSAY_REPORT_OUTPUT_FOLDER_H_

#include <string>

#include "assay/base/files.h"
#include "assay/base/stopwatch.h"
#include "assay/report/formats.h"

namespace assay {

class OutputFolder {
 public:
  // Replaces an earlier run's files, and leaves any others alone. Throws if another run is using
  // the folder, or if something that is not from a run has one of our names.
  OutputFolder(std::string path, RunRecord run);

  // On disk when this returns.
  void Add(const Result& result);

  // Completes run.json and writes junit.xml, also if some cells never ran.
  void Finish();

  const RunRecord& run() const { return run_; }

 private:
  void ClearEarlierRun() const;

  std::string path_;
  RunRecord run_;
  Stopwatch stopwatch_;
  Descriptor lock_;
  Descriptor results_;
};

}  // namespace assay

#endif  // ASSAY_REPORT_OUTPUT_FOLDER_H_
