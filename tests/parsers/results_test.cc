// The files of an output folder, and what a worker says.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "assay/engine/workers/protocol.h"
#include "assay/results/formats/formats.h"
#include "assay/results/formats/json_scanner.h"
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
          .absent_dims = {"dim.n"}};
}

Catalog OneBackend() {
  CatalogEntry entry{.listing = {ComponentKind::kBackend, {"npu", "", "1.0"}, "npu.so"}};
  entry.devices = {{"npu:0", 2, true, "found"}};
  return {entry};
}

// A scanner passes over a value of another type, so it goes back before each try.
Json ScanTree(JsonScanner& scanner) {
  const JsonScanner start = scanner;
  const auto rewound = [&]() -> JsonScanner& { return scanner = start; };
  if (std::string text; rewound().Read(text)) return text;
  if (double number = 0; rewound().Read(number)) return number;
  if (bool truth = false; rewound().Read(truth)) return truth;
  Json tree;
  if (rewound().Enter('[')) {
    for (tree = Json::array(); scanner.Next();) tree.push_back(ScanTree(scanner));
  } else if (rewound().Enter('{')) {
    tree = Json::object();
    for (std::string key; scanner.Next(&key);) tree[key] = ScanTree(scanner);
  }
  return tree;
}

TEST(JsonScanner, AgreesWithNlohmann) {
  FuzzParser({.seeds = {R"({"a": [1, -0.5e+3, true, null], "b": {"": "\u00e9\ud83d\ude00\n\/"}})",
                        "[0,10.25,1E-2]", R"("é")"},
              .words = JsonWords()},
             [](const std::string& text) {
               // That parser ends at a NUL, and passes over a byte order mark.
               bool comparable = text.find('\0') == std::string::npos && !text.starts_with("\xef");
               Json theirs(Json::value_t::discarded);
               try {
                 theirs = Json::parse(text);
               } catch (const Json::exception& error) {
                 // Ours hands on any bytes, and whoever shows them spells them out.
                 comparable &= std::string_view(error.what()).find("UTF-8") == std::string::npos;
               }
               try {
                 JsonScanner scanner(text);
                 const Json ours = ScanTree(scanner);
                 scanner.Finish();
                 EXPECT_TRUE(!comparable || ours == theirs);
               } catch (const Error& error) {
                 comparable &= std::string_view(error.what()).find("limit") == std::string::npos;
                 EXPECT_TRUE(!comparable || theirs.is_discarded()) << error.what();
                 throw;
               }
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
  const PackedSpecimen specimen{.model = "model", .inputs = {"x"}, .rtol = 0.5};
  Corpus corpus;
  for (const Message& message : std::vector<Message>{
           RunSettings{.plugins = {"a.so"}, .overrides = {{{.cells = {"a*"}}, {.rtol = 0.5}}}},
           CatalogRequest{.backends = {cell.mode.backend}}, Batch{.jobs = {{.cells = {cell}}}},
           OneBackend(), result.facts, result, Done{true}, Refusal{"no"},
           Errand{.specimen = specimen, .cell = cell},
           Answer{.result = result, .specimens = {specimen}}})
    corpus.seeds.push_back(Encode(message));
  FuzzParser(corpus, [](const std::string& bytes) {
    const std::string again = Encode(Decode(bytes));
    EXPECT_LE(again.size(), bytes.size());
    EXPECT_NO_THROW(EXPECT_EQ(Encode(Decode(again)), again));
  });
}

}  // namespace
}  // namespace assay
