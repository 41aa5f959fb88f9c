#include "assay/plugin/marshal.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/plugin/dlpack.h"

namespace assay {

Parcel::~Parcel() {
  for (const auto& list : tensors_) {
    for (DLManagedTensorVersioned* tensor : list) {
      if (tensor) tensor->deleter(tensor);
    }
  }
}

AssayValue* Parcel::Add(const Value& value) {
  auto& tensors = tensors_.emplace_back();
  int32_t kind = ASSAY_VALUE_NONE;
  if (value.is_tensor()) {
    kind = ASSAY_VALUE_TENSOR;
    tensors.push_back(ToDlpack(value.tensor()));
  } else if (value.is_sequence()) {
    kind = ASSAY_VALUE_SEQUENCE;
    for (const Tensor& item : value.sequence()) tensors.push_back(ToDlpack(item));
  }
  return &values_.emplace_back(
      AssayValue{sizeof(AssayValue), kind, tensors.data(), tensors.size()});
}

AssayValues Parcel::Add(std::span<const Value> values) {
  auto& list = lists_.emplace_back();
  for (const Value& value : values) list.push_back(Add(value));
  return {list.data(), list.size()};
}

AssayValues Parcel::Add(std::span<const std::optional<Value>> values) {
  auto& list = lists_.emplace_back();
  for (const std::optional<Value>& value : values) list.push_back(value ? Add(*value) : nullptr);
  return {list.data(), list.size()};
}

AssayModel* Parcel::Add(const Model& model) {
  auto& names = names_.emplace_back();
  auto& weights = tensors_.emplace_back();
  for (const auto& [name, tensor] : model.weights()) {
    names.push_back(ToAbi(name));
    weights.push_back(ToDlpack(tensor));
  }
  return &models_.emplace_back(AssayModel{sizeof(AssayModel), ToAbi(model.bytes()), names.data(),
                                          weights.data(), weights.size()});
}

const AssayPair* Parcel::Add(const std::map<std::string, std::string>& pairs) {
  auto& list = pairs_.emplace_back();
  for (const auto& [key, text] : pairs) list.push_back({ToAbi(key), ToAbi(text)});
  return list.data();
}

Value Take(AssayValue* value) {
  const AssayValue whole = Widen(value);
  if (whole.struct_size == 0) throw InvalidInput("a value is null, or has no struct_size");
  if (whole.num_tensors > 0 && !whole.tensors) throw InvalidInput("a value's tensors are null");
  if (whole.kind == ASSAY_VALUE_NONE) return {};
  if (whole.kind == ASSAY_VALUE_TENSOR && whole.num_tensors == 1)
    return FromDlpack(whole.tensors[0]);
  if (whole.kind != ASSAY_VALUE_SEQUENCE) {
    throw InvalidInput("a value has kind ", whole.kind, " and ", whole.num_tensors, " tensors");
  }
  TensorList sequence;
  for (size_t i = 0; i < whole.num_tensors; ++i) sequence.push_back(FromDlpack(whole.tensors[i]));
  return sequence;
}

std::vector<Value> Take(AssayValues values) {
  std::vector<Value> taken;
  for (size_t i = 0; i < values.size; ++i) taken.push_back(Take(values.items[i]));
  return taken;
}

Model Take(AssayModel* model) {
  const AssayModel whole = Widen(model);
  if (whole.struct_size == 0) throw InvalidInput("a model is null, or has no struct_size");
  Model::Weights weights;
  for (size_t i = 0; i < whole.num_weights; ++i) {
    weights.emplace(FromAbi(whole.weight_names[i]), FromDlpack(whole.weights[i]));
  }
  return Model::FromBytes(std::string(FromAbi(whole.bytes)), std::move(weights));
}

std::map<std::string, std::string> Take(const AssayPair* pairs, size_t count) {
  std::map<std::string, std::string> taken;
  for (size_t i = 0; i < count; ++i) taken.emplace(FromAbi(pairs[i].key), FromAbi(pairs[i].value));
  return taken;
}

std::string AccuracyToText(const Accuracy& accuracy) {
  return StrCat(accuracy.is_layer ? "layer" : "output", " ", accuracy.worst_error, " ",
                accuracy.cosine, " ", accuracy.signal_to_noise, " ", accuracy.bound, " ",
                accuracy.op, " ", accuracy.value);
}

Accuracy AccuracyFromText(std::string_view text) {
  const auto next_word = [&] {
    const size_t end = text.find(' ');
    if (end == std::string_view::npos) throw InvalidInput("its accuracy has too few fields");
    return std::exchange(text, text.substr(end + 1)).substr(0, end);
  };
  Accuracy accuracy{.is_layer = next_word() == "layer"};
  for (double* figure :
       {&accuracy.worst_error, &accuracy.cosine, &accuracy.signal_to_noise, &accuracy.bound}) {
    const std::optional<double> number = ParseNumber<double>(next_word());
    if (!number) throw InvalidInput("its accuracy has a figure that is no number");
    *figure = *number;
  }
  accuracy.op = next_word();
  accuracy.value = text;
  return accuracy;
}

}  // namespace assay
