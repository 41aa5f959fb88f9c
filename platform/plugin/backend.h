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

struct CompileOptions {
  // One of Backend::Levels().
  int level = 0;
  // An index into Backend::Devices().
  int device = 0;
  // How many threads a run may keep busy.
  int threads = 1;
  // The backend's own, as its Info lists them.
  Options options;
  // Names from Backend::Passes().
  std::set<std::string> skip_passes;
  // Whether each run passes every node's outputs to Host::Expose(). Needs kExposesValues.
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

// Any thread may call any method. What a backend lacks, it says by throwing Unsupported with the
// name of the operator, type or opset, from Compile, Prepare or Run.
class Backend {
 public:
  // Bits of Features().
  static constexpr unsigned kSnapshots = 1;      // Honours Host::WantsSnapshot().
  static constexpr unsigned kExposesValues = 2;  // Honours CompileOptions::expose_values.
  static constexpr unsigned kHostOperators = 4;  // Honours Host::FindOperator().
  static constexpr unsigned kRounds = 8;         // An oracle that can round as a backend might.

  virtual ~Backend() = default;

  virtual std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                              Host& host) = 0;

  // Its optimisation levels, rising. Empty if it has no such thing.
  virtual std::vector<int> Levels() { return {}; }
  virtual std::vector<Device> Devices() { return {{.name = "cpu"}}; }
  // The passes that run at a level and can be skipped, in order.
  virtual std::vector<std::string> Passes(int /*level*/) { return {}; }
  virtual unsigned Features() { return 0; }
  // How it is looser than ONNX's types promise, in the words of docs/tolerances.md.
  virtual std::string Arithmetic(const Options& /*options*/) { return ""; }
};

}  // namespace assay

#endif  // ASSAY_PLUGIN_BACKEND_H_
