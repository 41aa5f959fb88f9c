// Backends that negate their input, and misbehave at level 0 as the graph's name says.
#include <fcntl.h>
#include <glog/logging.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "assay/base/files.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

// The --memory-limit of the tests.
constexpr size_t kMemoryLimit = 800;

[[gnu::noipa]] void WriteThroughBadPointer(volatile int* address) { *address = 1; }

[[gnu::noipa]] void WaitForEver() {
  WriteFile(StrCat("hanging/", getpid()), "");
  while (true) sleep(1);
}

void WaitAtTheGate() {
  WriteFile(StrCat("waiting/", getpid()), "");
  while (access("gate", F_OK) == 0) usleep(10'000);
}

[[gnu::noipa]] int RecurseForEver(int depth) {
  volatile char frame[512] = {};
  return depth < 0 ? 0 : RecurseForEver(depth + 1) + frame[depth % 512];
}

[[gnu::noipa]] std::vector<char> TouchMegabytes(size_t count) {
  return std::vector<char>(count << 20, 1);
}

// Among all the workers in a folder.
bool IsFirstTime(const char* mark) {
  if (access(mark, F_OK) == 0) return false;
  WriteFile(mark, "");
  return true;
}

void Misbehave(const std::string& fault) {
  static std::vector<std::vector<char>> leaked;
  if (fault == "leak") leaked.push_back(TouchMegabytes(kMemoryLimit / 4));
  while (fault == "glutton") leaked.push_back(TouchMegabytes(leaked.size() < 100 ? 10 : 0));
  if (fault == "spike") TouchMegabytes(kMemoryLimit);
  if (fault == "flaky" && (IsFirstTime("first-try") || IsFirstTime("second-try")))
    throw BackendFailure("not yet");
  if (fault == "crash_once" && IsFirstTime("crashed")) std::abort();
  if (fault == "unfixed" && access("fix", F_OK) != 0) throw BackendFailure("it needs a fix");
  if (fault == "slow") usleep(20'000);
  if (fault == "segfault") WriteThroughBadPointer(reinterpret_cast<int*>(alignof(int)));  // NOLINT
  if (fault == "overflow") RecurseForEver(0);
  if (fault == "hang") WaitForEver();
  if (fault == "gate") WaitAtTheGate();
  if (fault == "exit") std::exit(0);
  if (fault == "refuse") throw BackendFailure("it will not");
  if (fault == "lack") throw Unsupported("operator Neg");
  if (fault == "scribble") std::ignore = WriteAll(3, "not the runner's protocol");
  if (fault != "abort") return;
  std::fputs("giving up now\n", stderr);
  std::abort();
}

class Negation : public Executable {
 public:
  explicit Negation(std::string fault) : fault_(std::move(fault)) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    host.Log(LogLevel::kInfo, "faulty", "through the host");
    LOG(WARNING) << "through glog";
    std::puts("through stdout");
    if (fault_ == "complain") host.Log(LogLevel::kError, "faulty", "this looks bad");
    Misbehave(fault_);
    Tensor input = inputs[0].tensor();
    Tensor output = fault_ == "overwrite" ? input : input.Clone();
    for (float& number : output.mutable_elements<float>()) number = -number;
    if (fault_ == "drift" && runs_++ > 0) output.SetDouble(0, 7);
    return {fault_ == "shape" ? output.Reshaped({1, output.size()}) : output};
  }

 private:
  std::string fault_;
  int runs_ = 0;
};

class Faulty : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host&) override {
    const std::string& fault = model.graph().name;
    if (fault == "threads") throw BackendFailure("threads: ", options.threads, ".");
    if (fault == "optimiser_lacks" && options.level > 0) throw Unsupported("a fused operator");
    return std::make_unique<Negation>(options.level == 0 || fault == "lack" ? fault : "");
  }
  BackendTraits Traits(const Options&) override { return {.levels = {0, 3}}; }
};

// Fails if its device is in use.
class Occupant : public Negation {
 public:
  Occupant(std::string fault, int device)
      : Negation(std::move(fault)),
        lock_(open(StrCat("device-", device).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
    if (lockf(lock_.get(), F_TLOCK, 0) != 0) throw BackendFailure("the device is over capacity");
  }

 private:
  Descriptor lock_;
};

// Two devices that hold one cell each. The second is simulated.
class Scarce : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host&) override {
    return std::make_unique<Occupant>(model.graph().name, options.device);
  }
  std::vector<Device> Devices(const Options&) override {
    return {{"card", 1, false}, {"mock", 1, true, "a line of details"}};
  }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  if (std::getenv("FAULTY_CRASHES_ON_LOAD")) assay::Misbehave("segfault");
  plugin.AddBackend({"faulty"}, std::make_shared<assay::Faulty>());
  plugin.AddBackend({"faulty_oracle"}, std::make_shared<assay::Faulty>());
  plugin.AddBackend({"scarce"}, std::make_shared<assay::Scarce>());
  const auto same = [](const assay::Graph&, auto inputs, assay::Host&) {
    return std::vector{inputs[0]};
  };
  plugin.AddOperator({"my::Same"}, {.kernel = same, .reference = same});
  plugin.AddOperator({"my::Unjudged"}, {.kernel = same});
  const auto absolute = [](assay::Graph node, assay::Host&) {
    node.nodes[0] = {.op = "Abs", .inputs = node.inputs, .outputs = node.outputs, .opset = 21};
    return node;
  };
  plugin.AddOperator({"my::WrongAbs"}, {.kernel = same, .reference_graph = absolute});
  plugin.AddPass({"crash"}, [](const assay::Options&) {
    return assay::Pass{.rewrite = [](assay::Graph& graph, const assay::PassContext&) {
      assay::Misbehave(graph.name);
      return false;
    }};
  });
  plugin.AddPass({"drop-sign"}, [](const assay::Options&) {
    return assay::Pass{.rewrite = [](assay::Graph& graph, const assay::PassContext&) {
      graph.nodes.at(0).op = "Identity";
      graph.nodes.at(0).inputs.resize(1);
      return true;
    }};
  });
}
