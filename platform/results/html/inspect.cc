#include "assay/results/html/inspect.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/cases/case_files.h"
#include "assay/cases/case_layout.h"
#include "assay/matrix/suite/known_findings.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/model_outline.h"
#include "assay/onnx/value_io.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/entry_names.h"
#include "assay/results/html/graph_json.h"
#include "assay/results/html/histograms.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostOutputs = 3;
constexpr size_t kMostLogs = 4;
constexpr size_t kLongestLog = 12'000;
constexpr uintmax_t kLargestFile = uintmax_t{1} << 30;

// A report is passed around, so a link must not bring another file into it.
bool IsPlainFile(const std::string& path) { return fs::is_regular_file(fs::symlink_status(path)); }

std::string ReadBounded(const std::string& path) {
  if (fs::file_size(path) > kLargestFile) throw Unsupported(path, " is too large");
  return ReadFile(path);
}

class Inspection {
 public:
  explicit Inspection(std::string path) : path_(std::move(path)) {}

  std::string Json() {
    if (fs::path(path_).parent_path().filename() == kKnownFindingsFile) {
      Try(&Inspection::ReadKnownFinding);
    } else if (fs::is_regular_file(path_)) {
      Try(&Inspection::ReadModelOfCase);
    } else if (IsPlainFile(Join(path_, kTriageFile))) {
      Try(&Inspection::ReadFinding);
    } else {
      for (const auto step :
           {&Inspection::ReadLogs, &Inspection::ReadGraph, &Inspection::ReadOutputs})
        Try(step);
    }
    return json_.Add("outputs", outputs_).Add("logs", logs_).Add("problems", problems_).text;
  }

 private:
  void Try(void (Inspection::*step)()) {
    try {
      (this->*step)();
    } catch (const std::exception& error) {
      problems_.push_back(Shortened(StrCat("Not shown: ", error.what()), kLongestLog));
    }
  }

  void AddGraph(const char* key, Graph graph) {
    // With one node there is no inner edge, and loading ONNX's schemas takes longer than the rest.
    try {
      Host host;
      if (graph.nodes.size() > 1) InferTypes(graph, host);
    } catch (const Error& error) {
      problems_.push_back(
          Shortened(StrCat("Some edges have no type: ", error.what()), kLongestLog));
    }
    json_.Add(key, GraphJson(graph));
  }

  // A run that passes should not wait for the types of a large model.
  void ReadModelOfCase() {
    const CaseSource source{.model_path = path_};
    json_.Add("graph", GraphJson(path_.ends_with(".onnx") ? ReadOutline(path_)
                                                          : CaseFiles(source).ReadModel().graph()));
  }

  void ReadKnownFinding() {
    const fs::path path = path_;
    const std::string model =
        ReadKnownFindings({path.parent_path()}).at(std::stoul(path.filename())).model;
    if (!model.empty()) AddGraph("graph", Model::FromText(model).graph());
  }

  void ReadFinding() {
    const std::string model = StrCat(path_, "/", kReducedFolder, "/model.onnx");
    if (IsPlainFile(model)) AddGraph("graph", ReadOutline(model));
    if (const std::string script = Join(path_, kReproFile); IsPlainFile(script))
      json_.Add("script", Shortened(ReadBounded(script), kLongestLog));
    VisitJson(ReadBounded(Join(path_, kTriageFile)), [&](JsonPath keys, const JsonValue& value) {
      const auto* text = std::get_if<std::string_view>(&value);
      if (text != nullptr && !text->empty() && keys.size() == 1 && keys[0] == "after_passes")
        AddGraph("after", Model::FromText(*text).graph());
    });
  }

  void ReadLogs() {
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
      if (entry.path().extension() == ".txt" && IsPlainFile(entry.path()) && entry.file_size() > 0)
        names.insert(entry.path().filename());
    }
    for (const std::string& name : names) {
      if (name == "message.txt" || name == "command.txt" || logs_.size() == kMostLogs) continue;
      const std::string path = path_ + "/" + name;
      const uintmax_t size = fs::file_size(path);
      std::string text(std::min<uintmax_t>(size, kLongestLog), '\0');
      std::ifstream file(path);
      if (!file.seekg(size - text.size()).read(text.data(), std::ssize(text)))
        throw Unavailable("cannot read ", path);
      if (size > text.size())
        text = StrCat("(the last ", text.size(), " of ", size, " bytes)\n", text);
      logs_.push_back(JsonObject().Add("name", name).Add("text", text));
    }
  }

  void ReadGraph() {
    const std::string path = path_ + "/model.onnx";
    if (!IsPlainFile(path)) return;
    graph_ = ReadOutline(path);
    AddGraph("graph", graph_);
  }

  // Only the verdict knows the bounds, so only the outputs that it names are shown.
  void ReadOutputs() {
    const std::string verdict_path = Join(path_, "message.txt");
    if (!IsPlainFile(verdict_path)) return;
    const std::string verdict = ReadBounded(verdict_path);
    std::map<uint32_t, std::string> sets;
    for (const FolderEntry& entry : EntriesIn(path_)) {
      if (const auto number = NumberIn(entry.name, kDataSetPrefix, "")) sets[*number] = entry.name;
    }
    for (const auto& [number, set] : sets) {
      if (sets.size() > 1 && verdict.find(set + ": ") == std::string::npos) continue;
      for (size_t k = 0; k < graph_.outputs.size(); ++k) {
        const std::string& name = graph_.outputs[k];
        const auto path = [&](const char* role) {
          return StrCat(path_, "/", set, "/", role, "_", k, ".pb");
        };
        const std::string judge = path(IsPlainFile(path("output")) ? "output" : "oracle");
        if (Printable(verdict).find(Printable(StrCat("output '", name, "': "))) ==
                std::string::npos ||
            !IsPlainFile(judge) || !IsPlainFile(path("actual")))
          continue;
        const Type type = graph_.TypeOf(name);
        Compare(name + (sets.size() > 1 ? StrCat(" of data set ", number) : ""),
                ParseValue(ReadBounded(judge), type), ParseValue(ReadBounded(path("actual")), type),
                verdict);
      }
    }
  }

  void Compare(const std::string& name, const Value& expected, const Value& actual,
               const std::string& verdict) {
    const auto add = [&](const std::string& title, const Tensor& wanted, const Tensor& got) {
      if (outputs_.size() == kMostOutputs) return;
      if (std::optional<JsonObject> json = ErrorHistograms(wanted, got))
        outputs_.push_back(json->Add("output", title));
    };
    if (expected.is_tensor() && actual.is_tensor()) add(name, expected.tensor(), actual.tensor());
    if (!expected.is_sequence() || !actual.is_sequence()) return;
    for (size_t i = 0; i < std::min(expected.sequence().size(), actual.sequence().size()); ++i) {
      if (verdict.find(StrCat(": item ", i, ": ")) != std::string::npos)
        add(StrCat(name, "[", i, "]"), expected.sequence()[i], actual.sequence()[i]);
    }
  }

  std::string path_;
  Graph graph_;
  JsonObject json_;
  std::vector<JsonObject> outputs_;
  std::vector<JsonObject> logs_;
  std::vector<std::string> problems_;
};

}  // namespace

std::string Inspect(const std::string& path) { return Inspection(path).Json(); }

int InspectMain(std::span<const std::string> paths) {
  // Like a worker, it must not outlive a runner that is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const std::string& path : paths) {
    if (!WriteAll(STDOUT_FILENO, Inspect(path) + "\n")) return 1;
  }
  // The run is waiting, and freeing ONNX's schemas takes a while.
  _exit(0);
}

}  // namespace assay
