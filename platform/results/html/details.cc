#include "assay/results/html/details.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/json.h"
#include "assay/base/stopwatch.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

constexpr size_t kMostDetails = 300;
constexpr size_t kMostDetailBytes = 16 << 20;
constexpr size_t kMostModels = 50;
constexpr std::string_view kFailurePrefix = "detail-";

}  // namespace

bool HasLayersToPlot(const Result& result) {
  constexpr int kManyLayers = 10;
  return std::ranges::count(result.accuracy, true, &Accuracy::is_layer) >=
         (result.wrong_value.empty() ? kManyLayers : 2);
}

std::string IdOfModel(const std::string& case_name) {
  return StrCat("model-", CellHash(case_name));
}

// The process prints a line for each path.
struct Details::Inspector {
  explicit Inspector(const std::vector<std::string>& arguments)
      : process({arguments,
                 {{STDOUT_FILENO, output.descriptor()}, {STDERR_FILENO, noise.descriptor()}}}) {}

  const Capture output;
  const Capture noise;
  Subprocess process;
};

Details::Details(std::string folder) : folder_(std::move(folder)) {}
Details::~Details() = default;

void Details::Consider(const Result& result, bool fails) {
  constexpr size_t kKinds = 1 << 14;
  const int64_t index = results_++;
  if (!IsFailureFolder(result.folder)) {
    if (models_.size() < kMostModels && HasLayersToPlot(result)) models_[result.case_name];
    return;
  }
  const std::string kind =
      StrCat(result.status, GeneralCause(result.reason.empty() ? CauseOf(result) : result.reason),
             result.facts.operators);
  turns_.resize(kKinds);
  chosen_[{fails ? 0 : 1, turns_[std::hash<std::string>()(kind) % kKinds]++, index}] =
      result.folder;
  if (chosen_.size() > kMostDetails) chosen_.erase(std::prev(chosen_.end()));
  ++saved_;
}

void Details::SetSources(std::string program, const ModelPaths& models) {
  program_ = std::move(program);
  for (auto& [name, path] : models_) path = models ? models(name) : "";
}

void Details::Start(const std::vector<Item>& findings) {
  limits_.clear();
  unread_.assign(findings.begin(), findings.end());
  for (const auto& [key, folder] : chosen_)
    unread_.push_back({StrCat(kFailurePrefix, key[2]), folder_ + "/" + folder});
  for (const auto& [name, path] : models_) {
    if (!path.empty()) unread_.push_back({IdOfModel(name), path});
  }
  StartInspector();
}

void Details::StartInspector() {
  if (program_.empty() || unread_.empty()) return;
  std::vector<std::string> arguments = {program_, kInspectArgument};
  for (const Item& item : unread_) arguments.push_back(item.path);
  try {
    inspector_ = std::make_unique<Inspector>(arguments);
  } catch (const Error& error) {
    limits_.push_back(StrCat("The saved failures could not be read: ", error.what()));
  }
}

std::vector<std::string> Details::Finish(
    double patience_seconds,
    const std::function<void(const std::string&, const std::string&)>& write) {
  const Stopwatch stopwatch;
  size_t bytes = 0;
  int64_t written = 0;
  const auto has_room = [&] {
    return stopwatch.seconds() < patience_seconds && bytes < kMostDetailBytes;
  };
  const auto write_next = [&](const std::string& json) {
    write(unread_.front().id, json);
    bytes += json.size();
    written += unread_.front().id.starts_with(kFailurePrefix);
    unread_.pop_front();
  };
  while (const std::unique_ptr<Inspector> inspector = std::move(inspector_)) {
    const Capture& output = inspector->output;
    std::optional<ExitStatus> end;
    while (!end && has_room() && output.size() < kMostDetailBytes)
      end = inspector->process.Wait(std::chrono::milliseconds(20));
    const std::vector<std::string> lines = Split(output.Read(output.size()), '\n');
    for (size_t i = 0; i + 1 < lines.size() && !unread_.empty(); ++i) write_next(lines[i]);
    if (!end || unread_.empty()) break;
    // The process died, so the next one starts after the folder that killed it.
    const std::string problem = StrCat("The process that read its folder ", *end, ".");
    write_next(JsonObject().Add("problems", JsonArray().Add(problem)).text);
    if (has_room()) StartInspector();
  }
  if (written < saved_) {
    limits_.push_back(StrCat("To stay small, this report has the graph, histograms and log of ",
                             written, " of ", Counted(saved_, "saved failure"),
                             ", chosen across the causes. The others are in failures/."));
  }
  return limits_;
}

}  // namespace assay
