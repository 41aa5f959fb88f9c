// What tells one bug from another, and the findings of a file of known failures.
#ifndef ASSAY_PLATFORM_MATRIX_SUITE_KNOWN_FINDINGS_H_
#define ASSAY_PLATFORM_MATRIX_SUITE_KNOWN_FINDINGS_H_

#include <string>
#include <vector>

#include "assay/matrix/result.h"
#include "assay/onnx/node_features.h"

namespace assay {

struct Cause {
  // This is a backend with its values on option axes, or a pass of the run. It has no folder.
  std::string tool;
  Status status = Status::kFail;
  // The bug goes if these passes of the backend are skipped.
  std::vector<std::string> passes;
  // The bug goes if any of this is taken from its reduced case.
  NodePattern needs;
  // This is an error's text, without the names and numbers of the case.
  std::string error;
  // If the tool computes in this looser arithmetic, that is the whole cause.
  std::string arithmetic;
};

// Returns a name for a folder, such as "onnxruntime-fail-Pad_Fusion-MaxPool-Pad-3fa2c1".
std::string IdOf(const Cause& cause);

// Returns whether the causes are equal, or differ only as docs/triage.md allows for one bug.
bool AreOneBug(const Cause& earlier, const Cause& later);

struct KnownFinding {
  std::string id;
  Cause cause;
  std::string reason;
  // The case fails at these levels.
  std::vector<int> levels;
  // This is the reduced model in ONNX's text syntax, with the values of its inputs. It is empty
  // if that is too large.
  std::string model;
};

std::vector<KnownFinding> ReadKnownFindings(const std::vector<std::string>& paths);

// Returns the tables of a file, without its version.
std::string ToToml(const std::vector<KnownFinding>& findings);
// Returns a whole file.
std::string FileOfFindings(const std::vector<KnownFinding>& findings);

}  // namespace assay

#endif  // ASSAY_PLATFORM_MATRIX_SUITE_KNOWN_FINDINGS_H_
