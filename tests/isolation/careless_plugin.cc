// A backend that negates its input, and mishandles its memory or its state as the graph's name
// says. A checker that fails in its own ways comes with it.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <string>

#include "assay/base/files.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

// All cells in a process share these.
int damage = 0;
bool device_is_lost = false;

// As a device's caching allocator does, this gives the same buffer for each size, as it was left.
std::shared_ptr<void> FromPool(size_t bytes) {
  static std::map<size_t, std::vector<char>> pool;
  return {pool.try_emplace(bytes, bytes).first->second.data(), [](void*) {}};
}

class Negation : public Executable {
 public:
  Negation(std::string fault, int level) : fault_(std::move(fault)), level_(level) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host&) override {
    Misbehave();
    const Tensor& input = inputs[0].tensor();
    const size_t bytes = input.byte_size();
    Tensor output(
        input.dtype(), input.dims(),
        fault_ == "pool" ? FromPool(bytes) : std::shared_ptr<void>(std::malloc(bytes), std::free));
    int64_t count = input.size();
    if (fault_ == "lazy" || (level_ == 3 && (fault_ == "unwritten" || fault_ == "pool"))) count = 0;
    if (fault_ == "tail" && level_ == 3) count -= count % 8;
    for (int64_t i = 0; i < count; ++i) output.SetDouble(i, -input.GetDouble(i));
    if (fault_ == "wrong_if_damaged" && damage > 0) output.SetDouble(0, 1000);
    return {output.Clone()};
  }

 private:
  void Misbehave() const {
    if (device_is_lost) throw BackendFailure("the device is lost");
    if (fault_ == "lose_device") {
      device_is_lost = true;
      throw BackendFailure("an illegal address");
    }
    if (fault_ == "damage" || fault_ == "damage_and_fail") ++damage;
    if (fault_ == "damage_and_fail") throw BackendFailure("it gives up");
    if (fault_ == "die_if_damaged" && damage > 0) std::raise(SIGSEGV);
    if (fault_ == "die_if_damaged_twice" && damage > 1) std::raise(SIGSEGV);
    if (fault_ == "die_once" && access("died", F_OK) != 0) {
      WriteFile("died", "");
      std::raise(SIGSEGV);
    }
    if (fault_ == "rebuild") {
      WriteFile("mine.so", ReadFile("mine.so") + "another build");
      usleep(10'000);
    }
    // This stands for any damage to the process, since an overrun's effects depend on its layout.
    if (fault_ == "die_later") {
      std::signal(SIGALRM, [](int) {
        mkdir("died_later", 0700);
        std::abort();
      });
      ualarm(20'000, 0);
    }
  }

  std::string fault_;
  int level_;
};

class Careless : public Backend {
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host&) override {
    WriteFile(StrCat("processes/", getpid()), "");
    const Graph& graph = model.graph();
    if (graph.name != "fuzzed") return std::make_unique<Negation>(graph.name, options.level);
    // Among invented graphs, a Relu does the damage and a Neg dies of it.
    const std::string& op = graph.nodes.at(0).op;
    if (op == "Relu") ++damage;
    if (op != "Neg" || graph.nodes.size() > 1) throw Unsupported("operator ", op);
    return std::make_unique<Negation>("die_if_damaged", options.level);
  }
  BackendTraits Traits(const Options&) override { return {.levels = {0, 3}}; }
};

Verdict CheckBadly(const Evidence& evidence, const Options& options) {
  // The runner tries each checker on a Relu before it starts.
  if (evidence.model.graph().nodes.at(0).op != "Neg") return {Verdict::kPass};
  const std::string how = options.GetString("how", "");
  if (how == "crash") std::abort();
  if (how == "hang") sleep(1000);
  if (how == "throw") throw InternalError("it gives up");
  if (how == "die_saving") {
    const rlimit small_files{100'000, 100'000};
    setrlimit(RLIMIT_FSIZE, &small_files);
    std::signal(SIGXFSZ, SIG_DFL);
    return {Verdict::kFail, "it is wrong"};
  }
  if (how == "memory") {
    const std::vector<char> memory(size_t{500} << 20, 1);
    return {std::ranges::count(memory, 1) > 0 ? Verdict::kPass : Verdict::kFail};
  }
  return {Verdict::kPass};
}

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "careless", .options = {{"n", "any number"}}},
                    std::make_shared<assay::Careless>());
  plugin.AddChecker(
      {.name = "bad", .options = {{"how", "crash, hang, throw, die_saving or memory"}}},
      assay::CheckBadly);
}
