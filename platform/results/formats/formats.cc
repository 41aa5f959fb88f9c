#include "assay/results/formats/formats.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/base/error.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/base/version.h"

namespace assay {
namespace {

using Json = nlohmann::json;

constexpr char kFormat[] = "assay-run";
constexpr char kTimingsFormat[] = "assay-timings";
// The first version number covers the whole output folder.
constexpr int kFormatVersion = 1;
constexpr int kTimingsFormatVersion = 1;

// nlohmann would cast any number to an integer, however large. These can be added up.
int Count(const Json& json) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > INT32_MAX)
    throw InvalidInput(json.is_number() ? json.dump() : json.type_name(), " is not a count");
  return json.get<int>();
}

void CheckVersion(int version, int latest) {
  if (version < 1 || version > latest)
    throw InvalidInput("it has format ", version, ", but this Assay reads up to ", latest);
}

uint64_t ReadSeed(const Json& json) {
  if (!json.is_number_unsigned()) throw InvalidInput("the seed is not a whole number");
  return json;
}

// A sum is text because many readers of JSON would round it.
CellDigest ReadDigest(const Json& run, const std::string& name) {
  const std::string text = run.at(name + "_digest");
  const std::optional<uint64_t> sum = ParseNumber<uint64_t>(text);
  if (!sum) throw InvalidInput("'", text, "' is not a digest");
  return {Count(run.at(name + "_cells")), *sum};
}

void WriteCatalog(const Catalog& catalog, JsonObject& run) {
  JsonArray plugins;
  JsonArray devices;
  bool simulated = false;
  for (const CatalogEntry& entry : catalog) {
    const ComponentInfo& info = entry.listing.info;
    plugins.Add(JsonObject()
                    .Add("kind", ToString(entry.listing.kind))
                    .Add("name", info.name)
                    .Add("version", info.version)
                    .Add("library", entry.listing.origin));
    for (const Device& device : entry.devices) {
      simulated |= device.simulated;
      devices.Add(JsonObject()
                      .Add("backend", info.name)
                      .Add("name", device.name)
                      .Add("capacity", std::max(device.capacity, 0))
                      .Add("simulated", device.simulated)
                      .Add("details", device.details));
    }
  }
  run.Add("plugins", plugins).Add("devices", devices).Add("simulated", simulated);
}

Catalog ReadCatalog(const Json& run) {
  Catalog catalog;
  for (const Json& plugin : run.at("plugins")) {
    const auto* kind = std::ranges::find_if(kAllComponentKinds, [&](ComponentKind candidate) {
      return plugin.at("kind") == ToString(candidate);
    });
    if (kind == std::end(kAllComponentKinds)) continue;
    CatalogEntry& entry = catalog.emplace_back();
    entry.listing = {
        *kind, {.name = plugin.at("name"), .version = plugin.at("version")}, plugin.at("library")};
    for (const Json& device : run.at("devices")) {
      if (*kind != ComponentKind::kBackend || device.at("backend") != plugin.at("name")) continue;
      entry.devices.push_back({device.at("name"), Count(device.at("capacity")),
                               device.at("simulated"), device.at("details")});
    }
  }
  return catalog;
}

}  // namespace

std::string DifferenceBetween(const Identity& found, const Identity& wanted) {
  const auto value = [](const Identity& identity, const std::string& key) {
    return identity.contains(key) ? Printable(identity.at(key)) : "";
  };
  Identity both = found;
  both.insert(wanted.begin(), wanted.end());
  std::vector<std::string> differences;
  for (const auto& [key, unused] : both) {
    if (value(found, key) == value(wanted, key)) continue;
    differences.push_back(
        StrCat(key, " is '", value(found, key), "', not '", value(wanted, key), "'"));
  }
  return StrJoin(differences, "; ");
}

bool RunRecord::HasVerdict() const {
  return std::ranges::any_of(totals.all.by_status,
                             [](const auto& count) { return IsVerdict(count.first); });
}

std::string RunRecord::DescribeUntestedBackends() const {
  if (!complete || (shard.count > 1 && !stands_alone)) return "";
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> parts;
  for (const auto& [backend, cells] : totals.without_verdict) {
    if (parts.size() == kMostNamed) {
      parts.push_back(StrCat(totals.without_verdict.size() - kMostNamed, " more"));
      break;
    }
    std::vector<std::string> counts;
    for (const auto& [status, count] : cells.counts.by_status)
      counts.push_back(StrCat(count, " ", status));
    parts.push_back(StrCat("the backend ", backend, " (", StrJoin(counts, ", "),
                           "; the first says: ", cells.first_message, ")"));
  }
  // A shard of nothing but exclusions is as good as empty.
  if (parts.empty() && !HasVerdict() && shard.count == 1 && !may_skip_all)
    return "no cell reached a verdict";
  return parts.empty() ? "" : "no cell reached a verdict on " + StrJoin(parts, ", nor on ");
}

std::string RunRecord::DescribeUntestedAxes() const {
  if (!complete || shard.count > 1 ||
      (identity.contains("filter") && !identity.at("filter").empty()))
    return "";
  for (const auto& [axis, present] : totals.dims) {
    if (!present)
      return StrCat("the axis ", axis,
                    " tested nothing: no case that ran has an input with that dimension");
  }
  return "";
}

std::string RunRecord::DescribeUntestedPasses() const {
  return passes_idle && complete && shard.count == 1 && failed() == 0 &&
                 totals.all.Of(Status::kXfail) == 0
             ? "no pass changed any graph, so the run has tested none of them"
             : "";
}

std::string RunRecord::DescribeUntested() const {
  std::vector<std::string> lines = {DescribeUntestedBackends(), DescribeUntestedAxes(),
                                    DescribeUntestedPasses()};
  std::erase(lines, "");
  return StrJoin(lines, "\n");
}

std::string RunToJson(const RunRecord& run) {
  JsonObject identity;
  for (const auto& [name, text] : run.identity) identity.Add(name, text);
  JsonObject totals;
  for (const Status status : kAllStatuses) totals.Add(ToString(status), run.totals.all.Of(status));
  JsonObject exempt;
  for (const auto& [status, count] : run.totals.all.exempt) exempt.Add(ToString(status), count);
  JsonArray without_verdict;
  for (const auto& [backend, cells] : run.totals.without_verdict) without_verdict.Add(backend);
  JsonArray rules;
  for (const RuleUse& rule : run.rules) {
    rules.Add(JsonObject()
                  .Add("where", rule.where)
                  .Add("reason", rule.reason)
                  .Add("matched", rule.matched)
                  .Add("fired", rule.fired));
  }
  JsonObject json;
  json.Add("format", kFormat)
      .Add("format_version", kFormatVersion)
      .Add("assay_version", kVersion)
      .Add("command", run.command)
      .Add("directory", run.directory)
      .Add("started", run.started)
      .Add("seed", run.seed)
      .Add("shard", JsonObject().Add("index", run.shard.index).Add("count", run.shard.count))
      .Add("jobs", run.jobs)
      .Add("identity", identity)
      .Add("selected_cells", run.selected.cells)
      .Add("selected_digest", StrCat(run.selected.sum))
      .Add("matrix_cells", run.matrix.cells)
      .Add("matrix_digest", StrCat(run.matrix.sum))
      .Add("complete", run.complete)
      .Add("stopped_at_failure", run.stopped_at_failure)
      .Add("triage_unfinished", run.triage_unfinished)
      .Add("passes_idle", run.passes_idle)
      .Add("merged_shards", run.merged_shards)
      .Add("fixed_findings", run.fixed_findings)
      .Add("allow_flaky", run.policy.allow_flaky)
      .Add("allow_inconclusive", run.policy.allow_inconclusive)
      .Add("deny_unsupported", run.policy.deny_unsupported)
      .Add("seconds", StoredSeconds(run.seconds))
      .Add("totals", totals)
      .Add("exempt", exempt)
      .Add("backends_without_verdict", without_verdict);
  WriteCatalog(run.catalog, json);
  return IndentedJson(json.Add("rules", rules));
}

RunRecord RunFromJson(std::string_view text) {
  const std::optional<int> version = FormatVersionOf(text);
  if (!version) throw InvalidInput("not the record of an Assay run");
  CheckVersion(*version, kFormatVersion);
  try {
    const Json json = ParseJson(text);
    RunRecord run{
        .command = json.at("command"),
        .directory = json.at("directory"),
        .started = json.at("started"),
        .seed = ReadSeed(json.at("seed")),
        .shard = {Count(json.at("shard").at("index")), Count(json.at("shard").at("count"))},
        .jobs = Count(json.at("jobs")),
        .identity = json.at("identity"),
        .selected = ReadDigest(json, "selected"),
        .matrix = ReadDigest(json, "matrix"),
        .complete = json.at("complete"),
        .stopped_at_failure = json.value("stopped_at_failure", false),
        .triage_unfinished = json.value("triage_unfinished", false),
        .passes_idle = json.value("passes_idle", false),
        .merged_shards = Count(json.value("merged_shards", Json(0U))),
        .fixed_findings = json.value("fixed_findings", Json::array()),
        // A run from before these two fields allowed both kinds of cell.
        .policy = {json.at("allow_flaky"), json.value("allow_inconclusive", true),
                   json.value("deny_unsupported", false)},
        .catalog = ReadCatalog(json),
        .seconds = std::max(0.0, json.at("seconds").get<double>())};
    if (run.shard.index >= run.shard.count)
      throw InvalidInput("there is no shard ", run.shard.index, " of ", run.shard.count);
    for (const Json& rule : json.at("rules"))
      run.rules.push_back({rule.at("where"), rule.at("reason"), Count(rule.at("matched")),
                           Count(rule.at("fired"))});
    for (const Status status : kAllStatuses) {
      if (const int count = Count(json.at("totals").value(ToString(status), Json(0U))))
        run.totals.all.by_status[status] = count;
      if (const int count =
              Count(json.value("exempt", Json::object()).value(ToString(status), Json(0U))))
        run.totals.all.exempt[status] = count;
    }
    for (const Json& backend : json.value("backends_without_verdict", Json::array()))
      run.totals.without_verdict[backend.get<std::string>()];
    return run;
  } catch (const Json::exception& error) {
    throw InvalidInput("not the record of a run: ", error.what());
  }
}

std::optional<int> FormatVersionOf(std::string_view json) {
  const Json run = ParseJson(json);
  const bool ours = run.is_object() && run.contains("format") && run["format"] == kFormat &&
                    run.contains("format_version");
  return ours ? std::optional(Count(run["format_version"])) : std::nullopt;
}

std::string TimingsToJson(const Timings& timings) {
  JsonObject cases;
  for (const auto& [name, seconds] : timings) cases.Add(name, JsonText{Fixed(seconds, 6)});
  return IndentedJson(JsonObject()
                          .Add("format", kTimingsFormat)
                          .Add("format_version", kTimingsFormatVersion)
                          .Add("seconds_per_cell", cases));
}

Timings TimingsFromJson(std::string_view text) {
  const Json json = ParseJson(text);
  if (!json.is_object() || json.value("format", Json()) != kTimingsFormat)
    throw InvalidInput("not a timing file; `assay timings` writes one");
  if (!json.contains("format_version")) throw InvalidInput("it lacks format_version");
  CheckVersion(Count(json["format_version"]), kTimingsFormatVersion);
  const auto cases = json.find("seconds_per_cell");
  if (cases == json.end() || !cases->is_object())
    throw InvalidInput("it lacks the object seconds_per_cell");
  Timings timings;
  for (const auto& [name, seconds] : cases->items()) {
    if (!seconds.is_number() || seconds.get<double>() < 0)
      throw InvalidInput("the time of '", name, "' must be a number, 0 or more");
    timings[Printable(name)] = StoredSeconds(seconds.get<double>());
  }
  return timings;
}

}  // namespace assay
