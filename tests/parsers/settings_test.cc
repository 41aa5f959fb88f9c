// What users write in flags, suites and files of known failures.
#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/matrix/filter.h"
#include "assay/matrix/matrix.h"
#include "assay/matrix/suite/expectations.h"
#include "assay/matrix/suite/suite.h"
#include "assay/plugin/arithmetic.h"
#include "assay/tests/parsers/mutator.h"
#include "assay/workflows/request/request.h"
#include "assay/workflows/slurm/queue.h"

namespace assay {
namespace {

// By the C library, to which no other character may be special.
bool AnyGlobMatches(const std::string& patterns, const std::string& name) {
  return std::ranges::any_of(Split(patterns, ':'), [&](const std::string& pattern) {
    std::string glob;
    for (const char c : pattern) glob += StrCat(c == '*' || c == '?' ? "" : "\\", c);
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  });
}

TEST(Filter, AgreesWithFnmatch) {
  FuzzParser({.seeds = {"*conv*:a?c-*_O3\nconv__npu_O0", "-a*b*c\naXbXbc", "*a*a*b\naaab"},
              .words = {"*", "?", ":", "-", "a", "b"}},
             [](const std::string& text) {
               const size_t end = std::min(text.find('\n'), text.size());
               const std::string filter = text.substr(0, end);
               const std::string name = text.substr(std::min(end + 1, text.size()));
               const bool accepted = FilterAccepts(filter, name);
               if (name.empty() || text.find('\0') != std::string::npos) return;
               const size_t dash = std::min(filter.find('-'), filter.size());
               EXPECT_EQ(accepted,
                         (dash == 0 || AnyGlobMatches(filter.substr(0, dash), name)) &&
                             !AnyGlobMatches(filter.substr(std::min(dash + 1, end)), name));
             });
}

TEST(Components, ReadBackAsTheyPrint) {
  FuzzParser({.seeds = {"npu", "npu:n=3:scale=0.5,llvm_cpu", "values:arithmetic=float32=float16"},
              .words = {":", ",", "=", ":n="}},
             [](const std::string& text) {
               for (const ComponentSpec& spec : ParseComponents(text)) {
                 std::vector<ComponentSpec> again;
                 EXPECT_NO_THROW(again = ParseComponents(ToString(spec)));
                 ASSERT_EQ(again.size(), 1U);
                 EXPECT_EQ(again[0].name, spec.name);
                 EXPECT_EQ(again[0].options.values, spec.options.values);
                 spec.options.GetInt("n", 0);
                 spec.options.GetDouble("scale", 0);
               }
             });
}

TEST(Axes, ReadBackAsTheyPrintAndGiveModesOfTheirValues) {
  FuzzParser({.seeds = {"dtype=float16,int8:seed=0..9,20", "dim.n=1,3..4:option.k=a,1..2"},
              .words = {":", ",", "=", "..", "opt=O3", "backend=b", "dim.", "seed"}},
             [](const std::string& text) {
               const std::vector<AxisSpec> axes = ParseAxes(text);
               EXPECT_NO_THROW(EXPECT_EQ(StrCat(ParseAxes(StrJoin(axes, ":"))), StrCat(axes)));
               const Modes modes({{{"npu"}, {0, 3}, {"k"}}}, axes);
               for (const int64_t index : {int64_t{0}, modes.size() / 2, modes.size() - 1}) {
                 for (const AxisValue& own : modes[index].axes) {
                   EXPECT_TRUE(std::ranges::any_of(axes, [&](const AxisSpec& axis) {
                     return axis.name == own.axis && axis.Has(own.value);
                   }));
                 }
               }
             });
}

TEST(Shard, IsOneOfItsCount) {
  FuzzParser({.seeds = {"0/1", "17/200"}, .words = {"/", "-"}}, [](const std::string& text) {
    const Shard shard = ParseShard(text);
    EXPECT_TRUE(shard.index >= 0 && shard.index < shard.count);
  });
}

TEST(Arithmetic, HasOnlyFloatsAndFiniteBounds) {
  FuzzParser({.seeds = {"float32=float16 sums=bfloat16", "subnormals=flushed+Exp=8 Log=0.5"},
              .words = {" ", "+", "=", "float64", "int8", "Exp=", "nan", "inf"}},
             [](const std::string& text) {
               const Arithmetic arithmetic = ParseArithmetic(text);
               for (const auto& [dtype, held] : arithmetic.computed_in)
                 EXPECT_TRUE(IsFloat(dtype) && IsFloat(held));
               for (const auto& [op, ulps] : arithmetic.ulps)
                 EXPECT_TRUE(std::isfinite(ulps) && ulps >= 0);
             });
}

TEST(SbatchOptions, NeverHoldOneOfOurs) {
  FuzzParser({.seeds = {"-p gpu --comment='a b' --time=\"1:00\""},
              .words = {" ", "'", "\"", " --array=1", " -o"}},
             [](const std::string& text) {
               for (const std::string& word : ParseSbatchOptions(text))
                 EXPECT_FALSE(word.starts_with("--array=") || word.starts_with("-o"));
             });
}

std::vector<std::string> TomlWords() {
  return {"\n", "[", "]",  "{a=",  "}",    "\"", "'",          "\"\"\"", "'''", "\\u0000",
          "#",  ".", "a.", " = 1", "true", ",",  "1979-05-27", "nan",    "\\",  "[[rule]]\n"};
}

TEST(KnownFailures, JudgeWithoutHidingAnotherKindOfFailure) {
  const TemporaryFolder folder;
  FuzzParser({.seeds = {R"(format_version = 1
[[rule]]
cells = ["conv*-*_O0", "gemm?"]  # Why not.
axes.backend = "npu"
status = ["fail", "crash"]
message = 'wrong'
strict = false
reason = """a bug""")"},
              .words = TomlWords(),
              .cost = 10},
             [&](const std::string& text) {
               WriteFile(folder / "rules.toml", text);
               const std::vector<KnownFailure> rules = ReadKnownFailures({folder / "rules.toml"});
               Result result{.cell = {"conv__npu_O3", {{"npu"}, 3}}, .status = Status::kTimeout};
               Judge(rules, result);
               if (text.find("timeout") != std::string::npos) return;
               EXPECT_EQ(result.status, Status::kTimeout);
             });
}

TEST(KnownFailures, ThoseThatWeWriteExplainTheirFailure) {
  const TemporaryFolder folder;
  FuzzParser({.seeds = {"conv: \"y\" is\twrong\\\nmore"}, .words = TomlWords(), .cost = 10},
             [&](const std::string& text) {
               const Mode mode{{"npu"}, 3};
               Result result{
                   .cell = {CellName(text, mode), mode}, .status = Status::kFail, .message = text};
               RuleWriter writer;
               writer.Add(result, true);
               WriteFile(folder / "rules.toml", writer.Text());
               EXPECT_NO_THROW(Judge(ReadKnownFailures({folder / "rules.toml"}), result));
               EXPECT_EQ(result.status, Status::kXfail);
             });
}

TEST(Suite, HasSoundBounds) {
  const TemporaryFolder folder;
  FuzzParser({.seeds = {R"(format_version = 1
cases = ["onnx:node"]
checkers = ["values:ulps=4"]
timeout = 20
[axes]
backend = { default = ["npu"], opt_in = "gpu" }
opt = [0, 3]
dim.n = "1..3"
[[override]]
cells = "conv*"
rtol = 1e-2
reason = "long sums"
)"},
              .words = TomlWords(),
              .cost = 10},
             [&](const std::string& text) {
               WriteFile(folder / "suite.toml", text);
               const Suite suite = ReadRequest({.operands = {folder / "suite.toml"}}, false).suite;
               for (const auto& [where, overridden, origin] : suite.overrides) {
                 for (const auto& bound : {overridden.timeout, overridden.rtol, overridden.atol})
                   EXPECT_TRUE(!bound || (std::isfinite(*bound) && *bound >= 0));
               }
               ChooseAxes(suite, "all");
             });
}

}  // namespace
}  // namespace assay
