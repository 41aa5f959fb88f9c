#include "assay/stub/declarations.h"

#include <dlfcn.h>
#include <fnmatch.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <map>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::internal {
namespace {

static_assert(std::endian::native == std::endian::little, "integers are narrowed by their bytes");

// Complete before main(), and only read from then on.
std::map<std::string, ApiFunction*, std::less<>>& Functions() {
  static auto& functions = *new std::map<std::string, ApiFunction*, std::less<>>;
  return functions;
}

bool IsHandle(const CType* type) {
  return type != nullptr && (type->kind == CType::kPointer || type->kind == CType::kSigned ||
                             type->kind == CType::kUnsigned);
}

bool Suits(Parameter::Role role, const CType& type, bool is_result) {
  switch (role) {
    case Parameter::kText:
      return type.pointee != nullptr && type.pointee->size == 1;
    case Parameter::kOut:
      return !is_result && type.pointee != nullptr;
    case Parameter::kNew:
      return IsHandle(is_result ? &type : type.pointee);
    case Parameter::kDelete:
      return !is_result && IsHandle(&type);
    case Parameter::kPlain:
      break;
  }
  return true;
}

// "name", or "role name".
void ParseParameter(std::string_view text, bool is_result, Parameter& parameter) {
  const std::vector<std::string> roles = {"text", "out", "new", "delete"};
  const std::vector<std::string> words = Split(OneLine(text), ' ');
  if (words.empty() || words.size() > 2)
    throw InvalidInput("'", text, "' is not a name, with or without a role before it");
  parameter.name = words.back();
  if (words.size() == 1) return;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (words[0] == roles[i]) parameter.role = static_cast<Parameter::Role>(i + 1);
  }
  if (parameter.role == Parameter::kPlain) throw InvalidInput(UnknownName("role", words[0], roles));
  if (!Suits(parameter.role, *parameter.type, is_result))
    throw InvalidInput("the type of ", parameter.name, " does not suit the role ", words[0]);
}

void ParseParameters(std::string_view text, std::vector<Parameter>& parameters) {
  if (const size_t arrow = text.find("->"); arrow != std::string_view::npos) {
    ParseParameter(text.substr(arrow + 2), true, parameters[0]);
    text = text.substr(0, arrow);
  }
  const std::vector<std::string> items = Split(OneLine(text), ',');
  if (!items.empty() && items.size() + 1 != parameters.size()) {
    throw InvalidInput("it has ", Counted(std::ssize(parameters) - 1, "parameter"), ", not ",
                       items.size());
  }
  for (size_t i = 0; i < items.size(); ++i) ParseParameter(items[i], false, parameters[i + 1]);
}

}  // namespace

bool ApiFunction::releases() const {
  for (const Parameter& parameter : parameters) {
    if (parameter.role == Parameter::kDelete) return true;
  }
  return false;
}

ApiFunction* Declare(const char* name, void* entry, void* real, const Signature& signature,
                     std::string_view parameters, std::optional<int64_t> failure) {
  auto* function = new ApiFunction{name, entry, &signature, {}, failure, "", real};
  for (int i = 0; signature.types[i] != nullptr; ++i)
    function->parameters.push_back({i == 0 ? "result" : StrCat("arg", i - 1), signature.types[i]});
  try {
    ParseParameters(parameters, function->parameters);
    if (failure && !signature.types[0]->is_number())
      throw InvalidInput("its result cannot hold a failure");
  } catch (const Error& error) {
    function->mistake = error.what();
  }
  return Functions()[name] = function;
}

const ApiFunction* FindFunction(std::string_view name) {
  const auto found = Functions().find(name);
  return found == Functions().end() ? nullptr : found->second;
}

FunctionSet SelectFunctions(std::string_view pattern) {
  if (Functions().empty())
    throw InvalidInput("the program declares no function with ASSAY_STUB or ASSAY_STUB_STATIC");
  if (pattern.empty()) throw InvalidInput("the pattern for functions is empty");
  FunctionSet selected;
  for (const std::string& part : Split(pattern, '|')) {
    const bool excludes = part.starts_with('!');
    const char* glob = part.c_str() + (excludes ? 1 : 0);
    bool matched = false;
    for (const auto& [name, function] : Functions()) {
      if (fnmatch(glob, name.c_str(), 0) != 0) continue;
      matched = true;
      if (excludes) {
        selected.erase(function);
      } else {
        selected.insert(function);
      }
    }
    if (matched) continue;
    std::vector<std::string> names;
    for (const auto& [name, function] : Functions()) names.push_back(name);
    constexpr size_t kLongestMessage = 400;
    const std::string message = UnknownName("stubbed function", glob, names);
    throw InvalidInput(message.substr(0, kLongestMessage),
                       message.size() > kLongestMessage ? "..." : "");
  }
  if (selected.empty()) throw InvalidInput("'", pattern, "' leaves no function");
  return selected;
}

void* RealOrNext(void* real, const char* name) {
  if (real == nullptr) real = dlsym(RTLD_NEXT, name);
  if (real != nullptr) return real;
  throw Unavailable("no shared library of this program has ", name,
                    "; link one, replace the call, or use ASSAY_STUB_STATIC for a static library");
}

void* RealOf(const ApiFunction& function) {
  if (void* known = function.real) return known;
  return function.real = RealOrNext(nullptr, function.name.c_str());
}

int64_t LoadBits(const CType& type, const void* address) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, type.size);
  const size_t unused = type.kind == CType::kSigned ? 64 - 8 * type.size : 0;
  return static_cast<int64_t>(bits << unused) >> unused;
}

std::optional<long double> LoadNumber(const CType& type, const void* address) {
  if (!type.is_number()) return std::nullopt;
  if (type.kind == CType::kSigned) return LoadBits(type, address);
  if (type.kind != CType::kFloat) return static_cast<uint64_t>(LoadBits(type, address));
  if (type.size == sizeof(float)) return *static_cast<const float*>(address);
  return *static_cast<const double*>(address);
}

void StoreNumber(const CType& type, void* address, int64_t number) {
  if (type.kind == CType::kBool) number = number != 0 ? 1 : 0;
  if (type.kind != CType::kFloat) {
    std::memcpy(address, &number, type.size);
  } else if (type.size == sizeof(float)) {
    *static_cast<float*>(address) = static_cast<float>(number);
  } else {
    *static_cast<double*>(address) = static_cast<double>(number);
  }
}

std::string ValueText(const CType& type, const void* address) {
  if (!type.is_number()) return StrCat("<", type.size, " bytes>");
  if (type.kind == CType::kFloat) {
    return type.size == sizeof(float) ? ToString(*static_cast<const float*>(address))
                                      : ToString(*static_cast<const double*>(address));
  }
  const int64_t bits = LoadBits(type, address);
  if (type.kind == CType::kSigned) return StrCat(bits);
  if (type.kind == CType::kUnsigned) return StrCat(static_cast<uint64_t>(bits));
  if (type.kind == CType::kBool) return bits != 0 ? "true" : "false";
  if (bits == 0) return "null";
  char digits[16];
  char* end = std::to_chars(digits, std::end(digits), static_cast<uint64_t>(bits), 16).ptr;
  return "0x" + std::string(digits, end);
}

}  // namespace assay::internal
