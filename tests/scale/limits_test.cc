// The limits of docs/limits.md, from both sides, and graphs too long for recursion.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/onnx/value_io.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

#ifdef __SANITIZE_ADDRESS__
// It reserves terabytes of address space.
constexpr char kMemoryCap[] = "export ASAN_OPTIONS=hard_rss_limit_mb=2000";
#else
constexpr char kMemoryCap[] = "ulimit -v 2000000";
#endif

constexpr char kEveryPass[] =
    " --passes=expand-functions,fold-constants,eliminate-identities,"
    "eliminate-common-subexpressions,fold-batch-norm,split-grouped-conv,eliminate-dead-code";
constexpr char kHuge[] = "1099511627776";
constexpr int kVeryDeep = 200'000;

std::string Repeated(const std::string& text, int times, const char* separator = "") {
  return StrJoin(std::vector(times, text), separator);
}

// These three write protobuf's wire format, for what ONNX's text syntax cannot say.
std::string Varint(uint64_t number) {
  if (number < 0x80) return {static_cast<char>(number)};
  return static_cast<char>(number | 0x80) + Varint(number >> 7);
}
std::string Field(uint64_t field, uint64_t number) { return Varint(field << 3) + Varint(number); }
std::string Field(uint64_t field, const std::string& bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + bytes;
}

std::string BinaryModel(const std::string& graph) {
  return Field(1, 10) + Field(8, Field(2, 21)) + Field(7, graph);
}

// Nodes that give y<depth>, from x and c.
std::string NestedIfs(int depth) {
  if (depth == 0) return "y0 = Neg(x)";
  return StrCat("y", depth, " = If(c) <then_branch = a () => (float[2] y", depth - 1, ") { ",
                NestedIfs(depth - 1), " }, else_branch = b () => (float[2] e", depth, ") { e",
                depth, " = Abs(x) }>");
}

// F<count> is Neg, and each before it has `body`, in which NEXT calls the next.
std::string Functions(int count, const std::string& body) {
  std::string text = "g (float[2] x, bool c) => (float[2] y) { y = my.F1(x, c) }\n";
  for (int i = 1; i <= count; ++i) {
    std::string own = i < count ? body : "y = Neg(x)";
    for (size_t at = 0; (at = own.find("NEXT")) != std::string::npos;)
      own.replace(at, 4, StrCat("my.F", i + 1));
    text += StrCat(R"(<domain: "my", opset_import: ["": 21, "my": 1]> F)", i, " (x, c) => (y) { ",
                   own, " }\n");
  }
  return text;
}

class Limits : public ::testing::Test {
 protected:
  Finished Capped(const std::string& line) const {
    return here_.Run(StrCat(kMemoryCap, "\n", line));
  }

  Result RunOne(const std::string& path, const std::string& flags = "") const {
    const Finished end = Capped("assay run --backends=reference --jobs=1 " + path + flags);
    EXPECT_THAT(end.err, testing::AnyOf("", HasSubstr("no pass changed any graph")));
    return here_.Results().begin()->second;
  }

  void ExpectToPass(const std::string& graph) const {
    here_.AddModel("fine", graph);
    const Result result = RunOne("fine.onnxtxt", kEveryPass);
    EXPECT_EQ(result.status, Status::kPass) << result.message;
  }

  void ExpectRefusal(const std::string& path, const std::string& file,
                     const std::string& cause) const {
    const Result result = RunOne(path);
    EXPECT_EQ(ToString(result.status), "error");
    EXPECT_THAT(std::string(CauseOf(result)), AllOf(HasSubstr(file), HasSubstr(cause)));
    EXPECT_LT(result.message.size(), 2000U);
  }

  void ExpectTextRefused(const std::string& graph, const std::string& cause) const {
    here_.AddModel("big", graph);
    ExpectRefusal("big.onnxtxt", "big.onnxtxt", cause);
  }

  void ExpectBinaryRefused(const std::string& graph, const std::string& cause) const {
    WriteFile(here_ / "big.onnx", BinaryModel(graph));
    ExpectRefusal("big.onnx", "big.onnx", cause);
  }

  void ExpectCommandRefused(const std::string& line, const std::string& message) const {
    const Finished end = Capped(line);
    EXPECT_EQ(ToString(end.status), "exited with status 2") << line;
    EXPECT_THAT(end.err, HasSubstr(message));
  }

  Workspace here_;
};

TEST_F(Limits, Subgraphs) {
  const auto model = [](int depth) {
    return StrCat("g (float[2] x, bool c) => (float[2] y", depth, ") { ", NestedIfs(depth), " }");
  };
  ExpectToPass(model(30));
  for (const int depth : {31, 60})
    ExpectTextRefused(model(depth), "nested more than 30 deep, which is Assay's limit");
  std::string graph;
  for (int i = 0; i < 2000; ++i) graph = Field(1, Field(5, Field(6, graph)));
  ExpectBinaryRefused(graph, "nested more than 30 deep");
}

TEST_F(Limits, Types) {
  std::string type;
  for (int i = 0; i < 2000; ++i) type = Field(4, Field(1, type));
  ExpectBinaryRefused(Field(11, Field(2, type)), "types are nested more than 30 deep");
}

TEST_F(Limits, OnnxText) {
  for (const std::string& graph : {"g (" + Repeated("seq(", kVeryDeep),
                                   Repeated("g () => (y) { y = If(c) <then_branch = ", kVeryDeep)})
    ExpectTextRefused(graph, "line 1 is nested more than 100 deep");
  ExpectTextRefused("g (float x) => (y) { " + Repeated("y = Neg(x) ", 10'000) + "?",
                    "not ONNX text");
}

TEST_F(Limits, LocalFunctions) {
  ExpectToPass(Functions(100, "y = NEXT(x, c)"));
  for (const int count : {101, 10'000})
    ExpectTextRefused(Functions(count, "y = NEXT(x, c)"),
                      "functions are nested more than 100 deep");
  ExpectTextRefused(Functions(3, "t = NEXT(x, c)  y = my.F1(t, c)"), "function F1 is recursive");
  ExpectTextRefused(Functions(90, "t = NEXT(x, c)  y = NEXT(t, c)"), "more than 10000000 nodes");
  ExpectTextRefused(Functions(32,
                              "y = If(c) <then_branch = a () => (t) { t = NEXT(x, c) }, "
                              "else_branch = b () => (x) {}>"),
                    "subgraphs are nested more than 30 deep");
}

TEST_F(Limits, AGraphThatEachFunctionPassesOnTwice) {
  const auto model = [](const std::string& reference) {
    std::string text = "g (bool c) => (y) { y = my.F0<g = a () => (t) { t = Not(c) }>(c) }\n";
    for (int i = 0; i < 12; ++i) {
      const std::string use =
          StrCat(" = If(c) <then_branch", reference, ", else_branch", reference, "> ");
      const std::string uses = StrCat("p", use, "q", use, "r", use, "y", use);
      text += StrCat(
          R"(<domain: "my", opset_import: ["": 21, "my": 1]> F)", i, " <g> (c) => (y) { ",
          i == 11 ? uses : StrCat("y = my.F", i + 1, "<g = a () => (y) { ", uses, "}>(c)"), " }\n");
    }
    return text;
  };
  ExpectTextRefused(model(" = @g"), "more than 10000000 nodes");
  ExpectTextRefused(model(": graph = @g"), "more than 10000000 nodes");
}

TEST_F(Limits, Rank) {
  const auto negation = [](int rank) {
    const std::string type = StrCat("float[", Repeated("1", rank, ","), "]");
    return StrCat("g (", type, " x) => (", type, " y) { y = Neg(x) }");
  };
  ExpectToPass(negation(64));
  ExpectTextRefused(negation(65), "value 'x': a shape has 65 axes, more than 64");
  ExpectBinaryRefused(Field(5, Repeated(Field(1, 1), kVeryDeep) + Field(2, 1) + Field(8, "w")),
                      "initializer 'w': a shape has 200000 axes");
  // Each Gather nearly doubles it.
  std::string nodes;
  for (int i = 0; i < 40; ++i) nodes += StrCat("v", i + 1, " = Gather(v", i, ", v", i, ") ");
  ExpectTextRefused("g () => (v40) <int64[1,1] v0 = {0}> { " + nodes + "}",
                    "65 axes, more than 64");
}

TEST_F(Limits, TensorsInFiles) {
  ExpectTextRefused("g (float[1048576,1048576] x) => (y) { y = Neg(x) }",
                    StrCat("input 'x': a tensor has ", kHuge, " elements, more than 68719476736"));
  ExpectTextRefused(StrCat("g (string[", kHuge, ",", kHuge, "] x) => (y) { y = Identity(x) }"),
                    "more than 68719476736");
  ExpectTextRefused(StrCat("g () => (w) <float[", kHuge, "] w = {1}> {}"), "but has 4");
  const std::string sparse = Field(1, Field(1, 0) + Field(2, 1) + Field(8, "w")) +
                             Field(2, Field(1, 0) + Field(2, 7)) + Field(3, uint64_t{1} << 40);
  ExpectBinaryRefused(Field(15, sparse), StrCat("sparse initializer 'w': a tensor has ", kHuge));
}

TEST_F(Limits, TensorsThatTheOracleWouldMake) {
  for (const char* call :
       {"ConstantOfShape(shape)", "Expand(x, shape)", "Tile(x, shape)", "Range(zero, huge, one)",
        "Pad(x, pads)", "Resize(x, , , shape)", "OneHot(shape, huge, pair)", "HannWindow(huge)"}) {
    SCOPED_TRACE(call);
    ExpectTextRefused(
        StrCat("g (float[1] x) => (y) <int64[1] shape = {", kHuge, "}, int64 huge = {", kHuge,
               "}, int64[2] pads = {0, ", kHuge,
               "}, int64 zero = {0}, int64 one = {1}, float[2] pair = {0, 1}> { y = ", call, " }"),
        "more than 68719476736, which is Assay's limit");
  }
}

TEST_F(Limits, Json) {
  const std::string deep = Repeated("[", kVeryDeep) + Repeated("]", kVeryDeep);
  const std::string object = R"({"format": )" + deep + R"(, "b": 1, "c": 2})" + "\n";
  here_.AddModel("case/model", "g (float x) => (float y) { y = Neg(x) }");
  ASSERT_EQ(RunOne("case").status, Status::kPass);
  WriteFile(here_ / "times.json", object);
  ExpectCommandRefused("assay list case --shard=0/2 --timings=times.json",
                       "times.json: line 1 is nested more than 100 deep");
  WriteFile(here_ / "assay-out/results.jsonl", object);
  ExpectCommandRefused("assay diff assay-out assay-out",
                       "results.jsonl:1: not a result: it is nested more than 100 deep");
  WriteFile(here_ / "other/run.json", object);
  ExpectCommandRefused("assay merge other", "run.json: line 1 is nested more than 100 deep");
  WriteFile(here_ / "case/data.json", object);
  ExpectRefusal("case", "data.json", "nested more than 100 deep");
}

TEST_F(Limits, Toml) {
  const std::string key = Repeated("a", kVeryDeep, ".");
  for (const std::string& line : {key + " = 1", "[" + key + "]", "a = " + Repeated("[", kVeryDeep),
                                  Repeated("a = {", kVeryDeep)}) {
    WriteFile(here_ / "deep.toml", "format_version = 1\n" + line);
    ExpectCommandRefused("assay run deep.toml", "deep.toml: line 2 is nested more than 16 deep");
  }
}

// With 25 bytes of stack for each node, nothing can recurse along the chain.
TEST_F(Limits, ALongChainNeedsNoMoreStack) {
  constexpr int kNodes = 20'000;
  std::string nodes;
  for (int i = 0; i < kNodes; ++i) nodes += StrCat("v", i + 1, " = Neg(v", i, ")\n");
  here_.AddModel("chain/model",
                 StrCat("g (float[1] v0) => (float[1] v", kNodes, ") {\n", nodes, "}"));
  const auto store = [&](const std::string& name, double number) {
    WriteFile(here_ / StrCat("chain/test_data_set_0/", name, "_0.pb"),
              SerializeValue(Tensor::FromDoubles(DType::kFloat32, {1}, {number}), "", {}));
  };
  const auto output = [&](const std::string& line) { return Capped("ulimit -s 500\n" + line).out; };
  store("input", 3);
  store("output", 3);
  EXPECT_THAT(output(StrCat("assay run chain --backends=reference:rounding=0", kEveryPass)),
              HasSubstr("1 passed, 0 failed"));
  store("output", -3);
  EXPECT_THAT(output("assay run chain --backends=reference"), HasSubstr("expected -3, actual 3"));
  EXPECT_NE(ReadFile(here_ / "assay-out/report.html").find(R"("count":20000)"), std::string::npos);
  EXPECT_EQ(output("assay show assay-out/failures/* | grep -c ': float32.1. = Neg'"), "20000\n");
}

}  // namespace
}  // namespace assay
