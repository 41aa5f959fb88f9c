// Public: fakers, stubs and checkers, as C++ sees them on either side of the plugin ABI.
#ifndef ASSAY_PLUGIN_COMPONENTS_H_
#define ASSAY_PLUGIN_COMPONENTS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/options.h"
#include "assay/host/host.h"
#include "assay/ir/value.h"
#include "assay/onnx/model.h"
#include "assay/pass/pass.h"
#include "assay/plugin/accuracy.h"

namespace assay {

struct OptionInfo {
  std::string name;
  std::string summary;
};

// How a component is listed. The host refuses an option that is not here.
struct ComponentInfo {
  // For an operator, its Node::qualified_op().
  std::string name;
  std::string summary;
  std::string version;
  std::vector<OptionInfo> options;
};

struct FakeRequest {
  Model model;
  // One for each input of the graph. Those that the case lacks are absent.
  std::vector<std::optional<Value>> inputs;
  // From the run's seed and the case's name. Use no other randomness.
  uint64_t seed = 0;
  // Whether the case says that its weights are only placeholders, as onnx:models does.
  bool placeholder_weights = false;
  // The call's, for logging and custom operators. Null only where no host made the call.
  Host* host = nullptr;
  // 0 at first. It counts up while the inputs so far make an output all NaN or one constant, and
  // the seed changes with it. A faker may answer with other ranges, or ignore it.
  int attempt = 0;
};

// A model, with a value for each of its inputs.
struct FakeCase {
  Model model;
  std::vector<Value> inputs;
};

struct InventRequest {
  // Use no other randomness.
  uint64_t seed = 0;
  // A case to mutate, if there is one.
  std::optional<FakeCase> base;
  // Computes any graph on the oracle, and throws what the oracle does.
  std::function<std::vector<Value>(const Graph&, std::span<const Value> inputs)> evaluate;
  // As in FakeRequest.
  Host* host = nullptr;
};

// It has `inputs`, `invent` or both.
struct Faker {
  // Returns a value for each input that is absent, in order.
  std::function<std::vector<Value>(const FakeRequest&, const Options&)> inputs;
  // Optional, and called first. May return a model to run in the case's place, with the same inputs
  // and outputs. The oracle then judges it, whatever outputs the case stores.
  std::function<std::optional<Model>(const FakeRequest&, const Options&)> model;
  // Makes a whole case, for `assay fuzz`.
  std::function<FakeCase(const InventRequest&, const Options&)> invent;
};

// Text by file name. It is saved with a failure.
using Attachments = std::map<std::string, std::string>;

// Stands between one cell's backend and the host, from before compiling until after running.
class Stub : public Host {
 public:
  explicit Stub(Host& parent) : Host(&parent) {}

  // Called once, at the end, whether or not the backend failed.
  virtual Attachments Finish() = 0;
};

using StubFactory = std::function<std::unique_ptr<Stub>(Host& parent, const Options&)>;

// An element may differ from the expected one by atol + rtol * |expected|, and by `ulps` units in
// its last place on top of that.
struct Tolerance {
  double rtol = 1e-3;
  double atol = 1e-7;
  double ulps = 0;
};

inline Tolerance Ulps(double count) { return {0, 0, count}; }

// One run of a cell, for a checker to judge.
struct Evidence {
  Model model;
  std::vector<Value> inputs;
  std::vector<Value> actual;
  // Absent if the case stores no outputs and the oracle gave none.
  std::optional<std::vector<Value>> expected;
  // Whether `expected` is the oracle's work, and not stored with the case.
  bool from_oracle = false;
  // The oracle's outputs, when a checker is asked again after it failed a cell on stored ones.
  std::optional<std::vector<Value>> second_opinion;
  // The case's own, if it states one.
  std::optional<Tolerance> tolerance;
  // From the stubs.
  Attachments attachments;
  // The very tensors that the backend was given, as it left them.
  std::vector<Value> inputs_after;
  // The cell's first warnings and errors.
  std::vector<LogRecord> log;
  // Runs the same compiled model, on copies of these inputs. May be null.
  std::function<std::vector<Value>(std::span<const Value> inputs)> run_again;
  // As the backend's traits have it.
  std::string arithmetic;
  // The oracle's outputs when it rounds as a correct backend might, in its way number `sample`; or
  // none, if that fails the run. If the run met a result that ONNX leaves unspecified, further sets
  // of outputs follow: those of the same run with other numbers in its place. May be null.
  std::function<std::vector<Value>(int sample, const std::string& arithmetic)> run_rounded;
  // As in FakeRequest.
  Host* host = nullptr;
  // Compiles another graph as the cell did its own, with the same passes, backend, level and stubs,
  // and runs it once. It throws if that fails, which is then no failure of the cell. May be null.
  std::function<std::vector<Value>(const Graph& graph, std::span<const Value> inputs)> run_graph;
};

struct Verdict {
  enum Kind { kPass = 1, kFail = 2, kInconclusive = 3 };
  // Whether ONNX itself leaves the answer open: to a random draw, or unspecified on these inputs.
  enum Openness { kNotOpen = 0, kRandom = 1, kUnspecified = 2 };

  Kind kind = kFail;
  // Why, or a note if it passed. The first line can stand alone.
  std::string message;
  // For kInconclusive, if nothing else keeps the checker from a verdict.
  Openness openness = kNotOpen;
  // These are the figures of the outputs, and of any layers that were judged.
  std::vector<Accuracy> accuracy;
  // For kFail, this is the first value of the graph that is known to be wrong, if any is.
  std::string wrong_value;
};

using Checker = std::function<Verdict(const Evidence&, const Options&)>;

using PassFactory = std::function<Pass(const Options&)>;

}  // namespace assay

#endif  // ASSAY_PLUGIN_COMPONENTS_H_
