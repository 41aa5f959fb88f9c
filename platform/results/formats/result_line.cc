// Converts a line of results.jsonl. Each is written once and read back for the reports, so neither
// direction builds a tree.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/json.h"
#include "assay/cases/user_files.h"
#include "assay/results/accuracy/figures.h"
#include "assay/results/formats/formats.h"

namespace assay {
namespace {

// Calls visit(key, field, is_written) for each field of a line, in the order of the line.
template <typename SomeResult, typename Visit>
void ForEachField(SomeResult& result, const Visit& visit) {
  const auto if_set = [&]<typename T>(std::string_view key, T& field) {
    if constexpr (std::ranges::range<T>) {
      visit(key, field, !field.empty());
    } else {
      visit(key, field, static_cast<bool>(field));
    }
  };
  const CaseFacts& facts = result.facts;
  const bool has_facts = !facts.operators.empty() || !facts.dtypes.empty() || facts.opset != 0;
  visit("cell", result.cell.name, true);
  visit("case", result.case_name, true);
  visit("axes", result.cell.mode, true);
  visit("status", result.status, true);
  visit("seconds", result.seconds, true);
  visit("compile_seconds", result.compile_seconds, true);
  visit("run_seconds", result.run_seconds, true);
  visit("message", result.message, true);
  visit("operators", result.facts.operators, has_facts);
  visit("dtypes", result.facts.dtypes, has_facts);
  visit("opset", result.facts.opset, has_facts);
  if_set("device", result.device);
  if_set("simulated", result.simulated);
  visit("attempts", result.attempts, result.attempts != 1);
  if_set("observed", result.observed);
  if_set("reason", result.reason);
  if_set("judged_by", result.judged_by);
  if_set("open_by_nature", result.open_by_nature);
  visit("deviation", result.deviation, result.deviation.measured);
  if_set("wrong_value", result.wrong_value);
  visit("timing", result.timing, result.timing.repeats > 0);
  if_set("accuracy", result.accuracy);
  if_set("faked_inputs", result.faked_inputs);
  if_set("absent_dims", result.absent_dims);
  if_set("after", result.after);
  if_set("contents", result.contents);
  if_set("build", result.build);
  if_set("program", result.program);
  if_set("source_line", result.source_line);
  if_set("properties", result.properties);
  if_set("saved_options", result.saved_options);
  if_set("folder", result.folder);
  if_set("rerun", result.rerun);
}

template <typename SomeOutput, typename Visit>
void ForEachOutputField(SomeOutput& output, const Visit& visit) {
  visit("output", output.name);
  visit("wrong_shape", output.wrong_shape);
  visit("constant", output.constant);
  visit("elements", output.elements);
  visit("wrong_elements", output.wrong_elements);
  visit("non_finite", output.non_finite);
  visit("error", output.error);
  visit("mean_error", output.mean_error);
  visit("zeros_error", output.zeros_error);
  visit("shuffled_error", output.shuffled_error);
}

template <typename SomeTiming, typename Visit>
void ForEachTimingField(SomeTiming& timing, const Visit& visit) {
  visit("repeats", timing.repeats);
  visit("fastest_seconds", timing.fastest_seconds);
  visit("median_seconds", timing.median_seconds);
  visit("slowest_seconds", timing.slowest_seconds);
}

// JSON has no NaN or infinity, and a rule's limit must hold a multiple of an error.
double Bounded(double number) { return number > 0 ? std::min(number, 1e300) : 0; }

// Each of these returns what a line holds for a field.
template <typename T>
const T& Stored(const T& field) {
  return field;  // NOLINT(bugprone-return-const-ref-from-parameter): it is a member of a result.
}
double Stored(double seconds) { return StoredSeconds(seconds); }
std::string Stored(Status status) { return ToString(status); }
std::string Stored(std::optional<Status> status) { return ToString(status.value()); }
JsonObject Stored(const Mode& mode) { return AxesToJson(mode); }

JsonArray Stored(const Deviation& deviation) {
  JsonArray outputs;
  for (const OutputDeviation& output : deviation.outputs) {
    JsonObject object;
    ForEachOutputField(output, [&]<typename T>(std::string_view key, const T& field) {
      if constexpr (std::is_same_v<T, double>) {
        object.Add(key, Bounded(field));
      } else {
        object.Add(key, field);
      }
    });
    outputs.Add(object);
  }
  return outputs;
}

JsonObject Stored(const Timing& timing) {
  JsonObject object;
  ForEachTimingField(
      timing, [&](std::string_view key, const auto& field) { object.Add(key, Stored(field)); });
  return object;
}

// These stand for infinities, which JSON lacks.
constexpr double kInfiniteError = 1e300;
constexpr double kInfiniteDecibels = 9999;

// Three digits keep a line short. NaN counts as infinite.
JsonText StoredError(double error) {
  if (error <= 0) return {"0"};
  char text[32];
  const double finite = error < kInfiniteError ? error : kInfiniteError;
  return {{text, std::to_chars(text, std::end(text), finite, std::chars_format::general, 3).ptr}};
}

// NaN counts as the lowest number. Adding zero turns -0, which would read back as 0, into 0.
double Rounded(double number, double limit, double steps) {
  return std::round((number > -limit ? std::min(number, limit) : -limit) * steps) / steps + 0.0;
}

JsonArray Stored(const std::vector<Accuracy>& rows) {
  JsonArray array;
  for (const Accuracy& row : rows) {
    JsonObject object;
    object.Add(row.is_layer ? "layer" : "output", row.value);
    if (!row.op.empty()) object.Add("op", row.op);
    object.Add("error", StoredError(row.worst_error)).Add("cosine", Rounded(row.cosine, 1, 1e9));
    if (row.signal_to_noise != INFINITY)
      object.Add("snr", Rounded(row.signal_to_noise, kInfiniteDecibels, 10));
    if (row.bound >= 0) object.Add("bound", StoredError(row.bound));
    array.Add(object);
  }
  return array;
}

// Each of these stores a value that lies at `path` below the field, unless its type is wrong. It
// returns true if the value fills a field of its own, as an item of a list does not.
template <typename T>
bool Take(JsonPath path, const JsonValue& value, T& field) {
  using InJson =
      std::conditional_t<std::is_same_v<T, bool>, bool,
                         std::conditional_t<std::is_arithmetic_v<T>, double, std::string_view>>;
  const InJson* found = std::get_if<InJson>(&value);
  if (found == nullptr || !path.empty()) return false;
  if constexpr (std::is_same_v<T, int>) {
    field = static_cast<int>(std::clamp(*found, -1e9, 1e9));
  } else if constexpr (std::is_same_v<T, int64_t>) {
    field = static_cast<int64_t>(std::clamp(*found, 0.0, 1e15));
  } else if constexpr (std::is_same_v<T, double>) {
    field = Bounded(*found);
  } else if constexpr (std::is_assignable_v<T&, Status>) {
    field = ParseStatus(*found);
  } else {
    field = *found;
  }
  return true;
}

bool Take(JsonPath path, const JsonValue& value, std::vector<std::string>& texts) {
  const auto* text = std::get_if<std::string_view>(&value);
  if (text != nullptr && path.size() == 1) texts.emplace_back(*text);
  return false;
}

bool Take(JsonPath path, const JsonValue& value, Mode& mode) {
  if (path.size() != 1) return false;
  if (path[0] == "backend") return Take({}, value, mode.backend.name);
  if (path[0] == "opt") return Take({}, value, mode.level);
  if (std::string text; Take({}, value, text)) mode.axes.push_back({path[0], text});
  return false;
}

bool Take(JsonPath path, const JsonValue& value, Deviation& deviation) {
  if (path.empty()) deviation = {.measured = value == JsonValue(JsonStart::kArray)};
  if (path.size() == 1 && value == JsonValue(JsonStart::kObject)) deviation.outputs.emplace_back();
  if (path.size() != 2 || deviation.outputs.empty()) return false;
  ForEachOutputField(deviation.outputs.back(), [&](std::string_view key, auto& field) {
    if (key == path[1]) Take({}, value, field);
  });
  return false;
}

bool Take(JsonPath path, const JsonValue& value, Timing& timing) {
  ForEachTimingField(timing, [&](std::string_view key, auto& field) {
    if (path.size() == 1 && key == path[0]) Take({}, value, field);
  });
  return false;
}

bool Take(JsonPath path, const JsonValue& value, std::vector<Accuracy>& rows) {
  if (path.size() == 1 && value == JsonValue(JsonStart::kObject))
    rows.push_back({.signal_to_noise = INFINITY});
  if (path.size() != 2 || rows.empty()) return false;
  Accuracy& row = rows.back();
  const std::string& key = path[1];
  if (const double* number = std::get_if<double>(&value)) {
    const double error = *number < kInfiniteError ? Bounded(*number) : INFINITY;
    if (key == "error") row.worst_error = error;
    if (key == "bound") row.bound = error;
    if (key == "cosine") row.cosine = std::clamp(*number, -1.0, 1.0);
    if (key == "snr") {
      row.signal_to_noise =
          *number > -kInfiniteDecibels ? std::min(*number, kInfiniteDecibels) : -INFINITY;
    }
  } else if (key == "op") {
    Take({}, value, row.op);
  } else if ((key == "layer" || key == "output") && Take({}, value, row.value)) {
    row.is_layer = key == "layer";
  }
  return false;
}

}  // namespace

double StoredSeconds(double seconds) {
  // Within thirty years a double holds each microsecond, and no sum of times overflows.
  return std::round(std::min(Bounded(seconds), 1e9) * 1e6) / 1e6;
}

JsonObject AxesToJson(const Mode& mode) {
  JsonObject axes;
  axes.Add("backend", mode.backend.name).Add("opt", mode.level);
  for (const AxisValue& axis : mode.axes) axes.Add(axis.axis, axis.value);
  return axes;
}

std::string ResultToJson(const Result& result) {
  JsonObject line;
  ForEachField(result, [&]<typename T>(std::string_view key, const T& field, bool is_written) {
    if (!is_written) return;
    if constexpr (std::is_same_v<T, std::vector<Accuracy>>) {
      line.Add(key, Stored(RowsToStore(result)));
    } else {
      line.Add(key, Stored(field));
    }
  });
  return std::move(line.text);
}

Result ResultFromJson(std::string_view line) {
  Result result;
  std::string_view missing[] = {"cell",    "case",    "backend",         "opt",        "status",
                                "message", "seconds", "compile_seconds", "run_seconds"};
  // Inlining turns the search for a key into comparisons with constants.
  const auto take = [&](JsonPath path, const JsonValue& value) __attribute__((flatten)) {
    if (path.empty()) return;
    bool is_taken = false;
    ForEachField(result, [&](std::string_view key, auto& field, bool /*is_written*/) {
      if (key == path[0]) is_taken = Take(path.subspan(1), value, field);
    });
    if (is_taken) std::ranges::replace(missing, std::string_view(path.back()), std::string_view());
  };
  InContext("not a result", [&] {
    VisitJson(line, take);
    for (const std::string_view key : missing) {
      if (!key.empty()) throw InvalidInput("it lacks a valid '", key, "'");
    }
  });
  Timing& timing = result.timing;
  for (double* seconds : {&result.seconds, &result.compile_seconds, &result.run_seconds,
                          &timing.fastest_seconds, &timing.median_seconds, &timing.slowest_seconds})
    *seconds = StoredSeconds(*seconds);
  return result;
}

}  // namespace assay
