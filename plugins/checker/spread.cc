#include "assay/checker/spread.h"

#include <algorithm>
#include <cmath>

#include "assay/base/str_cat.h"
#include "assay/checker/compare.h"
#include "assay/checker/figures.h"

namespace assay {
namespace {

// A correct result may lie this many times as far out as any sample has.
constexpr double kMargin = 2;
// Below this share of a number, a deviation is no jump, and could as well have gone the other way.
constexpr double kSmallDeviation = 0.02;
// The largest of many errors varies more from run to run than their mean does.
constexpr double kMarginOfLargest = 3;
constexpr double kMarginOfMany = 1.3;
constexpr int64_t kManyElements = 1024;

// The norms of the relative errors of a tensor's finite elements.
struct ErrorNorms {
  double root_mean_square = 0;
  double largest = 0;
  bool differs_in_finiteness = false;
};

ErrorNorms NormsOfError(const Tensor& exact, const Tensor& other, const ElementScale& scale) {
  ErrorNorms norms;
  if (exact == other) return norms;
  double squares = 0;
  for (int64_t i = 0; i < exact.size(); ++i) {
    const double error = scale.RelativeError(static_cast<double>(NumberAt(exact, i)),
                                             static_cast<double>(NumberAt(other, i)));
    norms.differs_in_finiteness |= std::isinf(error);
    if (std::isinf(error)) continue;
    squares += error * error;
    norms.largest = std::max(norms.largest, error);
  }
  norms.root_mean_square = std::sqrt(squares / static_cast<double>(exact.size()));
  return norms;
}

// The keys of a map may be text, beside values that are numbers.
std::vector<Tensor> NumericTensorsOf(const Value& value) {
  std::vector<Tensor> tensors = TensorsOf(value);
  std::erase_if(tensors, [](const Tensor& tensor) { return tensor.dtype() == DType::kString; });
  return tensors;
}

}  // namespace

// One tensor. It keeps only what the samples so far mean for each actual element, in five bytes.
class Spread::Item {
 public:
  Item(const Tensor& exact, const Tensor& actual, Rule rule)
      : exact_(exact),
        actual_(actual),
        rule_(rule),
        is_float_(IsFloat(exact.dtype())),
        scale_(exact),
        own_norms_(NormsOfError(exact, actual, scale_)) {
    if (exact == actual) return;
    states_.resize(exact.size());
    shares_.resize(exact.size());
    for (int64_t i = 0; i < exact.size(); ++i) {
      if (SameNumber(NumberAt(exact, i), NumberAt(actual, i))) continue;
      states_[i].differs = true;
      ++misses_;
    }
    Add(exact);
  }

  void Add(const Tensor& sample) {
    const ErrorNorms norms = NormsOfError(exact_, sample, scale_);
    norms_.root_mean_square = std::max(norms_.root_mean_square, norms.root_mean_square);
    norms_.largest = std::max(norms_.largest, norms.largest);
    for (int64_t i = 0; i < std::ssize(states_); ++i) {
      if (!states_[i].differs) continue;
      misses_ -= states_[i].Misses();
      AddNumber(i, NumberAt(sample, i));
      misses_ += states_[i].Misses();
    }
  }

  // `guess` is null if it has another shape.
  void AddGuess(const Tensor& sample, const Tensor* guess) {
    for (int64_t i = 0; i < std::ssize(states_); ++i) {
      if (!states_[i].differs || (guess && SameNumber(NumberAt(sample, i), NumberAt(*guess, i))))
        continue;
      misses_ -= states_[i].Misses();
      states_[i].unspecified = true;
    }
  }

  int64_t misses() const {
    const bool has_small_norms = rule_ >= kNorms && !own_norms_.differs_in_finiteness &&
                                 own_norms_.root_mean_square <= Bound() &&
                                 own_norms_.largest <= kMarginOfLargest * norms_.largest;
    return has_small_norms ? 0 : misses_;
  }

  double Bound() const {
    return (rule_ == kNorms && exact_.size() >= kManyElements ? kMarginOfMany : kMargin) *
           norms_.root_mean_square;
  }

  // Ends as DescribeMisses() does.
  std::string Fault() const {
    Misses misses;
    for (int64_t i = 0; i < std::ssize(states_); ++i) {
      if (!states_[i].Misses()) continue;
      const auto error = static_cast<double>(std::fabs(NumberAt(actual_, i) - NumberAt(exact_, i)));
      const double allowed = shares_[i] > 0 ? shares_[i] * error : 0;
      misses.Add({i, std::isnan(error) ? INFINITY : error,
                  allowed * (states_[i].has_margin ? kMargin : 1)});
    }
    return DescribeMisses(misses, exact_, actual_);
  }

  std::optional<Verdict> Doubt() const {
    const int64_t open = std::ranges::count_if(
        states_, [](State state) { return state.unspecified && state.IsOutside(); });
    const int64_t unjudged = std::ranges::count_if(states_, [&](State state) {
      return state.says_nothing && !(open > 0 && state.unspecified);
    });
    int64_t nans = 0;
    for (int64_t i = 0; i < std::ssize(states_); ++i)
      nans += states_[i].differs && !states_[i].unspecified && std::isnan(NumberAt(actual_, i));
    if (std::optional<Verdict> doubt = DoubtAboutWideBounds(unjudged, nans, exact_.size()))
      return doubt;
    if (open == 0) return std::nullopt;
    return Verdict{Verdict::kInconclusive,
                   StrCat("it differs in ", open, " of its ", exact_.size(),
                          " elements, which depend on a result that ONNX leaves unspecified"),
                   Verdict::kUnspecified};
  }

 private:
  struct State {
    // The actual value is not the exact one. No other element needs a bound.
    bool differs : 1;
    // A sample was the actual value, or lay beyond it.
    bool reached : 1;
    // A sample came near enough, if the element has a margin.
    bool within_margin : 1;
    // It is a float, and a sample was no small whole number.
    bool has_margin : 1;
    // A sample was off by the element's whole size, or the element is not finite.
    bool says_nothing : 1;
    // It depends on a result that ONNX leaves unspecified.
    bool unspecified : 1;

    bool IsOutside() const { return differs && !reached && !(within_margin && has_margin); }
    bool Misses() const { return !unspecified && IsOutside(); }
  };

  void AddNumber(int64_t index, long double number) {
    State& state = states_[index];
    const long double exact = NumberAt(exact_, index);
    const long double actual = NumberAt(actual_, index);
    state.reached |= SameNumber(number, actual);
    state.says_nothing |= !std::isfinite(exact) || !std::isfinite(actual);
    if (!std::isfinite(number) || !std::isfinite(actual) || rule_ == kEachIndex) return;
    if (!std::isfinite(exact)) {
      // The exact result overflows, but only just.
      state.reached |= std::fabs(actual) >= std::fabs(number) && actual * exact > 0;
      return;
    }
    if (is_float_ && !state.has_margin)
      state.has_margin =
          std::fabs(number) >= 256 || number != static_cast<int>(static_cast<double>(number));
    const long double error = std::fabs(actual - exact);
    const long double deviation = std::fabs(number - exact);
    const long double this_side = actual > exact ? number - exact : exact - number;
    const long double reach =
        deviation <= kSmallDeviation * std::fabs(exact) ? deviation : this_side;
    state.says_nothing |= deviation >= scale_(static_cast<double>(exact));
    state.reached |= this_side >= error;
    state.within_margin |= kMargin * reach >= error;
    if (!state.IsOutside()) return;
    const auto share = static_cast<float>((state.has_margin ? reach : this_side) / error);
    shares_[index] = std::max(shares_[index], share);
  }

  Tensor exact_;
  Tensor actual_;
  Rule rule_;
  bool is_float_;
  ElementScale scale_;
  ErrorNorms own_norms_;
  // These are the largest that any sample had.
  ErrorNorms norms_;
  int64_t misses_ = 0;
  // Both are by element, and empty if the tensors are the same.
  std::vector<State> states_;
  // For the message: the largest share of its error that a sample has covered.
  std::vector<float> shares_;
};

Spread::Spread(const Value& exact, const Value& actual, Rule rule)
    : exact_(exact), actual_(actual), same_form_(SameForm(exact, actual)) {
  const std::vector<Tensor> exacts = TensorsOf(exact);
  const std::vector<Tensor> actuals = TensorsOf(actual);
  for (size_t i = 0; same_form_ && i < exacts.size(); ++i) {
    // Text has no neighbours, so it goes the way of a wrong shape.
    same_form_ = exacts[i].dtype() != DType::kString || exacts[i] == actuals[i];
    if (same_form_ && exacts[i].dtype() != DType::kString)
      items_.emplace_back(exacts[i], actuals[i], rule);
  }
}

Spread::Spread(Spread&&) noexcept = default;
Spread::~Spread() = default;

void Spread::Add(const Value& sample) {
  ++samples_;
  const bool like_exact = SameForm(sample, exact_);
  if (!same_form_) {
    const bool same_types = TypeOf(exact_).dtype == TypeOf(actual_).dtype;
    form_varies_ |= same_types && (like_exact ? sample == actual_ : true);
    return;
  }
  const std::vector<Tensor> tensors = NumericTensorsOf(sample);
  for (size_t i = 0; like_exact && i < items_.size(); ++i) items_[i].Add(tensors[i]);
}

void Spread::AddGuess(const Value& sample, const Value& guess) {
  if (!same_form_) {
    const bool is_text = TypeOf(exact_).dtype == DType::kString;
    form_unspecified_ |= TypeOf(exact_).dtype == TypeOf(actual_).dtype &&
                         (is_text ? sample != guess : !SameForm(sample, guess));
    return;
  }
  if (!SameForm(sample, exact_)) return;
  const bool comparable = SameForm(guess, exact_);
  const std::vector<Tensor> before = NumericTensorsOf(sample);
  const std::vector<Tensor> after = NumericTensorsOf(guess);
  for (size_t i = 0; i < items_.size(); ++i)
    items_[i].AddGuess(before[i], comparable ? &after[i] : nullptr);
}

int64_t Spread::misses() const {
  if (!same_form_) return form_varies_ || form_unspecified_ ? 0 : 1;
  int64_t count = 0;
  for (const Item& item : items_) count += item.misses();
  return count;
}

std::optional<std::string> Spread::Fault() const {
  if (misses() == 0) return std::nullopt;
  if (!same_form_)
    return FindMismatch(exact_, actual_, [](const Tensor&) { return Tolerance{0, 0}; });
  for (size_t i = 0; i < items_.size(); ++i) {
    if (items_[i].misses() == 0) continue;
    return StrCat(exact_.is_sequence() ? StrCat("item ", i, ": ") : "", items_[i].Fault(),
                  "with what rounding explains, from ", samples_, " runs");
  }
  return std::nullopt;
}

std::optional<Verdict> Spread::Doubt() const {
  if (form_unspecified_) {
    return Verdict{Verdict::kInconclusive,
                   "its shape or text depends on a result that ONNX leaves unspecified",
                   Verdict::kUnspecified};
  }
  if (!same_form_)
    return Verdict{Verdict::kInconclusive, "rounding alone changes its shape or text"};
  std::optional<Verdict> doubt;
  for (const Item& item : items_) {
    std::optional<Verdict> own = item.Doubt();
    if (own && own->openness == Verdict::kNotOpen) return own;
    if (!doubt) doubt = std::move(own);
  }
  return doubt;
}

double Spread::Bound() const {
  double bound = 0;
  for (const Item& item : items_) bound = std::max(bound, item.Bound());
  return bound;
}

void Widen(std::vector<Spread>& spreads, int patience,
           const std::function<std::vector<Value>(int number)>& sample) {
  constexpr int kMostSamples = 256;
  const auto count_misses = [&] {
    int64_t count = 0;
    for (const Spread& spread : spreads) count += spread.misses();
    return count;
  };
  int64_t misses = count_misses();
  for (int number = 0, in_vain = 0;
       number == 0 || (misses > 0 && in_vain < patience && number < kMostSamples); ++number) {
    const std::vector<Value> outputs = sample(number);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const size_t output = i % spreads.size();
      if (i == output) spreads[output].Add(outputs[i]);
      if (i != output) spreads[output].AddGuess(outputs[output], outputs[i]);
    }
    // A real fault lets a few elements in with each sample too, but never a good share of them.
    const int64_t left = count_misses();
    in_vain = misses - left > misses / 8 ? 0 : in_vain + 1;
    misses = left;
  }
}

}  // namespace assay
