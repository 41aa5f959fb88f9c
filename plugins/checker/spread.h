// Works out, for each element, how far a correct backend may stray from the oracle.
#ifndef ASSAY_CHECKER_SPREAD_H_
#define ASSAY_CHECKER_SPREAD_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/ir/value.h"
#include "assay/plugin/components.h"

namespace assay {

// What one output may be. It starts as the exact value alone, and grows with each sample.
class Spread {
 public:
  enum Rule {
    // Each element must lie within the reach of the samples.
    kEachElement,
    // Each element must be one that a sample had, since those between two indices are not right.
    kEachIndex,
    // It is also enough that the norms of the error are within those of the samples' errors. In a
    // deep graph, one tie that falls the other way changes elements that no sample does.
    kNorms,
    // As kNorms, with the wider margin that a single sample needs.
    kNormsOfOneRun,
  };

  Spread(const Value& exact, const Value& actual, Rule rule);
  Spread(Spread&&) noexcept;
  ~Spread();

  // A result of the oracle when it rounded as a backend might.
  void Add(const Value& sample);
  // The same run, with other numbers where ONNX leaves a result unspecified.
  void AddGuess(const Value& sample, const Value& guess);

  // How many elements of the actual value lie outside; 1 if it has another type or shape.
  int64_t misses() const;
  // Describes them, if there are any.
  std::optional<std::string> Fault() const;
  // An inconclusive verdict, if the actual value cannot be judged.
  std::optional<Verdict> Doubt() const;
  // As Accuracy::bound.
  double Bound() const;

 private:
  class Item;

  Value exact_;
  Value actual_;
  bool same_form_;
  bool form_varies_ = false;
  bool form_unspecified_ = false;
  int samples_ = 0;
  // One for each tensor.
  std::vector<Item> items_;
};

// Takes one sample, and more until no element misses or `patience` of them in a row were of no use.
// `sample` is as Evidence::run_rounded. There is a spread for each output.
void Widen(std::vector<Spread>& spreads, int patience,
           const std::function<std::vector<Value>(int number)>& sample);

}  // namespace assay

#endif  // ASSAY_CHECKER_SPREAD_H_
