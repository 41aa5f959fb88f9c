// Runs the lines of operator_cases.txt through the C interface. That file explains their syntax.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "assay/backends/ascend/simulator/tests/fixture.h"
#include "assay/ir/tensor.h"

namespace assay::ascend {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kChips[] = {"910B", "910", "310P"};

struct TypeName {
  const char* name;
  const char* family;
  aclDataType acl;
  DType dtype;
};
constexpr TypeName kTypes[] = {
    {"f32", "F", ACL_FLOAT, DType::kFloat32},  {"f16", "F", ACL_FLOAT16, DType::kFloat16},
    {"bf16", "F", ACL_BF16, DType::kBFloat16}, {"f64", "D", ACL_DOUBLE, DType::kFloat64},
    {"i8", "I", ACL_INT8, DType::kInt8},       {"u8", "I", ACL_UINT8, DType::kUint8},
    {"i16", "I", ACL_INT16, DType::kInt16},    {"i32", "I", ACL_INT32, DType::kInt32},
    {"i64", "I", ACL_INT64, DType::kInt64},    {"u16", "U", ACL_UINT16, DType::kUint16},
    {"u32", "U", ACL_UINT32, DType::kUint32},  {"u64", "U", ACL_UINT64, DType::kUint64},
    {"b", "b", ACL_BOOL, DType::kBool},        {"f8", "", ACL_FLOAT8_E5M2, DType::kFloat8E5M2},
};

TypeName TypeNamed(const std::string& name) {
  for (const TypeName& type : kTypes) {
    if (type.name == name) return type;
  }
  throw std::invalid_argument("no type " + name);
}

aclFormat FormatNamed(const std::string& name) {
  const std::map<std::string, aclFormat> formats = {
      {"", ACL_FORMAT_ND},         {"NC", ACL_FORMAT_NC},        {"NCL", ACL_FORMAT_NCL},
      {"NCHW", ACL_FORMAT_NCHW},   {"NHWC", ACL_FORMAT_NHWC},    {"NCDHW", ACL_FORMAT_NCDHW},
      {"5HD", ACL_FORMAT_NC1HWC0}, {"NZ", ACL_FORMAT_FRACTAL_NZ}};
  return formats.at(name);
}

Words Split(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) {
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

// What follows `open`, up to the first of `ends`. Empty if there is no `open`.
std::string After(const std::string& text, char open, const char* ends) {
  const size_t start = text.find(open);
  if (start == std::string::npos) return "";
  return text.substr(start + 1, text.find_first_of(ends, start + 1) - start - 1);
}

Dims Ints(const std::string& text) {
  Dims ints;
  for (const std::string& word : Split(text, ',')) ints.push_back(std::stoll(word));
  return ints;
}

Tensor Values(DType dtype, const std::string& text) {
  const Words words = Split(text, ',');
  Tensor values(dtype, {std::ssize(words)});
  for (int64_t i = 0; i < values.size(); ++i) {
    if (IsFloat(dtype)) {
      values.SetDouble(i, std::stod(words[i]));
    } else {
      values.SetInt(i, static_cast<int64_t>(std::stoull(words[i])));
    }
  }
  return values;
}

struct Case {
  std::string line;
  Words chips;
  Words arguments;
  // "", "!", "!!" or "?", and what follows it.
  std::string mark;
  std::string rest;
};

const std::multimap<std::string, Case>& Cases() {
  static const auto kCases = [] {
    std::multimap<std::string, Case> cases;
    std::ifstream file("backends/ascend/simulator/tests/operator_cases.txt");
    Words chips = {"910B"};
    for (std::string line; std::getline(file, line);) {
      if (line.empty() || line[0] == '#') continue;
      if (line[0] == '[') {
        chips = Split(After(line, '[', "]"), ' ');
        continue;
      }
      const size_t mark = std::min(line.find_first_of("!?"), line.size());
      const size_t rest = std::min(line.find(' ', mark), line.size());
      const Words words = Split(line.substr(0, mark), ' ');
      cases.insert(
          {words[0],
           {line, chips, Words(words.begin() + 1, words.end()), line.substr(mark, rest - mark),
            line.substr(std::min(rest + 1, line.size()))}});
    }
    return cases;
  }();
  return kCases;
}

// One argument, ready for whichever C type its parameter has.
struct Value {
  template <typename T>
  T As() const {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(handle);
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(std::stod(word));
    } else if constexpr (std::is_enum_v<T>) {
      return TypeNamed(word).acl;
    } else {
      return static_cast<T>(std::stoll(word));
    }
  }

  std::string word;
  void* handle = nullptr;
};

template <typename... Parameters>
aclnnStatus CallWith(aclnnStatus (*function)(Parameters...), const std::vector<Value>& values) {
  if (values.size() != sizeof...(Parameters)) throw std::invalid_argument("wrong argument count");
  return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
    return function(values[kAt].As<Parameters>()...);
  }(std::index_sequence_for<Parameters...>());
}

struct Operator {
  const char* name;
  aclnnStatus (*plan)(const std::vector<Value>&);
  aclnnStatus (*launch)(void*, uint64_t, aclOpExecutor*, aclrtStream);
};

#define OPERATOR(unused, name, parameters, arguments)        \
  {#name,                                                    \
   [](const std::vector<Value>& values) {                    \
     return CallWith(aclnn##name##GetWorkspaceSize, values); \
   },                                                        \
   aclnn##name},
constexpr Operator kOperators[] = {ASSAY_CANN_OPERATORS(OPERATOR, )};

void PrintTo(const Operator& op, std::ostream* stream) { *stream << op.name; }

class SimulatedOperator : public Simulator, public testing::WithParamInterface<Operator> {
 protected:
  struct Outcome {
    aclnnStatus planned = 0;
    aclError synchronized = 0;
    std::string message;
  };

  std::vector<Case> CasesMarked(const std::string& mark, const std::string& chip = "910B") {
    std::vector<Case> cases;
    for (const auto& [name, one] : Cases()) {
      if (name == GetParam().name && one.mark == mark && std::ranges::count(one.chips, chip) > 0)
        cases.push_back(one);
    }
    return cases;
  }

  // Makes the simulator the case's chips in turn.
  void ForEachCase(const std::string& mark, const std::function<void(const Case&)>& check) {
    for (const char* chip : kChips) {
      ASSERT_OK(assaySimSetChip(scope_, chip));
      for (const Case& one : CasesMarked(mark, chip)) {
        SCOPED_TRACE(std::string(chip) + ": " + one.line);
        check(one);
      }
    }
  }

  void ExpectTypes(const Case& one, bool has_bfloat16) {
    const Words accepted = Split(one.rest, ' ');
    for (const TypeName& type : kTypes) {
      Words words = one.arguments;
      for (std::string& word : words) {
        for (size_t at = 0; (at = word.find_first_of("TR")) != std::string::npos;) {
          word.replace(at, 1, word[at] == 'T' || IsFloat(type.dtype) ? type.name : "f32");
        }
      }
      const bool listed =
          std::ranges::count(accepted, type.name) + std::ranges::count(accepted, type.family) > 0 &&
          (has_bfloat16 || type.dtype != DType::kBFloat16);
      const Outcome outcome = Call(words);
      EXPECT_EQ(outcome.planned, listed ? ACLNN_SUCCESS : ACLNN_ERR_PARAM_INVALID)
          << type.name << " " << outcome.message;
      EXPECT_EQ(outcome.synchronized, ACL_SUCCESS) << type.name << " " << outcome.message;
    }
  }

  // Compares the results if the operator runs.
  Outcome Call(const Words& words) {
    expectations_.clear();
    std::vector<Value> values;
    for (const std::string& word : words) values.push_back({word, NewHandle(word)});
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    values.push_back({"", &bytes});
    values.push_back({"", static_cast<void*>(&executor)});
    Outcome outcome = {GetParam().plan(values)};
    if (outcome.planned == ACLNN_SUCCESS) {
      EXPECT_OK(GetParam().launch(Allocate(bytes), bytes, executor, stream_));
    }
    for (size_t i = 0; i < words.size(); ++i) EXPECT_OK(Destroy(values[i]));
    outcome.synchronized = aclrtSynchronizeStream(stream_);
    outcome.message = RecentError();
    if (outcome.planned == ACLNN_SUCCESS && outcome.synchronized == ACL_SUCCESS) Compare();
    return outcome;
  }

  size_t compared() const { return expectations_.size(); }

 private:
  struct Expectation {
    void* memory;
    Tensor values;
    bool roughly;
  };

  void* NewHandle(const std::string& word) {
    if (word[0] == '(') {
      const Dims ints = Ints(After(word, '(', ")"));
      return aclCreateIntArray(ints.data(), ints.size());
    }
    if (word[0] == '<') {
      std::vector<const aclTensor*> members;
      for (const std::string& member : Split(word.substr(1), ';')) {
        members.push_back(NewTensor(member));
      }
      return aclCreateTensorList(members.data(), members.size());
    }
    if (const size_t colon = word.find(':'); colon != std::string::npos) {
      const TypeName type = TypeNamed(word.substr(0, colon));
      return aclCreateScalar(Values(type.dtype, word.substr(colon + 1)).mutable_data(), type.acl);
    }
    return word.find('[') != std::string::npos ? NewTensor(word) : nullptr;
  }

  static aclnnStatus Destroy(const Value& value) {
    if (value.word[0] == '(') return aclDestroyIntArray(value.As<aclIntArray*>());
    if (value.word[0] == '<') return aclDestroyTensorList(value.As<aclTensorList*>());
    if (value.word.find(':') != std::string::npos) return aclDestroyScalar(value.As<aclScalar*>());
    return aclDestroyTensor(value.As<aclTensor*>());
  }

  aclTensor* NewTensor(const std::string& word) {
    const TypeName type = TypeNamed(word.substr(0, word.find('[')));
    const Dims dims = Ints(After(word, '[', "]"));
    const Dims strides = Ints(After(word, '/', "+{=~@"));
    const Dims offset = Ints(After(word, '+', "{=~@"));
    const size_t sign = word.find_first_of("=~");
    const bool filled = word.find('{') < sign;
    const Tensor contents =
        filled ? Values(type.dtype, After(word, '{', "}")) : Tensor(type.dtype, dims);
    // A result starts as poison, unless the case gives its contents.
    const bool compare = sign != std::string::npos;
    void* memory = Allocate(contents.byte_size(), filled || !compare ? contents.data() : nullptr);
    if (compare) {
      expectations_.push_back(
          {memory, Values(type.dtype, After(word.substr(sign), '{', "}")), word[sign] == '~'});
      EXPECT_EQ(expectations_.back().values.size(), contents.size()) << word;
    }
    const int64_t storage = contents.size();
    return aclCreateTensor(
        dims.data(), dims.size(), type.acl, strides.empty() ? nullptr : strides.data(),
        offset.empty() ? 0 : offset[0], FormatNamed(After(word, '@', "{=~")), &storage, 1, memory);
  }

  void Compare() {
    for (const auto& [memory, expected, roughly] : expectations_) {
      Tensor actual(expected.dtype(), expected.dims());
      ASSERT_OK(aclrtMemcpy(actual.mutable_data(), actual.byte_size(), memory, actual.byte_size(),
                            ACL_MEMCPY_DEVICE_TO_HOST));
      for (int64_t i = 0; i < actual.size(); ++i) {
        const double want = expected.GetDouble(i);
        if (std::isnan(want)) {
          EXPECT_TRUE(std::isnan(actual.GetDouble(i))) << "element " << i << " of " << actual;
        } else if (roughly && std::isfinite(want)) {
          EXPECT_NEAR(actual.GetDouble(i), want, 2e-6 * std::fabs(want)) << "element " << i;
        } else {
          EXPECT_EQ(ElementToString(actual, i), ElementToString(expected, i)) << "element " << i;
        }
      }
    }
  }

  std::vector<Expectation> expectations_;
};

TEST_P(SimulatedOperator, GivesTheLiteralValues) {
  EXPECT_FALSE(CasesMarked("").empty()) << "every operator needs a case with literal values";
  ForEachCase("", [&](const Case& one) {
    EXPECT_EQ(Call(one.arguments).message, "");
    EXPECT_GT(compared(), 0);
  });
}

TEST_P(SimulatedOperator, KeepsToTheDevicesLimits) {
  ForEachCase("!", [&](const Case& one) {
    const Outcome outcome = Call(one.arguments);
    EXPECT_EQ(outcome.planned,
              one.rest.ends_with("is null") ? ACLNN_ERR_PARAM_NULLPTR : ACLNN_ERR_PARAM_INVALID);
    EXPECT_NE(outcome.message.find(one.rest), std::string::npos) << outcome.message;
  });
  ForEachCase("!!", [&](const Case& one) {
    const Outcome outcome = Call(one.arguments);
    const bool times_out = one.rest.ends_with("too short");
    EXPECT_EQ(outcome.synchronized,
              times_out ? ACL_ERROR_RT_AICORE_TIMEOUT : ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    EXPECT_NE(outcome.message.find(one.rest), std::string::npos) << outcome.message;
    EXPECT_EQ(assaySimCountMisuse(scope_, ASSAY_SIM_OUT_OF_BOUNDS), times_out ? 0 : 1);
    assaySimClearMisuse(scope_);
  });
}

TEST_P(SimulatedOperator, TakesTheTypesOfEachChip) {
  const std::vector<Case> newest = CasesMarked("?");
  ASSERT_EQ(newest.size(), 1) << "every operator needs its list of dtypes";
  for (const std::string chip : kChips) {
    SCOPED_TRACE(chip);
    ASSERT_OK(assaySimSetChip(scope_, chip.c_str()));
    const std::vector<Case> own = CasesMarked("?", chip);
    ExpectTypes(own.empty() ? newest[0] : own[0], /*has_bfloat16=*/chip == "910B");
  }
}

INSTANTIATE_TEST_SUITE_P(All, SimulatedOperator, testing::ValuesIn(kOperators),
                         testing::PrintToStringParamName());

class LargeProduct : public SimulatedOperator {};

// With a[p] = p and b[p][j] = p + j, the sums have a closed form. They span several blocks.
TEST_P(LargeProduct, AddsEveryTermOnce) {
  std::string counting;
  std::string sums;
  for (int i = 0; i < 430; ++i) counting += std::to_string(i) + ",";
  for (int j = 0; j < 300; ++j)
    sums += std::to_string(130 * 131 * 261 / 6 + 130 * 131 / 2 * j) + ",";
  const Words words = {"f32[131]{" + counting + "}", "f32[131,300]/1,1{" + counting + "}",
                       "f32[300]={" + sums + "}", "0"};
  EXPECT_EQ(Call(words).message, "");
}

INSTANTIATE_TEST_SUITE_P(Cube, LargeProduct,
                         testing::Values(*std::ranges::find(kOperators, std::string("Matmul"),
                                                            &Operator::name)),
                         testing::PrintToStringParamName());

TEST(OperatorCases, AreAllRun) {
  for (const auto& [name, one] : Cases()) {
    EXPECT_EQ(std::ranges::count(kOperators, name, &Operator::name), 1) << one.line;
    for (const std::string& chip : one.chips)
      EXPECT_EQ(std::ranges::count(kChips, chip), 1) << chip;
    EXPECT_TRUE(one.mark.empty() || one.mark == "!" || one.mark == "!!" || one.mark == "?")
        << one.line;
  }
}

}  // namespace
}  // namespace assay::ascend
