#include "assay/stub/api_call.h"

#include <ostream>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/stub/declarations.h"

namespace assay {

const std::string& ApiCall::function() const { return function_->name; }

void* ApiCall::Address(std::string_view name, const internal::CType& type) const {
  std::vector<std::string> names;
  for (const internal::Parameter& parameter : function_->parameters) {
    const size_t index = names.size();
    if (names.emplace_back(index == 0 ? "result" : parameter.name) != name) continue;
    if (parameter.type->kind != type.kind || parameter.type->size != type.size)
      throw InvalidInput(name, " of ", function(), " has another type than Get() asks for");
    return Address(index);
  }
  throw InvalidInput(function(), ": ", UnknownName("parameter", name, names));
}

void ApiCall::Return(int64_t number) {
  const internal::CType& type = *function_->parameters[0].type;
  if (!type.is_number()) throw InvalidInput(function(), " does not return a number");
  StoreNumber(type, result_, number);
}

bool ApiCall::Succeeded() const {
  if (!function_->failure) return true;
  // As signed, so that a failure of -1 means the same in an unsigned type.
  const int64_t result =
      internal::LoadBits({internal::CType::kSigned, function_->parameters[0].type->size}, result_);
  if (*function_->failure == 0) return result != 0;
  return *function_->failure < 0 ? result >= 0 : result == 0;
}

const RecordedValue& CallRecord::operator[](std::string_view name) const {
  std::vector<std::string> names;
  for (const RecordedValue& value : values) {
    if (names.emplace_back(value.name) == name) return value;
  }
  throw InvalidInput(function, ": ", UnknownName("parameter", name, names));
}

std::string ToString(const CallRecord& call) {
  std::vector<std::string> arguments;
  std::string result;
  for (const RecordedValue& value : call.values) {
    if (value.name == "result") {
      result = " = " + value.text;
    } else {
      arguments.push_back(value.name + "=" + value.text);
    }
  }
  return StrCat(call.function, "(", StrJoin(arguments, ", "), ")", result,
                call.injected ? " (injected)" : "");
}

std::ostream& operator<<(std::ostream& stream, const CallRecord& call) {
  return stream << ToString(call);
}

std::string ToString(const CallTrace& calls, size_t most_lines) {
  const size_t left_out = calls.size() > most_lines ? calls.size() - most_lines : 0;
  std::string text = Counted(std::ssize(calls), "call");
  for (size_t i = 0; i < calls.size(); ++i) {
    if (left_out > 0 && i == most_lines / 2) {
      text += StrCat("\n  ... ", left_out, " more");
      i += left_out - 1;
    } else {
      text += StrCat("\n  ", calls[i].number, ". ", calls[i]);
    }
  }
  return text + "\n";
}

void PrintTo(const CallTrace& calls, std::ostream* stream) { *stream << ToString(calls); }

}  // namespace assay
