// A backend whose device stays broken, and a stub that notes how each cell found the simulator.
#include <dlfcn.h>
#include <unistd.h>

#include <fstream>

#include "assay/plugin/plugin.h"

namespace assay {
namespace {

// It knows only Identity. Any other operator breaks the device for the rest of the process.
class Fragile : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& /*host*/) override {
    if (broken_) throw BackendFailure("the device is still broken");
    return std::make_unique<Program>(*this, model.graph().nodes.at(0).op != "Identity",
                                     !options.options.Has("silent"));
  }

 private:
  struct Program : Executable {
    Program(Fragile& backend, bool breaks, bool tells)
        : backend(backend), breaks(breaks), tells(tells) {}

    std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
      if (!breaks) return {inputs[0].Clone()};
      backend.broken_ = true;
      if (tells) host.Log(LogLevel::kError, "device fault", "core 3 is stuck");
      throw BackendFailure("the kernel failed");
    }

    Fragile& backend;
    bool breaks;
    bool tells;
  };

  bool broken_ = false;
};

// Adds a line to opens.txt for each cell: its process, and how often that has opened a device.
class CountsOpens : public Stub {
 public:
  using Stub::Stub;

  Attachments Finish() override {
    void* simulator = dlopen("libacl_rt.so", RTLD_LAZY | RTLD_NOLOAD);
    const auto count =
        reinterpret_cast<size_t (*)(int32_t)>(dlsym(simulator, "assaySimCountDeviceOpens"));
    std::ofstream("opens.txt", std::ios::app) << getpid() << " " << count(-1) << "\n";
    return {};
  }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "fragile", .options = {{"silent", "it does not report the fault"}}},
                    std::make_shared<assay::Fragile>());
  plugin.AddStub({.name = "opens"}, [](assay::Host& parent, const assay::Options& /*options*/) {
    return std::make_unique<assay::CountsOpens>(parent);
  });
}
