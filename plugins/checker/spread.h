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
  Spread(const Value& exact, const Value& actual);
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

// Takes samples until no element misses, or until more seem to be of no use. `sample` is as
// Evidence::run_rounded. The spreads are by output, and may be absent.
void Widen(std::vector<std::optional<Spread>>& spreads, bool costly,
           const std::function<std::vector<Value>(int number)>& sample);

}  // namespace assay

#endif  // ASSAY_CHECKER_SPREAD_H_
