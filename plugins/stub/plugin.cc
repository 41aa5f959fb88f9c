#include "assay/plugin/plugin.h"

#include "assay/base/text.h"
#include "assay/stub/log_stub.h"

namespace assay {
namespace {

LogLevel ParseLevel(const std::string& name) {
  std::vector<std::string> names;
  for (const LogLevel level :
       {LogLevel::kDebug, LogLevel::kInfo, LogLevel::kWarning, LogLevel::kError}) {
    if (names.emplace_back(ToString(level)) == name) return level;
  }
  throw InvalidInput(UnknownName("level", name, names));
}

std::unique_ptr<Stub> MakeLogStub(Host& parent, const Options& options) {
  return std::make_unique<LogStub>(parent, ParseLevel(options.GetString("level", "debug")));
}

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddStub(
      {.name = "log",
       .summary = "Saves a failed cell's log, from plugins and from glog, as log.txt",
       .options = {{"level", "the lowest to keep: debug (default), info, warning, error"}}},
      assay::MakeLogStub);
}
