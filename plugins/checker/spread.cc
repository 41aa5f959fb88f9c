#include "assay/checker/spread.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "assay/base/str_cat.h"
#include "assay/checker/compare.h"

namespace assay {
namespace {

// A correct result may lie this many times as far out as any sample has.
constexpr double kMargin = 2;
// Below this share of a number, a deviation is no jump, and could as well have gone the other way.
constexpr double kSmallDeviation = 0.02;
// An output is not judged if the bound says nothing for more than this share of its elements.
constexpr double kMostUnjudged = 0.25;

// Holds every 64-bit integer.
long double NumberAt(const Tensor& tensor, int64_t index) {
  if (IsFloat(tensor.dtype())) return tensor.GetDouble(index);
  const int64_t number = tensor.GetInt(index);
  if (tensor.dtype() == DType::kUint64) return static_cast<uint64_t>(number);
  return number;
}

bool SameNumber(long double a, long double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

std::vector<Tensor> TensorsOf(const Value& value) {
  std::vector<Tensor> tensors;
  if (value.is_tensor()) tensors = {value.tensor()};
  if (value.is_sequence()) tensors = value.sequence();
  for (Tensor& tensor : tensors) tensor = tensor.Parts();
  return tensors;
}

bool SameForm(const Value& a, const Value& b) {
  if (a.is_tensor() && b.is_tensor()) return Type::Of(a.tensor()) == Type::Of(b.tensor());
  if (!a.is_sequence() || !b.is_sequence()) return a.is_none() && b.is_none();
  return std::ranges::equal(a.sequence(), b.sequence(),
                            [](const Tensor& x, const Tensor& y) { return SameForm(x, y); });
}

}  // namespace

// One at which the actual value differs from the exact one. No other needs a bound.
struct Spread::Element {
  int64_t index;
  long double exact;
  long double actual;
  // Of the finite numbers seen, the exact one included.
  long double low = std::numeric_limits<long double>::infinity();
  long double high = -std::numeric_limits<long double>::infinity();
  // The largest deviation seen that is no jump.
  long double drift = 0;
  // Whether a sample was the very actual value, which may be NaN or an infinity.
  bool seen = false;
  bool whole_numbers = true;
  // Whether it depends on a result that ONNX leaves unspecified.
  bool unspecified = false;

  void Add(long double number) {
    seen |= SameNumber(number, actual);
    if (!std::isfinite(number)) return;
    low = std::min(low, number);
    high = std::max(high, number);
    const long double deviation = std::fabs(number - exact);
    if (deviation <= kSmallDeviation * std::fabs(exact)) drift = std::max(drift, deviation);
    whole_numbers &= number == std::trunc(number) && std::fabs(number) < 256;
  }

  // How far from the exact value it may be, on the side where the actual one is.
  long double Allowed(bool is_float) const {
    if (!std::isfinite(exact) || !std::isfinite(actual)) return 0;
    const long double this_side = actual > exact ? high - exact : exact - low;
    if (!is_float || whole_numbers) return this_side;
    return kMargin * std::max(drift, this_side);
  }

  bool Misses(bool is_float) const { return !unspecified && IsOutside(is_float); }

  bool IsOutside(bool is_float) const {
    if (seen) return false;
    if (!std::isfinite(actual)) return true;
    // The exact result overflows, but only just.
    if (!std::isfinite(exact))
      return !(low <= high && std::fabs(actual) >= std::min(std::fabs(low), std::fabs(high)) &&
               actual * exact > 0);
    return std::fabs(actual - exact) > Allowed(is_float);
  }

  bool SaysNothing(double typical) const {
    if (!std::isfinite(exact) || !std::isfinite(actual)) return true;
    return std::max(high - exact, exact - low) >= std::max<long double>(std::fabs(exact), typical);
  }
};

struct Spread::Item {
  Tensor exact;
  Tensor actual;
  std::vector<Element> differing;

  bool is_float() const { return IsFloat(exact.dtype()); }
};

Spread::Spread(const Value& exact, const Value& actual)
    : exact_(exact), actual_(actual), same_form_(SameForm(exact, actual)) {
  const std::vector<Tensor> exacts = TensorsOf(exact);
  const std::vector<Tensor> actuals = TensorsOf(actual);
  for (size_t i = 0; same_form_ && i < exacts.size(); ++i) {
    Item& item = items_.emplace_back(Item{exacts[i], actuals[i]});
    if (item.exact == item.actual) continue;
    // Text has no neighbours, so it goes the way of a wrong shape.
    if (item.exact.dtype() == DType::kString) same_form_ = false;
    for (int64_t index = 0; same_form_ && index < item.exact.size(); ++index) {
      Element element{index, NumberAt(item.exact, index), NumberAt(item.actual, index)};
      if (SameNumber(element.exact, element.actual)) continue;
      element.Add(element.exact);
      item.differing.push_back(element);
    }
  }
}

Spread::~Spread() = default;

void Spread::Add(const Value& sample) {
  ++samples_;
  const bool like_exact = SameForm(sample, exact_);
  if (!same_form_) {
    const bool same_types = TypeOf(exact_).dtype == TypeOf(actual_).dtype;
    form_varies_ |= same_types && (like_exact ? sample == actual_ : true);
    return;
  }
  const std::vector<Tensor> tensors = TensorsOf(sample);
  for (size_t i = 0; like_exact && i < items_.size(); ++i) {
    for (Element& element : items_[i].differing) element.Add(NumberAt(tensors[i], element.index));
  }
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
  const std::vector<Tensor> before = TensorsOf(sample);
  const std::vector<Tensor> after = TensorsOf(guess);
  for (size_t i = 0; i < items_.size(); ++i) {
    for (Element& element : items_[i].differing) {
      element.unspecified |= !comparable || !SameNumber(NumberAt(before[i], element.index),
                                                        NumberAt(after[i], element.index));
    }
  }
}

int64_t Spread::misses() const {
  if (!same_form_) return form_varies_ || form_unspecified_ ? 0 : 1;
  int64_t count = 0;
  for (const Item& item : items_) {
    for (const Element& element : item.differing) count += element.Misses(item.is_float());
  }
  return count;
}

std::optional<std::string> Spread::Fault() const {
  if (misses() == 0) return std::nullopt;
  if (!same_form_)
    return FindMismatch(exact_, actual_, [](const Tensor&) { return Tolerance{0, 0}; });
  for (size_t i = 0; i < items_.size(); ++i) {
    const Item& item = items_[i];
    Misses misses;
    for (const Element& element : item.differing) {
      if (!element.Misses(item.is_float())) continue;
      const auto error = static_cast<double>(std::fabs(element.actual - element.exact));
      misses.Add({element.index, std::isnan(error) ? INFINITY : error,
                  static_cast<double>(element.Allowed(item.is_float()))});
    }
    if (misses.count == 0) continue;
    return StrCat(exact_.is_sequence() ? StrCat("item ", i, ": ") : "",
                  DescribeMisses(misses, item.exact, item.actual),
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
    if (item.differing.empty()) continue;
    const int64_t open = std::ranges::count_if(item.differing, [&](const Element& element) {
      return element.unspecified && element.IsOutside(item.is_float());
    });
    const double typical = TypicalSize(item.exact);
    const int64_t unjudged = std::ranges::count_if(item.differing, [&](const Element& element) {
      return element.SaysNothing(typical) && !(open > 0 && element.unspecified);
    });
    if (static_cast<double>(unjudged) > kMostUnjudged * static_cast<double>(item.exact.size())) {
      return Verdict{Verdict::kInconclusive,
                     StrCat("rounding alone can change ", unjudged, " of its ", item.exact.size(),
                            " elements by their whole size")};
    }
    if (open > 0 && !doubt) {
      doubt = {Verdict::kInconclusive,
               StrCat("it differs in ", open, " of its ", item.exact.size(),
                      " elements, which depend on a result that ONNX leaves unspecified"),
               Verdict::kUnspecified};
    }
  }
  return doubt;
}

void Widen(std::vector<std::optional<Spread>>& spreads, bool costly,
           const std::function<std::vector<Value>(int number)>& sample) {
  constexpr int kMostSamples = 256;
  const int patience = costly ? 4 : 48;
  const auto count_misses = [&] {
    int64_t count = 0;
    for (const std::optional<Spread>& spread : spreads) count += spread ? spread->misses() : 0;
    return count;
  };
  int64_t misses = count_misses();
  for (int number = 0, in_vain = 0; misses > 0 && in_vain < patience && number < kMostSamples;
       ++number) {
    const std::vector<Value> outputs = sample(number);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const size_t output = i % spreads.size();
      std::optional<Spread>& spread = spreads[output];
      if (spread && i == output) spread->Add(outputs[i]);
      if (spread && i != output) spread->AddGuess(outputs[output], outputs[i]);
    }
    // A real fault lets a few elements in with each sample too, but never a good share of them.
    const int64_t left = count_misses();
    in_vain = misses - left > misses / 8 ? 0 : in_vain + 1;
    misses = left;
  }
}

}  // namespace assay
