// A line of results.jsonl. Each is written once and read for the reports, so neither direction
// builds a tree.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/results/formats/formats.h"
#include "assay/results/formats/json_scanner.h"

namespace assay {
namespace {

// Thirty years. Within it a double holds each microsecond, and no sum of times overflows.
double PlausibleSeconds(double seconds) { return seconds > 0 ? std::min(seconds, 1e9) : 0; }

// JSON has no NaN or infinity, and a rule's limit is a multiple of it.
double PlausibleError(double error) { return error > 0 ? std::min(error, 1e300) : 0; }

template <typename T>
using OutputField = std::pair<std::string_view, T OutputDeviation::*>;

constexpr OutputField<bool> kOutputFlags[] = {{"wrong_shape", &OutputDeviation::wrong_shape},
                                              {"constant", &OutputDeviation::constant}};
constexpr OutputField<int64_t> kOutputCounts[] = {
    {"elements", &OutputDeviation::elements},
    {"wrong_elements", &OutputDeviation::wrong_elements},
    {"non_finite", &OutputDeviation::non_finite}};
constexpr OutputField<double> kOutputErrors[] = {
    {"error", &OutputDeviation::error},
    {"mean_error", &OutputDeviation::mean_error},
    {"zeros_error", &OutputDeviation::zeros_error},
    {"shuffled_error", &OutputDeviation::shuffled_error}};

class LineWriter {
 public:
  LineWriter& Raw(std::string_view json) {
    line += json;
    return *this;
  }

  LineWriter& Text(std::string_view text) {
    line += '"';
    const std::string printable = Printable(text);
    if (std::strpbrk(printable.c_str(), "\"\\\n\t") == nullptr) return Raw(printable).Raw("\"");
    for (const char c : printable) {
      if (c == '"' || c == '\\' || c == '\n' || c == '\t') line += '\\';
      line += c == '\n' ? 'n' : c == '\t' ? 't' : c;
    }
    return Raw("\"");
  }

  LineWriter& Key(std::string_view key) { return Raw(",").Text(key).Raw(":"); }

  void Seconds(std::string_view key, double seconds) {
    Key(key).Raw(ToString(std::round(PlausibleSeconds(seconds) * 1e6) / 1e6));
  }

  void List(std::string_view key, const std::vector<std::string>& texts) {
    Key(key).Raw("[");
    for (size_t i = 0; i < texts.size(); ++i) Raw(i > 0 ? "," : "").Text(texts[i]);
    Raw("]");
  }

  void TextIfAny(std::string_view key, const std::string& text) {
    if (!text.empty()) Key(key).Text(text);
  }

  void WriteDeviation(const Deviation& deviation) {
    Key("deviation").Raw("[");
    for (const OutputDeviation& output : deviation.outputs) {
      Raw(line.back() == '[' ? "" : ",").Raw(R"({"output":)").Text(output.name);
      for (const auto& [key, flag] : kOutputFlags) Key(key).Raw(output.*flag ? "true" : "false");
      for (const auto& [key, count] : kOutputCounts) Key(key).Raw(StrCat(output.*count));
      for (const auto& [key, error] : kOutputErrors)
        Key(key).Raw(ToString(PlausibleError(output.*error)));
      Raw("}");
    }
    Raw("]");
  }

  std::string line;
};

class LineReader {
 public:
  explicit LineReader(std::string_view line) : json_(line) {}

  Result Read() {
    if (json_.Enter('{')) {
      for (std::string key; json_.Next(&key);) Tick(key, ReadField(key));
    }
    json_.Finish();
    for (const std::string_view name : missing_) {
      if (!name.empty()) throw InvalidInput("it lacks a valid '", name, "'");
    }
    return std::move(result_);
  }

 private:
  // Returns whether it had the right type.
  bool ReadField(std::string_view key) {
    using Text = std::pair<std::string_view, std::string Result::*>;
    static constexpr Text kTexts[] = {{"case", &Result::case_name},
                                      {"message", &Result::message},
                                      {"device", &Result::device},
                                      {"reason", &Result::reason},
                                      {"faked_inputs", &Result::faked_inputs},
                                      {"contents", &Result::contents},
                                      {"build", &Result::build},
                                      {"judged_by", &Result::judged_by},
                                      {"folder", &Result::folder},
                                      {"rerun", &Result::rerun}};
    for (const auto& [name, member] : kTexts) {
      if (key == name) return json_.Read(result_.*member);
    }
    if (key == "cell") return json_.Read(result_.cell.name);
    if (key == "seconds") return ReadSeconds(result_.seconds);
    if (key == "compile_seconds") return ReadSeconds(result_.compile_seconds);
    if (key == "run_seconds") return ReadSeconds(result_.run_seconds);
    if (key == "simulated") return json_.Read(result_.simulated);
    if (key == "open_by_nature") return json_.Read(result_.open_by_nature);
    if (key == "deviation") return ReadDeviation(result_.deviation);
    if (key == "opset") return ReadWhole(result_.facts.opset);
    if (key == "attempts") return ReadWhole(result_.attempts);
    if (key == "status" || key == "observed") {
      std::string text;
      if (!json_.Read(text)) return false;
      (key == "status" ? result_.status : result_.observed.emplace()) = ParseStatus(text);
      return true;
    }
    if (key == "operators") return ReadList(result_.facts.operators);
    if (key == "dtypes") return ReadList(result_.facts.dtypes);
    if (key == "absent_dims") return ReadList(result_.absent_dims);
    if (key == "after") return ReadList(result_.after);
    if (key == "axes") return ReadAxes(result_.cell.mode);
    json_.Skip();
    return false;
  }

  bool ReadSeconds(double& seconds) {
    if (!json_.Read(seconds)) return false;
    seconds = PlausibleSeconds(seconds);
    return true;
  }

  bool ReadWhole(int& whole) {
    double number = 0;
    if (!json_.Read(number)) return false;
    whole = static_cast<int>(std::clamp(number, -1e9, 1e9));
    return true;
  }

  void ReadOutputField(std::string_view key, OutputDeviation& output) {
    if (key == "output") {
      json_.Read(output.name);
      return;
    }
    for (const auto& [name, flag] : kOutputFlags) {
      if (key != name) continue;
      json_.Read(output.*flag);
      return;
    }
    double number = 0;
    if (!json_.Read(number)) return;
    for (const auto& [name, count] : kOutputCounts) {
      if (key == name) output.*count = static_cast<int64_t>(std::clamp(number, 0.0, 1e15));
    }
    for (const auto& [name, error] : kOutputErrors) {
      if (key == name) output.*error = PlausibleError(number);
    }
  }

  bool ReadDeviation(Deviation& deviation) {
    if (!json_.Enter('[')) return false;
    deviation = {.measured = true};
    while (json_.Next()) {
      if (!json_.Enter('{')) continue;
      OutputDeviation& output = deviation.outputs.emplace_back();
      for (std::string key; json_.Next(&key);) ReadOutputField(key, output);
    }
    return true;
  }

  bool ReadList(std::vector<std::string>& texts) {
    if (!json_.Enter('[')) return false;
    for (std::string text; json_.Next();) {
      if (json_.Read(text)) texts.push_back(text);
    }
    return true;
  }

  bool ReadAxes(Mode& mode) {
    if (!json_.Enter('{')) return false;
    for (std::string key, text; json_.Next(&key);) {
      if (key == "backend") {
        Tick(key, json_.Read(mode.backend.name));
      } else if (key == "opt") {
        Tick(key, ReadWhole(mode.level));
      } else if (json_.Read(text)) {
        mode.axes.push_back({key, text});
      }
    }
    return true;
  }

  void Tick(std::string_view key, bool valid) {
    if (valid) std::ranges::replace(missing_, key, std::string_view());
  }

  JsonScanner json_;
  Result result_;
  std::string_view missing_[9] = {"cell",    "case",    "backend",         "opt",        "status",
                                  "message", "seconds", "compile_seconds", "run_seconds"};
};

}  // namespace

std::string ResultToJson(const Result& result) {
  const Mode& mode = result.cell.mode;
  LineWriter out;
  out.Raw(R"({"cell":)").Text(result.cell.name).Key("case").Text(result.case_name);
  out.Key("axes").Raw(R"({"backend":)").Text(mode.backend.name).Key("opt").Raw(StrCat(mode.level));
  for (const AxisValue& axis : mode.axes) out.Key(axis.axis).Text(axis.value);
  out.Raw("}").Key("status").Text(ToString(result.status));
  out.Seconds("seconds", result.seconds);
  out.Seconds("compile_seconds", result.compile_seconds);
  out.Seconds("run_seconds", result.run_seconds);
  out.Key("message").Text(result.message);
  if (result.facts != CaseFacts()) {
    out.List("operators", result.facts.operators);
    out.List("dtypes", result.facts.dtypes);
    out.Key("opset").Raw(StrCat(result.facts.opset));
  }
  out.TextIfAny("device", result.device);
  if (result.simulated) out.Key("simulated").Raw("true");
  if (result.attempts != 1) out.Key("attempts").Raw(StrCat(result.attempts));
  if (result.observed) out.Key("observed").Text(ToString(*result.observed));
  out.TextIfAny("reason", result.reason);
  out.TextIfAny("judged_by", result.judged_by);
  if (result.open_by_nature) out.Key("open_by_nature").Raw("true");
  if (result.deviation.measured) out.WriteDeviation(result.deviation);
  out.TextIfAny("faked_inputs", result.faked_inputs);
  if (!result.absent_dims.empty()) out.List("absent_dims", result.absent_dims);
  if (!result.after.empty()) out.List("after", result.after);
  out.TextIfAny("contents", result.contents);
  out.TextIfAny("build", result.build);
  out.TextIfAny("folder", result.folder);
  out.TextIfAny("rerun", result.rerun);
  return std::move(out.Raw("}").line);
}

Result ResultFromJson(std::string_view line) {
  try {
    return LineReader(line).Read();
  } catch (const Error& error) {
    throw error.In("not a result");
  }
}

}  // namespace assay
