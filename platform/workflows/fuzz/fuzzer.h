// Invents graphs, runs each in every mode, and triages what fails.
#ifndef ASSAY_WORKFLOWS_FUZZ_FUZZER_H_
#define ASSAY_WORKFLOWS_FUZZ_FUZZER_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "assay/workflows/fuzz/ulps.h"
#include "assay/workflows/triage/causes.h"

namespace assay {

struct FuzzPlan {
  RunSettings settings;
  // As a Lab takes it.
  std::string program;
  int jobs = 1;
  std::vector<Mode> modes;
  // If there are any, each graph is a mutant of one of them.
  std::vector<CaseSource> bases;
  // The number of the first graph. A graph follows from its number and the seed alone.
  int64_t first = 0;
  // If there are any, these graphs run instead, in this order.
  std::vector<int64_t> numbers;
  // Each is a limit, unless it is 0.
  int64_t graphs = 0;
  double seconds = 0;
  double timeout_seconds = 0;
  // Whether every graph is saved in graphs/ of the output folder.
  bool keeps_graphs = false;
  bool measures_ulps = false;
  // The command that runs a graph again, less the flags that choose it.
  std::string rerun_prefix;

  int64_t NumberAt(int64_t index) const {
    return numbers.empty() ? first + index : numbers.at(index);
  }
};

// It gets one call at a time.
struct FuzzListener {
  // Once the faker has taken its options and the cases have been read, and before anything is
  // written. Returns where failures go.
  std::function<Causes&()> on_start;
  std::function<void(const Result&)> on_result;
  std::function<void(const std::string&)> on_news;
};

struct FuzzOutcome {
  int64_t graphs = 0;
  UlpTable ulps;
};

// Returns early on an interrupt. Throws if the faker fails.
FuzzOutcome Fuzz(const FuzzPlan& plan, const FuzzListener& listener);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_FUZZ_FUZZER_H_
