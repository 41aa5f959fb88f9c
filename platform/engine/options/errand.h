// What triage and fuzzing ask of a worker, and what it answers.
#ifndef ASSAY_ENGINE_OPTIONS_ERRAND_H_
#define ASSAY_ENGINE_OPTIONS_ERRAND_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/cases/case_source.h"
#include "assay/matrix/result.h"

namespace assay {

// A Specimen as bytes. An empty model stands for none.
struct PackedSpecimen {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::optional<double> rtol;
  std::optional<double> atol;
  // By name, those that are not within `model`.
  std::map<std::string, std::string> weights;
};

struct Errand {
  enum class Task {
    // Loads `source` as `cell` would run it. Answers with a specimen for each data set.
    kFetch,
    // Has the inventor make a specimen from `seed`, or mutate `specimen`. The worker keeps it.
    kInvent,
    // Answers with the passes that `cell` can do without.
    kListPasses,
    // Answers with the outputs of `specimen` on the backend of `cell`, or on the oracle if it names
    // none.
    kEvaluate,
    // Refuses unless ONNX's checker accepts `specimen`.
    kValidate,
    // Runs and judges `specimen`, which the worker keeps; or else the one that it kept.
    kTry
  };

  Task task = Task::kTry;
  PackedSpecimen specimen;
  CaseSource source;
  Cell cell;
  uint64_t seed = 0;
  double timeout_seconds = 0;
  // The rest is for kTry.
  std::vector<std::string> skip_passes;
  // Whether a new specimen that ONNX's checker rejects is skipped.
  bool validate = false;
  // Whether to answer with the actual and the expected outputs.
  bool observe = false;
  // Whether to find out if a failure comes from an earlier trial that had this flag too.
  bool diagnose = false;
};

struct Answer {
  Result result;
  std::vector<PackedSpecimen> specimens;
  std::vector<std::string> passes;
  std::vector<std::string> actual;
  std::vector<std::string> expected;
};

// Marks those of --passes among a backend's own.
inline constexpr std::string_view kHostPassPrefix = "passes:";

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_ERRAND_H_
