#include "assay/plugin/plugin.h"

#include "assay/stub/log_stub.h"
#include "assay/stub/profiler_stub.h"

namespace assay {
namespace {

std::unique_ptr<Stub> MakeLogStub(Host& parent, const Options& options) {
  return std::make_unique<LogStub>(parent, ParseLogLevel(options.GetString("level", "debug")));
}

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddStub(
      {.name = "log",
       .summary = "Saves a failed cell's log, from plugins and from glog, as log.txt",
       .options = {{"level", "the lowest to keep: debug (default), info, warning, error"}}},
      assay::MakeLogStub);
  plugin.AddStub({"profiler", "Saves the times of a failed cell's profile ranges as profile.txt"},
                 [](assay::Host& parent, const assay::Options&) {
                   return std::make_unique<assay::ProfilerStub>(parent);
                 });
}
