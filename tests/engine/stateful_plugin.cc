// The reference backend with faults that depend on what else runs, and a faker that invents
// nothing.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "assay/backends/reference/backend.h"
#include "assay/base/files.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

class Stateful : public Executable {
 public:
  Stateful(std::unique_ptr<Executable> right, std::string fault)
      : right_(std::move(right)), fault_(std::move(fault)) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    if (fault_ == "crowded") {
      const Descriptor lock(open("running", O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
      if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
        throw BackendFailure("another cell is running");
      usleep(500'000);
    }
    if (fault_ == "rewrite") std::ofstream("case/w.bin", std::ios::in) << "new weights";
    while (fault_ == "slow_hang") sleep(1);
    // It gives the first run's outputs again, as a stale cache would.
    if (fault_ != "stale" || outputs_.empty()) outputs_ = right_->Run(inputs, host);
    return outputs_;
  }

 private:
  std::unique_ptr<Executable> right_;
  std::string fault_;
  std::vector<Value> outputs_;
};

class StatefulBackend : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    if (options.options.GetString("fault", "") == "slow_hang") usleep(2'100'000);
    const bool has_sine = std::ranges::count(model.graph().nodes, "Sin", &Node::op) > 0;
    return std::make_unique<Stateful>(reference::MakeBackend()->Compile(model, {}, host),
                                      has_sine ? options.options.GetString("fault", "") : "");
  }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({"stateful", "", "", {{"fault", ""}}},
                    std::make_shared<assay::StatefulBackend>());
  plugin.AddPass({"zero-in-place"}, [](const assay::Options&) {
    return assay::Pass{.rewrite = [](assay::Graph& graph, const assay::PassContext&) {
      for (auto& [name, tensor] : graph.constants) tensor.SetDouble(0, 0);
      return true;
    }};
  });
  plugin.AddFaker({"unchanged"},
                  {.invent = [](const assay::InventRequest& request, const assay::Options&) {
                    return request.base.value();
                  }});
}
