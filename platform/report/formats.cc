#include "assay/report/formats.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

constexpr char kFormat[] = "assay-run";

double Microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Json PluginJson(const Listing& listing) {
  return {{"kind", ToString(listing.kind)},
          {"name", listing.info.name},
          {"version", Printable(listing.info.version)},
          {"library", Printable(listing.origin)}};
}

}  // namespace

std::string RunToJson(const RunRecord& run) {
  Json command = Json::array();
  for (const std::string& word : run.command) command.push_back(Printable(word));
  Json plugins = Json::array();
  Json devices = Json::array();
  for (const CatalogEntry& entry : run.catalog) {
    plugins.push_back(PluginJson(entry.listing));
    for (const Device& device : entry.devices) {
      devices.push_back({{"backend", entry.listing.info.name},
                         {"name", Printable(device.name)},
                         {"capacity", device.capacity},
                         {"simulated", device.simulated}});
    }
  }
  Json totals = Json::object();
  for (const Status status : kAllStatuses) totals[ToString(status)] = run.totals.all.Of(status);

  const Json json = {{"format", kFormat},
                     {"format_version", kFormatVersion},
                     {"command", command},
                     {"directory", Printable(run.directory)},
                     {"started", run.started},
                     {"seed", run.seed},
                     {"shard", {{"index", run.shard.index}, {"count", run.shard.count}}},
                     {"jobs", run.jobs},
                     {"plugins", plugins},
                     {"devices", devices},
                     {"selected_cells", run.selected_cells},
                     {"complete", run.totals.all.cells() == run.selected_cells},
                     {"seconds", Microseconds(run.seconds)},
                     {"totals", totals}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<int> FormatVersionOf(std::string_view json) {
  const Json run = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  const bool ours = run.is_object() && run.contains("format") && run["format"] == kFormat &&
                    run.contains("format_version") && run["format_version"].is_number_integer();
  return ours ? std::optional(run["format_version"].get<int>()) : std::nullopt;
}

std::string ResultToJson(const Result& result) {
  const Mode& mode = result.cell.mode;
  Json json = {{"cell", result.cell.name},
               {"case", Printable(result.case_name)},
               {"axes", {{"backend", mode.backend.name}, {"opt", mode.level}}},
               {"status", ToString(result.status)},
               {"seconds", Microseconds(result.seconds)},
               {"compile_seconds", Microseconds(result.compile_seconds)},
               {"run_seconds", Microseconds(result.run_seconds)},
               {"message", Printable(result.message)}};
  if (!result.faked_inputs.empty()) json["faked_inputs"] = result.faked_inputs;
  if (!result.folder.empty()) json["folder"] = result.folder;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result ResultFromJson(std::string_view line) {
  try {
    const Json json = Json::parse(line);
    const Json& axes = json.at("axes");
    return {.cell = {json.at("cell"), {{axes.at("backend")}, axes.at("opt")}},
            .case_name = json.at("case"),
            .status = ParseStatus(json.at("status").get<std::string>()),
            .message = json.at("message"),
            .seconds = json.at("seconds"),
            .compile_seconds = json.at("compile_seconds"),
            .run_seconds = json.at("run_seconds"),
            .faked_inputs = json.value("faked_inputs", ""),
            .folder = json.value("folder", "")};
  } catch (const Json::exception& error) {
    throw InvalidInput("not a result: ", error.what());
  }
}

}  // namespace assay
