// Data on its way across the C ABI, in either direction.
#ifndef ASSAY_PLUGIN_MARSHAL_H_
#define ASSAY_PLUGIN_MARSHAL_H_

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/ir/value.h"
#include "assay/onnx/model.h"
#include "assay/plugin/abi.h"
#include "assay/plugin/accuracy.h"

namespace assay {

inline AssayString ToAbi(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbi(AssayString text) { return {text.data, text.size}; }

// A copy of a struct from the other side, in which the fields that it is too old for are zero.
template <typename Struct>
Struct Widen(const Struct* theirs) {
  Struct ours{};
  if (theirs) std::memcpy(&ours, theirs, std::min(theirs->struct_size, sizeof(Struct)));
  return ours;
}

// Holds the arguments of one call, and then releases the tensors that the receiver left. Strings
// and models are not copied, so they must outlive it.
class Parcel {
 public:
  Parcel() = default;
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;
  ~Parcel();

  AssayValue* Add(const Value& value);
  AssayValues Add(std::span<const Value> values);
  // Absent values become null.
  AssayValues Add(std::span<const std::optional<Value>> values);
  AssayModel* Add(const Model& model);
  const AssayPair* Add(const std::map<std::string, std::string>& pairs);

 private:
  // A deque never moves what it holds.
  std::deque<std::vector<DLManagedTensorVersioned*>> tensors_;
  std::deque<AssayValue> values_;
  std::deque<std::vector<AssayValue*>> lists_;
  std::deque<std::vector<AssayString>> names_;
  std::deque<AssayModel> models_;
  std::deque<std::vector<AssayPair>> pairs_;
};

// Each takes the tensors that it can, and throws InvalidInput if the sender broke the ABI's rules.
Value Take(AssayValue* value);
std::vector<Value> Take(AssayValues values);
Model Take(AssayModel* model);
std::map<std::string, std::string> Take(const AssayPair* pairs, size_t count);

// These convert the text that a checker returns under the key "accuracy".
std::string AccuracyToText(const Accuracy& accuracy);
Accuracy AccuracyFromText(std::string_view text);

}  // namespace assay

#endif  // ASSAY_PLUGIN_MARSHAL_H_
