#include "assay/backends/reference/call.h"

#include <algorithm>
#include <utility>

namespace assay::reference {

const Datum& Call::Input(size_t input) const {
  Require(input < inputs_.size() && (Has(input) || node_.has_input(input)), "input ", input,
          " is missing");
  return inputs_[input];
}

Arrays Call::AllArrays() const {
  Arrays arrays;
  for (size_t i = 0; i < inputs_.size(); ++i) arrays.push_back((*this)[i]);
  return arrays;
}

Ints Call::IntsOf(size_t input) const {
  const Array integers = (*this)[input].Rounded().As(DType::kInt64);
  return {integers.ints().begin(), integers.ints().end()};
}

bool Call::HasAttribute(const char* name) const { return node_.Has(name); }

int64_t Call::Int(const char* name) const { return node_.Get<int64_t>(name); }

int64_t Call::Int(const char* name, int64_t fallback) const {
  return HasAttribute(name) ? Int(name) : fallback;
}

double Call::Float(const char* name) const { return node_.Get<float>(name); }

double Call::Float(const char* name, double fallback) const {
  return HasAttribute(name) ? Float(name) : fallback;
}

DType Call::ElementType(const char* name, DType fallback) const {
  if (fallback != DType::kUndefined && Int(name, 0) == 0) return fallback;
  return DTypeFromOnnx(Int(name));
}

std::string_view Call::Choice(const char* name,
                              std::initializer_list<std::string_view> choices) const {
  if (!HasAttribute(name)) return *choices.begin();
  const std::string& choice = node_.Get<std::string>(name);
  if (std::ranges::count(choices, choice) == 0) {
    Reject(name, " is '", choice, "' instead of one of ", StrJoin(choices, ", "));
  }
  return choice;
}

Ints Call::IntList(const char* name) const { return node_.Get<Ints>(name, {}); }

std::vector<double> Call::FloatList(const char* name) const {
  const auto floats = node_.Get<std::vector<float>>(name, {});
  return {floats.begin(), floats.end()};
}

std::vector<std::string> Call::StringList(const char* name) const {
  return node_.Get<std::vector<std::string>>(name, {});
}

Ints Call::IntList(const char* name, size_t count, int64_t fallback) const {
  Ints list = IntList(name);
  if (list.empty()) list.assign(count, fallback);
  Require(list.size() == count, name, " is ", list, " but needs ", count, " numbers");
  return list;
}

std::optional<Ints> Call::AttributeOrInput(const char* name, size_t input) const {
  if (Has(input)) return IntsOf(input);
  if (HasAttribute(name)) return IntList(name);
  return std::nullopt;
}

Array Call::UsuallyRounded(const Array& x) const {
  return surroundings_.latitude() == nullptr ? x.Rounded() : PerhapsRounded(x);
}

Array Call::PerhapsRounded(const Array& x) const {
  const Latitude* latitude = surroundings_.latitude();
  return latitude != nullptr && latitude->RoundsHere() ? x.Rounded() : x;
}

double Call::Draw() const {
  Latitude* latitude = surroundings_.latitude();
  return latitude == nullptr ? 0 : latitude->Draw();
}

Results::Results(Array only) { data.emplace_back(std::move(only)); }
Results::Results(std::initializer_list<Datum> all) : data(all) {}
Results::Results(Data all) : data(std::move(all)) {}

}  // namespace assay::reference
