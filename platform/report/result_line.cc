// A line of results.jsonl. Each is written once and read for the reports, so neither direction
// builds a tree.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/report/formats.h"

namespace assay {
namespace {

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
    Key(key).Raw(ToString(std::abs(seconds) < 1e12 ? std::round(seconds * 1e6) / 1e6 : 0.0));
  }

  void List(std::string_view key, const std::vector<std::string>& texts) {
    Key(key).Raw("[");
    for (size_t i = 0; i < texts.size(); ++i) Raw(i > 0 ? "," : "").Text(texts[i]);
    Raw("]");
  }

  void TextIfAny(std::string_view key, const std::string& text) {
    if (!text.empty()) Key(key).Text(text);
  }

  std::string line;
};

// Hears of each token from nlohmann's parser, which chooses these names.
class LineReader : public nlohmann::json_sax<nlohmann::ordered_json> {
 public:
  Result Finish() {
    if (!missing_.empty()) throw InvalidInput("it lacks a valid '", missing_.front(), "'");
    return std::move(result_);
  }

  bool key(std::string& name) override {
    (depth_ == 1 ? field_ : member_) = name;
    return true;
  }

  bool string(std::string& text) override {
    if (InAxes()) {
      if (Takes(member_, "backend")) {
        result_.cell.mode.backend.name = text;
      } else if (member_ != "opt") {
        result_.cell.mode.axes.push_back({member_, text});
      }
    }
    if (depth_ == 2 && field_ == "operators") result_.facts.operators.push_back(text);
    if (depth_ == 2 && field_ == "dtypes") result_.facts.dtypes.push_back(text);
    if (depth_ == 2 && field_ == "absent_dims") result_.absent_dims.push_back(text);
    if (Is("status")) result_.status = ParseStatus(text);
    if (Is("observed")) result_.observed = ParseStatus(text);
    for (const auto& [name, place] :
         {std::pair<std::string_view, std::string*>{"cell", &result_.cell.name},
          {"case", &result_.case_name},
          {"message", &result_.message},
          {"device", &result_.device},
          {"reason", &result_.reason},
          {"faked_inputs", &result_.faked_inputs},
          {"contents", &result_.contents},
          {"folder", &result_.folder},
          {"rerun", &result_.rerun}}) {
      if (Is(name)) *place = text;
    }
    return true;
  }

  bool number_float(double number, const std::string& /*text*/) override {
    const int whole = static_cast<int>(std::clamp(number, -1e9, 1e9));
    if (InAxes() && Takes(member_, "opt")) result_.cell.mode.level = whole;
    if (Is("seconds")) result_.seconds = number;
    if (Is("compile_seconds")) result_.compile_seconds = number;
    if (Is("run_seconds")) result_.run_seconds = number;
    if (Is("opset")) result_.facts.opset = whole;
    if (Is("attempts")) result_.attempts = whole;
    return true;
  }
  bool number_integer(int64_t number) override {
    return number_float(static_cast<double>(number), "");
  }
  bool number_unsigned(uint64_t number) override {
    return number_float(static_cast<double>(number), "");
  }

  bool boolean(bool truth) override {
    if (Is("simulated")) result_.simulated = truth;
    return true;
  }

  bool null() override { return true; }
  bool binary(binary_t& /*bytes*/) override { return true; }
  bool start_object(size_t /*size*/) override { return Descend(1); }
  bool end_object() override { return Descend(-1); }
  bool start_array(size_t /*size*/) override { return Descend(1); }
  bool end_array() override { return Descend(-1); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::ordered_json::exception& /*error*/) override {
    throw InvalidInput("bad JSON at byte ", position);
  }

 private:
  bool Descend(int levels) {
    depth_ += levels;
    return true;
  }

  // Ticks off a field that is required.
  bool Takes(std::string_view key, std::string_view name) {
    if (key == name) std::erase(missing_, name);
    return key == name;
  }
  bool Is(std::string_view name) { return depth_ == 1 && Takes(field_, name); }
  bool InAxes() const { return depth_ == 2 && field_ == "axes"; }

  Result result_;
  int depth_ = 0;
  // The latest key of the line's own object, and of any within it.
  std::string field_;
  std::string member_;
  std::vector<std::string_view> missing_ = {"cell",       "case",    "backend", "opt",
                                            "status",     "message", "seconds", "compile_seconds",
                                            "run_seconds"};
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
  out.TextIfAny("faked_inputs", result.faked_inputs);
  if (!result.absent_dims.empty()) out.List("absent_dims", result.absent_dims);
  out.TextIfAny("contents", result.contents);
  out.TextIfAny("folder", result.folder);
  out.TextIfAny("rerun", result.rerun);
  return std::move(out.Raw("}").line);
}

Result ResultFromJson(std::string_view line) {
  try {
    LineReader reader;
    nlohmann::ordered_json::sax_parse(line, &reader);
    return reader.Finish();
  } catch (const Error& error) {
    throw error.In("not a result");
  }
}

}  // namespace assay
