// Reads from a request which graphs to invent, and how.
#ifndef ASSAY_WORKFLOWS_FUZZ_CAMPAIGN_H_
#define ASSAY_WORKFLOWS_FUZZ_CAMPAIGN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "assay/onnx/node_features.h"
#include "assay/workflows/request/request.h"

namespace assay {

inline constexpr char kDefaultInventor[] = "graphs";
inline constexpr double kDefaultFuzzTimeoutSeconds = 30;
inline constexpr double kDefaultFuzzTriageSeconds = 120;

// A graph follows from its number, the seed and what it is to avoid.
struct Campaign {
  // If the plan has cases, each graph is a mutant of one of them.
  Plan plan;
  Shard shard;
  int64_t first = 0;
  // If there are any, the graphs of these numbers run instead, in this order.
  std::vector<int64_t> numbers;
  // Each is a limit for all shards together, unless it is 0.
  int64_t graphs = 0;
  double seconds = 0;
  // If it is true, graphs avoid what is known to fail or has been refused.
  bool steers = false;

  // The shards take the indices in turn.
  int64_t NumberAt(int64_t index) const {
    return numbers.empty() ? first + index : numbers.at(index);
  }
  // Returns the job that invents the graph, and runs it in these modes.
  CaseJob JobOf(int64_t number, const std::vector<Mode>& modes,
                const std::vector<NodePattern>& avoided = {}) const;
  // Returns the flags that make the graph of such a job again.
  std::vector<std::string> FlagsOf(const CaseJob& job) const;
  // Gives a result the command that runs its graph again, after those without which it does not
  // fail.
  void AddRerunCommand(Result& result, const std::vector<std::string>& more_flags) const;
};

Campaign ReadCampaign(Request request);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_FUZZ_CAMPAIGN_H_
