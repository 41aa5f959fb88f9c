// Public: a backend, as C++ sees it on either side of the plugin ABI.
#ifndef ASSAY_PLUGIN_BACKEND_H_
#define ASSAY_PLUGIN_BACKEND_H_

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "assay/base/options.h"
#include "assay/host/host.h"
#include "assay/ir/value.h"
#include "assay/onnx/model.h"

namespace assay {

// The host has checked `level` and `skip_passes` against those that the backend lists, if any.
struct CompileOptions {
  // One of BackendTraits::levels, or 0 if there are none.
  int level = 0;
  // An index into Backend::Devices().
  int device = 0;
  // How many threads a run may keep busy.
  int threads = 1;
  // The backend's own, as its ComponentInfo lists them.
  Options options;
  // Names from Backend::Passes().
  std::set<std::string> skip_passes;
  // Whether each run passes every node's outputs to Host::Expose().
  bool expose_values = false;
};

// A compiled model. It can be run any number of times, by one thread at a time. Inputs and
// outputs are in the order of the model's graph().
class Executable {
 public:
  virtual ~Executable() = default;

  // Does the compiling that had to wait for inputs, so that it is not timed as running. A caller
  // may leave it out.
  virtual void Prepare(std::span<const Value> /*inputs*/, Host& /*host*/) {}

  // Leaves the inputs as they are. The outputs stay valid after this executable is gone.
  virtual std::vector<Value> Run(std::span<const Value> inputs, Host& host) = 0;
};

struct Device {
  std::string name;
  // How many cells it can hold at once; 0 for any number.
  int capacity = 0;
  bool simulated = false;
  // Lines for `assay doctor`: what was found, and what is missing.
  std::string details;
};

struct BackendTraits {
  // Its optimisation levels, rising, from 0 to 63. Empty if it has no such thing.
  std::vector<int> levels;
  // Whether it honours Host::WantsSnapshot(), CompileOptions::expose_values, Host::FindOperator().
  bool snapshots = false;
  bool exposes_values = false;
  bool host_operators = false;
  // Whether it is an oracle that can round as a backend might: see ASSAY_FEATURE_ROUNDS.
  bool rounds = false;
  // How it is looser than ONNX's types promise, in the words of docs/tolerances.md.
  std::string arithmetic;
  // Of what is tested, if that depends on the options. It then replaces ComponentInfo::version.
  std::string version;

  int lowest_level() const { return levels.empty() ? 0 : levels.front(); }
  int highest_level() const { return levels.empty() ? 0 : levels.back(); }
};

// Any thread may call any method. What a backend lacks, it says by throwing Unsupported with the
// name of the operator, type or opset, from Compile, Prepare or Run.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                              Host& host) = 0;

  // The rest describe it under its own options, those of CompileOptions::options. The traits are
  // the same each time.
  virtual BackendTraits Traits(const Options& /*options*/) { return {}; }
  virtual std::vector<Device> Devices(const Options& /*options*/) { return {{.name = "cpu"}}; }
  // The passes that run at a level and can be skipped, in order.
  virtual std::vector<std::string> Passes(int /*level*/, const Options& /*options*/) { return {}; }
};

}  // namespace assay

#endif  // ASSAY_PLUGIN_BACKEND_H_
