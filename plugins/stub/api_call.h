// Public: one call to a stubbed C function, while it is under way and as it is remembered.
#ifndef ASSAY_STUB_API_CALL_H_
#define ASSAY_STUB_API_CALL_H_

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/stub/api_function.h"

namespace assay {

class ApiStub;

// A parameter goes by its declared name, and the result by "result".
class ApiCall {
 public:
  const std::string& function() const;

  // What is written here reaches the real function, or the caller. Throws if T is of another kind
  // or size than the declared type.
  template <typename T>
  T& Get(std::string_view name) const {
    return *static_cast<T*>(Address(name, internal::kCType<T>));
  }

  // With the arguments as they are now. It sets the result.
  void CallReal();
  // Converts the number to the result's type. A result that nothing sets is zero.
  void Return(int64_t number);
  // Judges the result by the declared failure.
  bool Succeeded() const;

 private:
  friend class ApiStub;

  ApiCall(ApiStub* stub, const internal::ApiFunction& function, void* const* arguments,
          void* result)
      : stub_(stub), function_(&function), arguments_(arguments), result_(result) {}

  void* Address(std::string_view name, const internal::CType& type) const;
  // 0 is the result, and the parameters follow.
  void* Address(size_t index) const { return index == 0 ? result_ : arguments_[index - 1]; }

  ApiStub* stub_;
  const internal::ApiFunction* function_;
  void* const* arguments_;
  void* result_;
};

struct RecordedValue {
  std::string name;
  // "64", "true", "\"a string\"", "null", or for a resource its name and number: "store#1".
  std::string text;
  // Of a number or a pointer. A long double holds every 64-bit integer.
  std::optional<long double> number;
};

struct CallRecord {
  // Among all that the stub saw, from 1.
  int64_t number = 0;
  std::string function;
  // The arguments, and then the result unless there is none.
  std::vector<RecordedValue> values;
  // Whether the stub made it fail.
  bool injected = false;

  // Throws if there is no such parameter.
  const RecordedValue& operator[](std::string_view name) const;
};

// kv_put(store=store#1, key="a") = 0
std::string ToString(const CallRecord& call);
std::ostream& operator<<(std::ostream& stream, const CallRecord& call);

// In the order in which they returned.
struct CallTrace : std::vector<CallRecord> {
  // The functions whose calls it would have. Empty if that is not known.
  std::vector<std::string> watched;
};

// A numbered line for each call. Of more than `most_lines`, the middle is left out.
std::string ToString(const CallTrace& calls, size_t most_lines = 200);
void PrintTo(const CallTrace& calls, std::ostream* stream);

}  // namespace assay

#endif  // ASSAY_STUB_API_CALL_H_
