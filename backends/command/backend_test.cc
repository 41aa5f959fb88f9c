#include "assay/backends/command/backend.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "assay/backends/command/command_line.h"
#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/base/text.h"

namespace assay::command {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;

Reply Parse(std::string_view bytes) { return ReplyParser().Feed(bytes).value(); }

std::string Joined(const Request& request) {
  std::string bytes;
  for (const std::string_view piece : request.Pieces()) bytes += piece;
  return bytes;
}

Graph OneNode(const std::string& op) {
  return {.inputs = {"x"},
          .outputs = {"y"},
          .nodes = {{.op = op, .inputs = {"x"}, .outputs = {"y"}, .opset = 21}},
          .opsets = {{"", 21}}};
}

TEST(Protocol, RequestsHaveTheDocumentedBytes) {
  EXPECT_EQ(Joined(Request::Describe()), "describe 1 0:\nend 0:\n");
  const std::vector<Value> inputs = {Tensor::FromInts(DType::kInt16, {1, 2}, {0x4241, 0x4443}),
                                     {},
                                     TensorList{Tensor::FromInts(DType::kInt4, {3}, {1, 4, -1})},
                                     Tensor::FromStrings({}, {"hi"})};
  EXPECT_EQ(Joined(Request::Run(inputs)),
            "run 0:\ntensor 5 1 2 4:ABCD\nnone 0:\nsequence 1 0:\ntensor 22 3 2:A\x0f\n"
            "tensor 8 10:\2\0\0\0\0\0\0\0hi\nend 0:\n"s);
  const CompileOptions options{.level = 2, .device = 1, .threads = 4, .skip_passes = {"a b"}};
  EXPECT_EQ(
      Joined(Request::Compile(Model::FromBytes("M"), options, "npu", false)),
      "compile 0:\nlevel 2 0:\ndevice 1 3:npu\nthreads 4 0:\nskip 3:a b\nmodel 1:M\nend 0:\n");
}

TEST(Protocol, WeightsComeApartOnlyForAProcessThatAcceptsThem) {
  Graph graph = OneNode("Neg");
  graph.constants["w"] = Tensor(DType::kFloat32, {5000});
  const Model model(graph);
  EXPECT_THAT(Joined(Request::Compile(model, {}, "cpu", true)),
              HasSubstr("\nweight 1:w\ntensor 1 5000 20000:"));
  const Reply whole = Parse("ok 0:\n" + Joined(Request::Compile(model, {}, "cpu", false)));
  ASSERT_EQ(whole.back().name, "model");
  EXPECT_EQ(Model::FromBytes(whole.back().data).graph().constants, graph.constants);
}

TEST(Protocol, ADescriptionMayComeInAnyPiecesAndHoldWhatIsNotKnownYet) {
  const std::string bytes =
      "ok 0:\nprotocol 1 0:\nversion 3:1:2\nlevel 0 0:\nlevel 2 99 0:\npass 2 4:fold\n"
      "from_the_future -1 7:end 0:\n\ndevice 2 1 3:npu\narithmetic 5:Exp=8\nend 0:\n";
  ReplyParser parser;
  std::optional<Reply> reply;
  for (const char byte : bytes) {
    ASSERT_FALSE(reply);
    reply = parser.Feed({&byte, 1});
  }
  const Description description = ReadDescription(reply.value());
  EXPECT_EQ(description.traits.version, "1:2");
  EXPECT_EQ(description.traits.arithmetic, "Exp=8");
  EXPECT_THAT(description.traits.levels, ElementsAre(0, 2));
  EXPECT_THAT(description.passes.at(2), ElementsAre("fold"));
  ASSERT_EQ(description.devices.size(), 1);
  EXPECT_EQ(description.devices[0].capacity, 2);
  EXPECT_TRUE(description.devices[0].simulated);
}

TEST(Protocol, ComplaintsKeepTheirKind) {
  EXPECT_ERROR(ReadValues(Parse("unsupported 3:Sin\nend 0:\n")), kUnsupported, "Sin");
  EXPECT_ERROR(ReadValues(Parse("error 4:oops\nend 0:\n")), kBackendFailure, "oops");
  EXPECT_ERROR(ReadValues(Parse("crash 4:gone\nend 0:\n")), kCrashed, "gone");
  EXPECT_ERROR(ReadDescription(Parse("ok 0:\nprotocol 2 0:\nend 0:\n")), kUnavailable,
               "protocol 2");
}

TEST(Protocol, EachFaultOfAReplyIsNamed) {
  const std::pair<std::string, const char*> replies[] = {
      {"Hello\n", "'Hello\\n' does not start with NAME"},
      {"ok:\n", "'ok:' is not NAME"},
      {"ok -1:\n", "is not NAME"},
      {"ok  0:\n", "is not NAME"},
      {"ok 99999999999999999999:\n", "is not NAME"},
      {std::string(5000, 'a'), "does not start with NAME"},
      {"ok 0:\nerror 4:oops\nend 0:\n", "'error' must be its first field"},
      {"end 0:\n", "it starts with 'end'"},
      {"error 2:oops\n", "are followed by 'ps\\n' and not by a newline"},
      {"ok 0:\nend 0:\nok 0:\n", "follows its end"},
      {"unsupported 0:\nend 0:\n", "without a reason"}};
  for (const auto& reply : replies)
    EXPECT_ERROR(RequireOk(Parse(reply.first)), kBackendFailure, reply.second);
  const std::pair<std::string, const char*> values[] = {
      {"tensor 0:", "has no type"},
      {"tensor 99 0:", "99 is not an ONNX element type"},
      {"tensor 1 -2 0:", "negative"},
      {"tensor 1 2 3:abc", "float32[2] needs 8 bytes, but has 3"},
      {"tensor 1 4000000000 4000000000 0:", "too many elements"},
      {"tensor 8 1000000000 0:", "1000000000 elements, not 0"},
      {"tensor 8 8:\xff\xff\xff\xff\xff\xff\xff\xff", "runs past the end"},
      {"sequence 0:", "needs a length"},
      {"sequence 2 0:\ntensor 2 1:a\nnone 0:", "a sequence of 2 ends after 1"}};
  for (const auto& value : values) {
    EXPECT_ERROR(ReadValues(Parse("ok 0:\n" + value.first + "\nend 0:\n")), kBackendFailure,
                 value.second);
  }
  const std::pair<std::string, const char*> facts[] = {{"level 64 0:", "from 0 to 63"},
                                                       {"level 1 0:\nlevel 1 0:", "do not rise"},
                                                       {"pass 1 1:a", "level 1, which it lacks"},
                                                       {"pass 0 0:", "needs a name"},
                                                       {"device 3:npu", "needs a capacity"}};
  for (const auto& fact : facts) {
    EXPECT_ERROR(ReadDescription(Parse("ok 0:\nprotocol 1 0:\n" + fact.first + "\nend 0:\n")),
                 kBackendFailure, fact.second);
  }
  EXPECT_ERROR(ReadDescription(Parse("ok 0:\nend 0:\n")), kBackendFailure, "which protocol");
}

TEST(CommandOf, SplitsWordsAndExpandsNothing) {
  const Command command = CommandOf(
      {{{"run", R"('my dir/cc' $HOME *  "it's" a\x2cb\x3a\x5cx41\xg '')"}, {"args", "-v"}}}, "");
  EXPECT_EQ(command.label, "cc");
  EXPECT_THAT(command.arguments,
              ElementsAre("my dir/cc", "$HOME", "*", "it's", R"(a,b:\x41\xg)", "", "-v"));
  EXPECT_THAT(CommandOf({{{"python", "a b.py"}, {"interpreter", "uv run python"}}}, "A").arguments,
              ElementsAre("uv", "run", "python", "-u", "A", "a b.py"));
  EXPECT_ERROR(CommandOf({{{"run", " "}}}, ""), kInvalidInput, "name a compiler");
  EXPECT_ERROR(CommandOf({{{"run", "a"}, {"python", "b"}}}, ""), kInvalidInput, "not both");
  EXPECT_ERROR(CommandOf({{{"run", "'a"}}}, ""), kInvalidInput,
               "option run: a quote is not closed");
}

class Lines : public Host {
 public:
  void Log(LogLevel, std::string_view, std::string_view message) override {
    lines.emplace_back(message);
  }

  std::vector<std::string> lines;
};

class Script : public ::testing::Test {
 protected:
  // `take` reads a request that has no data, and `ok` answers it.
  void Start(const std::string& script) {
    const std::string functions =
        "take() { read -r _ <&3; read -r _ <&3; }; ok() { printf 'ok 0:\\nend 0:\\n' >&4; }; ";
    process_.emplace(Command{"script", {"sh", "-c", functions + script}}, /*stall_seconds=*/0.1);
  }
  Reply Ask(const Request& request = Request::Release()) {
    return process_->Ask(request, "working", log_);
  }

  std::optional<Process> process_;
  Lines log_;
};

TEST_F(Script, WhatItPrintsIsLoggedAndNeverTakenForAReply) {
  Start("take; echo 'error 1:x'; echo 'end 0:' >&2; seq 30000; printf last; ok");
  EXPECT_EQ(Ask().at(0).name, "ok");
  ASSERT_EQ(log_.lines.size(), 30003);
  EXPECT_EQ(log_.lines[1], "end 0:");
  EXPECT_EQ(log_.lines[30001], "30000");
  EXPECT_EQ(log_.lines.back(), "last");
}

TEST_F(Script, ItsDeathIsNoticedThoughAChildHoldsItsPipes) {
  Start("take; sleep 600 & echo farewell; kill -s SEGV $$");
  EXPECT_ERROR(Ask(), kCrashed, "script died of SIGSEGV while working\nlast output:\n  farewell");
  EXPECT_FALSE(process_->IsAlive());
  EXPECT_ERROR(Ask(), kBackendFailure, "after an earlier failure");
}

TEST_F(Script, ALargeRequestThatNobodyReadsIsNoHang) {
  const std::vector<Value> large = {Tensor(DType::kUint8, {1 << 22})};
  Start("exit 3");
  EXPECT_ERROR(Ask(Request::Run(large)), kCrashed, "exited with status 3");
  Start("ok; sleep 600");
  EXPECT_ERROR(Ask(Request::Run(large)), kBackendFailure, "before the end of the request");
}

TEST_F(Script, AReplyThatStopsIsNoHang) {
  Start("take; printf 'ok 0:\\ntensor 1 999999999999:abc' >&4; take");
  EXPECT_ERROR(Ask(), kBackendFailure, "after 3 of the 999999999999 bytes of 'tensor'");
  Start("take; printf 'ok 0:\\n' >&4; while echo busy; do sleep 0.01; done");
  EXPECT_ERROR(Ask(), kBackendFailure, "after 'ok', with no 'end'");
}

TEST_F(Script, ItMayCleanUpWhenTheRequestsEnd) {
  const TemporaryFolder folder;
  Start("take; ok; take; echo clean >" + ShellQuote(folder / "left"));
  Ask();
  process_.reset();
  EXPECT_EQ(ReadFile(folder / "left"), "clean\n");
}

// On examples/command/relu.c.
class Example : public ::testing::Test {
 protected:
  std::unique_ptr<Executable> Compile(const Graph& graph) {
    return backend_.Compile(graph, options_, log_);
  }

  CommandBackend backend_{""};
  CompileOptions options_{.options = {{{"run", "sh -c 'echo $$; exec examples/command/relu'"}}}};
  Lines log_;
};

TEST_F(Example, EveryKindOfValueComesBackAsItWent) {
  std::vector<Value> values = {
      {},
      TensorList(),
      TensorList{Tensor(DType::kInt8, {2}), Tensor(DType::kInt8, {})},
      Tensor::FromStrings({2, 2}, {"", "\nend 0:\n", "\0\xff\0"s, std::string(70000, 'x')})};
  Rng rng(1);
  for (const DType dtype : AllDTypes()) {
    for (const Dims& dims : {Dims{}, Dims{0, 3}, Dims{3, 5}, Dims{100'001}}) {
      Tensor tensor(dtype, dims);
      Tensor parts = tensor.Parts();
      for (int64_t i = 0; dtype != DType::kString && i < parts.size(); i += 1 + i / 16)
        parts.SetInt(i, rng.Int(-100, 100));
      values.emplace_back(tensor);
    }
  }
  const auto identity = Compile(OneNode("Identity"));
  for (const Value& value : values)
    EXPECT_THAT(identity->Run({&value, 1}, log_), ElementsAre(value));
}

TEST_F(Example, ModelsThatAreAliveTogetherHaveAProcessEachAndLaterOnesReuseThem) {
  const std::vector<Value> x = {Tensor::FromDoubles(DType::kFloat32, {2}, {-1, 2})};
  for (int round = 0; round < 3; ++round) {
    EXPECT_ERROR(Compile(OneNode("Sin")), kUnsupported, "anything but one Relu");
    const auto relu = Compile(OneNode("Relu"));
    const auto identity = Compile(OneNode("Identity"));
    EXPECT_THAT(relu->Run(x, log_).at(0).tensor().ToDoubles(), ElementsAre(0, 2));
    EXPECT_EQ(identity->Run(x, log_), x);
    EXPECT_ERROR(relu->Run({}, log_), kInvalidInput, "takes 1 input, not 0");
  }
  EXPECT_EQ(log_.lines.size(), 2);
}

TEST_F(Example, AProcessThatDiedWhileIdleCostsNoModel) {
  Compile(OneNode("Relu"));
  const pid_t first = ParseNumber<pid_t>(log_.lines.at(0)).value();
  kill(first, SIGKILL);
  siginfo_t ignored;
  waitid(P_PID, first, &ignored, WEXITED | WNOWAIT);
  EXPECT_NO_THROW(Compile(OneNode("Relu")));
  EXPECT_EQ(log_.lines.size(), 2);
}

}  // namespace
}  // namespace assay::command
