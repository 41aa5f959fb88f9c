// Learns what a tool does not support, so that later graphs can do without it.
#ifndef ASSAY_PLATFORM_WORKFLOWS_FUZZ_REFUSALS_H_
#define ASSAY_PLATFORM_WORKFLOWS_FUZZ_REFUSALS_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "assay/onnx/node_features.h"

namespace assay {

// Each graph has a turn, counted from 0. It gets only what the graphs of much earlier turns have
// taught, in the order of their turns. So it does not depend on the number of jobs. Any thread may
// use this.
class Refusals {
 public:
  // A refusal has patterns that are narrower and narrower. The first that no supported graph has
  // matched is avoided.
  using Refusal = std::vector<NodePattern>;

  struct Lesson {
    // These are the nodes of a graph that the tool took.
    std::vector<NodeFeatures> supported;
    std::vector<Refusal> refusals;
  };

  explicit Refusals(const std::vector<NodePattern>& earlier);

  // Waits for the lessons that the turn needs.
  std::vector<NodePattern> AvoidedAt(int64_t turn);
  // Each turn that has started must end with this, or later ones wait for ever.
  void Teach(int64_t turn, Lesson lesson);
  // Returns what all lessons so far have taught. No turn may be under way.
  std::vector<NodePattern> Finish();

 private:
  void LearnBefore(int64_t turn);
  std::vector<NodePattern> Avoided() const;

  std::mutex mutex_;
  std::condition_variable taught_;
  // These have been taught, and are not learnt yet.
  std::map<int64_t, Lesson> lessons_;
  int64_t learnt_turns_ = 0;
  std::set<NodeFeatures> supported_;
  std::vector<Refusal> refusals_;
  // The key is the number of turns that were learnt.
  std::map<int64_t, std::vector<NodePattern>> avoided_;
};

// `needs` is what the refusal of a reduced case, with these nodes, was shown to need.
Refusals::Refusal RefusalOf(const NodePattern& needs, const std::vector<NodeFeatures>& nodes);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_FUZZ_REFUSALS_H_
