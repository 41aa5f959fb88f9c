// The files of an output folder, and what a worker says.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/cases/case_data.h"
#include "assay/engine/workers/protocol.h"
#include "assay/results/formats/formats.h"
#include "assay/tests/parsers/mutator.h"

namespace assay {
namespace {

using Json = nlohmann::json;

std::vector<std::string> JsonWords() {
  return {"[", "]", "{", "}",    "\"",   ",",       ":",       "\\",      "\\u", "e",
          ".", "-", "0", "true", "null", "\\ud83d", "\\ude00", "{\"a\":", " ",   "E+"};
}

Result FullResult() {
  return {.cell = {"a__npu_O3_7", {{"npu"}, 3, {{"seed", "7"}}}},
          .case_name = "é",
          .status = Status::kXfail,
          .message = "\"y\"\tis wrong\nrerun: assay run a",
          .seconds = 1.5,
          .folder = "failures/a",
          .rerun = "assay run a",
          .facts = {{"Add", "my::Op"}, {"float16"}, 21},
          .device = "npu:0",
          .simulated = true,
          .attempts = 2,
          .observed = Status::kCrash,
          .absent_dims = {"dim.n"},
          .deviation = {true, {{.name = "y", .constant = true, .elements = 6, .error = 0.5}}},
          .accuracy = {{"y", "Add", false, 0.5, 0.9, 12.5, 1e-6},
                       {"t", "Exp", true, INFINITY, -1, -INFINITY, -1}},
          .wrong_value = "t"};
}

Catalog OneBackend() {
  CatalogEntry entry{.listing = {ComponentKind::kBackend, {"npu", "", "1.0"}, "npu.so"}};
  entry.devices = {{"npu:0", 2, true, "found"}};
  return {entry};
}

TEST(JsonWriter, WritesAnyBytesAsNlohmannDoes) {
  FuzzParser(
      {.seeds = {R"({"a": ["\", \\"], "b": {}} </script>)", "é\t\n😀"}, .words = JsonWords()},
      [](const std::string& text) {
        JsonObject ours;
        ours.Add("a", JsonArray().Add(text).Add(JsonObject()).Add(-1).Add(NAN))
            .Add("b" + text, std::vector<std::vector<int>>{{}, {1, 2}});
        const Json theirs = {
            {"a", Json::array({Printable(text), Json::object(), -1, nullptr})},
            {"b" + Printable(text), Json::array({Json::array(), Json::array({1, 2})})}};
        EXPECT_EQ(ours.text, theirs.dump());
        EXPECT_EQ(IndentedJson(ours), theirs.dump(2) + "\n");
        EXPECT_EQ(JsonForScript(ours.text).find('<'), std::string::npos);
        EXPECT_EQ(ParseJson(JsonForScript(ours.text)), theirs);
      });
}

TEST(Results, AreWrittenAsJsonThatReadsBack) {
  FuzzParser({.seeds = {ResultToJson(FullResult()), ResultToJson({})}, .words = JsonWords()},
             [](const std::string& text) {
               const Result result = ResultFromJson(text);
               const std::string line = ResultToJson(result);
               EXPECT_NO_THROW(EXPECT_EQ(Json::parse(line).at("status"), ToString(result.status)));
               EXPECT_NO_THROW(EXPECT_EQ(ResultToJson(ResultFromJson(line)), line));
             });
}

TEST(RunRecord, ReadsBack) {
  RunRecord run{.command = {"assay", "run"},
                .shard = {1, 3},
                .identity = {{"seed", "1"}},
                .catalog = OneBackend(),
                .rules = {{"k.toml:3", "known", 2, 1}}};
  run.totals.Add(FullResult());
  FuzzParser({.seeds = {RunToJson(run)}, .words = JsonWords(), .cost = 5},
             [](const std::string& text) {
               const RunRecord read = RunFromJson(text);
               EXPECT_GE(read.failed(), 0);
               const std::string json = RunToJson(read);
               EXPECT_NO_THROW(EXPECT_EQ(RunToJson(RunFromJson(json)), json));
             });
}

TEST(Timings, ReadBack) {
  FuzzParser({.seeds = {TimingsToJson({{"a", 0.25}, {"é\"", 30}})}, .words = JsonWords()},
             [](const std::string& text) {
               const std::string json = TimingsToJson(TimingsFromJson(text));
               EXPECT_NO_THROW(EXPECT_EQ(TimingsToJson(TimingsFromJson(json)), json));
             });
}

TEST(WorkerProtocol, ReadsBack) {
  const Result result = FullResult();
  const Cell cell{"c", {{"npu", {{{"k", "v"}}}}, 3}};
  const auto data = std::make_shared<const Case>(
      Case{Model::FromBytes("model"), {{"set", {Tensor(DType::kInt8, {2})}}}, Tolerance()});
  Corpus corpus;
  for (const Message& message : std::vector<Message>{
           RunSettings{.spec = {.plugins = {"a.so"}},
                       .overrides = {{{.cells = {"a*"}}, {.rtol = 0.5}}}},
           CatalogRequest{.backends = {cell.mode.backend}}, Batch{.jobs = {{.cells = {cell}}}},
           OneBackend(), result.facts, Done{true}, Refusal{"no"},
           Batch{.jobs = {{.in_memory = data, .invention = Invention{3}}}},
           DetailedResult{.result = result, .data = data}})
    corpus.seeds.push_back(Encode(message));
  FuzzParser(corpus, [](const std::string& bytes) {
    const std::string again = Encode(Decode(bytes));
    EXPECT_LE(again.size(), bytes.size());
    EXPECT_NO_THROW(EXPECT_EQ(Encode(Decode(again)), again));
  });
}

}  // namespace
}  // namespace assay
