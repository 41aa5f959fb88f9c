// Measures whether an output varies enough for a comparison with it to prove something.
#ifndef ASSAY_ENGINE_INPUTS_VARIETY_H_
#define ASSAY_ENGINE_INPUTS_VARIETY_H_

#include <limits>
#include <string>

#include "assay/ir/value.h"

namespace assay {

// The elements of one output, over one or more data sets.
class Variety {
 public:
  enum Grade {
    kNotFinite,  // No element is finite.
    kConstant,   // The finite elements are one constant, or the output is stuck.
    kLittle,     // Most are not finite, or a common tolerance would take them for one constant.
    kEnough,
  };

  Variety() = default;
  // If the output is `stuck` at a value, its grade also depends on how far it has moved from that.
  explicit Variety(const Value& output, const Value* stuck = nullptr);

  // Adds the same output on another data set.
  void Merge(const Variety& other);

  Grade grade() const;
  bool has_nan() const { return nan_ > 0; }
  bool has_infinity() const { return infinite_ > 0; }
  // Returns "all NaN", "all 0" or the like, for the two lowest grades.
  std::string Describe() const;

 private:
  void Add(const Tensor& tensor);

  DType dtype_ = DType::kUndefined;
  Grade change_ = kConstant;
  // The range of the finite elements.
  long double low_ = std::numeric_limits<long double>::infinity();
  long double high_ = -std::numeric_limits<long double>::infinity();
  int64_t finite_ = 0;
  int64_t infinite_ = 0;
  int64_t nan_ = 0;
  // Whether one data set had a good share of finite elements.
  bool often_finite_ = false;
  // Whether one data set had both finite elements and infinities, as an attention mask has.
  bool masked_ = false;
};

// Grades the largest change of an element from one value of an output to another.
Variety::Grade GradeOfChange(const Value& from, const Value& to);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_VARIETY_H_
