#include "assay/results/html/inspect.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/cases/case_layout.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/model.h"
#include "assay/onnx/value_io.h"
#include "assay/picture/svg.h"
#include "assay/results/cause/cause.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr int kMostBoxes = 400;
constexpr size_t kWorstShown = 8;
constexpr size_t kMostDifferences = 3;
constexpr size_t kMostLogs = 4;
constexpr size_t kLongestLog = 12'000;
constexpr size_t kLongestElement = 80;
constexpr uintmax_t kLargestFile = uintmax_t{1} << 30;
// Errors are ranked relative to the expected size plus this, as ONNX's default tolerance does.
constexpr double kSmallSize = 1e-4;

std::string Roughly(double number) {
  char digits[32];
  std::snprintf(digits, sizeof(digits), "%.3g", number);
  return digits;
}

class Histogram {
 public:
  void Add(double error) {
    if (!std::isfinite(error)) {
      ++infinite_;
    } else if (error > 0) {
      ++decades_[static_cast<int>(std::floor(std::log10(error)))];
    }
  }

  JsonObject ToJson(int64_t equal) const {
    JsonArray decades;
    for (const auto& [power, count] : decades_) decades.Add(JsonArray().Add(power).Add(count));
    return JsonObject().Add("equal", equal).Add("decades", decades).Add("infinite", infinite_);
  }

 private:
  std::map<int, int64_t> decades_;
  int64_t infinite_ = 0;
};

struct Gap {
  int64_t index;
  double error;
  // This is the size of the expected element.
  double size;

  double relative() const { return std::isfinite(error) && size > 0 ? error / size : INFINITY; }
  // The result is never NaN, although the size of a complex number can be.
  double severity() const {
    return std::isfinite(error + size) ? error / (size + kSmallSize) : INFINITY;
  }
};

double FloatDistance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? INFINITY : std::fabs(a - b);
}

template <typename Part>
Gap ComplexGap(const Tensor& expected, const Tensor& actual, int64_t i) {
  const Part* want = static_cast<const Part*>(expected.data()) + 2 * i;
  const Part* got = static_cast<const Part*>(actual.data()) + 2 * i;
  return {i, std::hypot(FloatDistance(want[0], got[0]), FloatDistance(want[1], got[1])),
          std::hypot(want[0], want[1])};
}

Gap GapAt(const Tensor& expected, const Tensor& actual, int64_t i) {
  const DType dtype = expected.dtype();
  if (dtype == DType::kComplex64) return ComplexGap<float>(expected, actual, i);
  if (dtype == DType::kComplex128) return ComplexGap<double>(expected, actual, i);
  if (dtype == DType::kString)
    return {i, expected.elements<std::string>()[i] == actual.elements<std::string>()[i] ? 0. : 1.,
            1};
  const double want = expected.GetDouble(i);
  if (IsFloat(dtype)) return {i, FloatDistance(want, actual.GetDouble(i)), std::fabs(want)};
  // As doubles, two large integers could look the same.
  const uint64_t a = expected.GetInt(i);
  const uint64_t b = actual.GetInt(i);
  const bool less = dtype == DType::kUint64 ? a < b : expected.GetInt(i) < actual.GetInt(i);
  return {i, static_cast<double>(less ? b - a : a - b), std::fabs(want)};
}

JsonArray WorstRow(const Gap& gap, const Tensor& expected, const Tensor& actual) {
  Dims coordinates = expected.dims();
  int64_t rest = gap.index;
  for (size_t axis = coordinates.size(); axis-- > 0; rest /= expected.dims()[axis])
    coordinates[axis] = rest % expected.dims()[axis];
  JsonArray row;
  row.Add(StrCat(coordinates));
  for (const Tensor* tensor : {&expected, &actual})
    row.Add(Shortened(ElementToString(*tensor, gap.index), kLongestElement));
  if (expected.dtype() != DType::kString) row.Add(Roughly(gap.error)).Add(Roughly(gap.relative()));
  return row;
}

class Inspection {
 public:
  explicit Inspection(std::string folder) : folder_(std::move(folder)) {}

  std::string Json() {
    for (const auto step :
         {&Inspection::ReadLogs, &Inspection::ReadGraph, &Inspection::ReadOutputs}) {
      try {
        (this->*step)();
      } catch (const std::exception& error) {
        problems_.push_back(Shortened(StrCat("Not shown: ", error.what()), kLongestLog));
      }
    }
    JsonArray differences;
    for (const auto& [severity, json] : differences_) differences.Add(json);
    return json_.Add("differences", differences).Add("logs", logs_).Add("problems", problems_).text;
  }

 private:
  // A report is passed around, so a link must not bring another file into it.
  static bool IsPlainFile(const std::string& path) {
    return fs::is_regular_file(fs::symlink_status(path));
  }

  static std::string ReadBounded(const std::string& path) {
    if (fs::file_size(path) > kLargestFile) throw Unsupported(path, " is too large");
    return ReadFile(path);
  }

  void ReadLogs() {
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (entry.path().extension() == ".txt" && IsPlainFile(entry.path()) && entry.file_size() > 0)
        names.insert(entry.path().filename());
    }
    for (const std::string& name : names) {
      if (name == "message.txt" || name == "command.txt" || logs_.size() == kMostLogs) continue;
      const std::string path = folder_ + "/" + name;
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
    const std::string path = folder_ + "/model.onnx";
    if (!IsPlainFile(path)) return;
    graph_ = Model::FromBytes(ReadBounded(path)).graph();
    // With one node there is no inner edge, and loading ONNX's schemas takes longer than the rest.
    try {
      Host host;
      if (graph_.nodes.size() > 1) InferTypes(graph_, host);
    } catch (const Error& error) {
      problems_.push_back(
          Shortened(StrCat("Some edges have no type: ", error.what()), kLongestLog));
    }
    json_.Add("picture", GraphToSvg(graph_, kMostBoxes));
  }

  void ReadOutputs() {
    if (graph_.outputs.empty()) return;
    std::map<uint32_t, std::string> sets;
    for (const FolderEntry& entry : EntriesIn(folder_)) {
      if (const auto number = NumberIn(entry.name, kDataSetPrefix, ""))
        sets[*number] = Join(folder_, entry.name);
    }
    for (const auto& set : sets) {
      for (size_t k = 0; k < graph_.outputs.size(); ++k) {
        const auto path = [&](const char* role) {
          return StrCat(set.second, "/", role, "_", k, ".pb");
        };
        const bool stored = IsPlainFile(path("output"));
        const std::string judge = path(stored ? "output" : "oracle");
        if (!IsPlainFile(judge) || !IsPlainFile(path("actual"))) continue;
        const Type type = graph_.TypeOf(graph_.outputs[k]);
        source_ = stored ? "the stored output" : "the oracle's output";
        Compare(graph_.outputs[k] + (sets.size() > 1 ? StrCat(" of data set ", set.first) : ""),
                ParseValue(ReadBounded(judge), type),
                ParseValue(ReadBounded(path("actual")), type));
      }
    }
  }

  // A wrong kind, length, type or shape has no elements to show, and the verdict tells it.
  void Compare(const std::string& name, const Value& expected, const Value& actual) {
    if (expected.is_tensor() && actual.is_tensor())
      CompareTensors(name, expected.tensor(), actual.tensor());
    if (!expected.is_sequence() || !actual.is_sequence()) return;
    for (size_t i = 0; i < std::min(expected.sequence().size(), actual.sequence().size()); ++i)
      CompareTensors(StrCat(name, "[", i, "]"), expected.sequence()[i], actual.sequence()[i]);
  }

  void CompareTensors(const std::string& name, const Tensor& expected, const Tensor& actual) {
    if (Type::Of(expected) != Type::Of(actual)) return;
    Histogram absolute;
    Histogram relative;
    std::vector<Gap> worst;
    int64_t unequal = 0;
    for (int64_t i = 0; i < expected.size(); ++i) {
      const Gap gap = GapAt(expected, actual, i);
      if (gap.error == 0) continue;
      ++unequal;
      absolute.Add(gap.error);
      relative.Add(gap.relative());
      worst.insert(std::ranges::upper_bound(worst, gap.severity(), std::greater(), &Gap::severity),
                   gap);
      if (worst.size() > kWorstShown) worst.pop_back();
    }
    if (worst.empty()) return;
    JsonArray rows;
    for (const Gap& gap : worst) rows.Add(WorstRow(gap, expected, actual));
    const int64_t equal = expected.size() - unequal;
    const std::string summary =
        StrCat(unequal, " of ", Counted(expected.size(), "element"),
               unequal == 1 ? " differs" : " differ", " from ", source_, ", by any amount.");
    JsonObject json;
    json.Add("output", Shortened(name, kLongestElement))
        .Add("type", ToString(Type::Of(expected)))
        .Add("summary", summary)
        .Add("worst", rows);
    if (expected.dtype() != DType::kString)
      json.Add("absolute", absolute.ToJson(equal)).Add("relative", relative.ToJson(equal));
    differences_.emplace(-worst[0].severity(), json);
    if (differences_.size() > kMostDifferences) differences_.erase(std::prev(differences_.end()));
  }

  std::string folder_;
  Graph graph_;
  // This says where the expected values come from.
  const char* source_ = "";
  JsonObject json_;
  // The worst difference comes first.
  std::multimap<double, JsonObject> differences_;
  std::vector<JsonObject> logs_;
  std::vector<std::string> problems_;
};

}  // namespace

std::string InspectFailure(const std::string& folder) { return Inspection(folder).Json(); }

int InspectMain(std::span<const std::string> folders) {
  // Like a worker, it must not outlive a runner that is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const std::string& folder : folders) {
    if (!WriteAll(STDOUT_FILENO, InspectFailure(folder) + "\n")) return 1;
  }
  // The run is waiting, and freeing ONNX's schemas takes a while.
  _exit(0);
}

}  // namespace assay
