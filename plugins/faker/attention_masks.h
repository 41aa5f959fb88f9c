// Finds out whether an input hides keys from attention, by following two of its numbers there.
#ifndef ASSAY_FAKER_ATTENTION_MASKS_H_
#define ASSAY_FAKER_ATTENTION_MASKS_H_

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// Returns whether the node's results hold the elements of its first input, moved or converted.
bool CarriesElements(const Node& node);

// Returns whether the node turns scores into weights, as a Softmax or a fused attention does.
bool WeighsScores(const Node& node);

class MaskProbe {
 public:
  struct Effect {
    // Where the input has the first number, a score gets no weight. With the second, it does.
    bool hides = false;
    // A matrix product made the scores that it hides, and another reads their weights.
    bool in_attention = false;
  };

  // The graph must outlive this.
  explicit MaskProbe(const Graph& graph);

  Effect EffectOf(const std::string& input, double padding, double kept) const;

 private:
  const Graph& graph_;
  std::vector<const Node*> nodes_;
  // These are the constants whose elements are all one number.
  std::unordered_map<std::string, double> numbers_;
  std::unordered_set<std::string> from_products_;
  std::unordered_set<std::string> into_products_;
};

}  // namespace assay

#endif  // ASSAY_FAKER_ATTENTION_MASKS_H_
