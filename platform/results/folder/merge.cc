#include "assay/results/folder/merge.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/code/used_code.h"
#include "assay/engine/options/failure.h"
#include "assay/results/folder/campaign_files.h"
#include "assay/results/folder/findings.h"
#include "assay/results/folder/output_folder.h"
#include "assay/results/folder/shard_extras.h"
#include "assay/results/folder/ulp_table.h"
#include "assay/results/formats/rerun_command.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

struct Part {
  std::string folder;
  RunRecord run;

  std::string Name() const {
    return StrCat("shard ", run.shard.index, "/", run.shard.count, " in ", folder);
  }
};

// Returns what the shards of one run must have in common.
Identity CommonPart(const RunRecord& run) {
  Identity common = run.identity;
  common["the number of shards"] = StrCat(run.shard.count);
  common["allow-flaky"] = run.policy.allow_flaky ? "true" : "false";
  common["allow-inconclusive"] = run.policy.allow_inconclusive ? "true" : "false";
  common["deny-unsupported"] = run.policy.deny_unsupported ? "true" : "false";
  common["the number of rules"] = StrCat(run.rules.size());
  return common;
}

std::string Mismatch(const RunRecord& found, const RunRecord& wanted) {
  std::string difference = DifferenceBetween(CommonPart(found), CommonPart(wanted));
  if (!difference.empty()) return difference;
  return found.matrix == wanted.matrix || found.is_open_ended() ? "" : "its matrix has other cells";
}

// Returns "" if the shard has each of its cells once.
std::string Damage(const Part& part) {
  CellDigest found;
  ReadResults(part.folder, [&](const Result& result) { found.Add(result.cell.name); });
  const int64_t wanted = part.run.selected.cells;
  if (!part.run.complete) {
    return StrCat("is unfinished, with ", found.cells,
                  part.run.is_open_ended() ? " cells" : " of " + Counted(wanted, "cell"),
                  " (run it again with --resume)");
  }
  if (found == part.run.selected) return "";
  return found.cells == wanted ? "is damaged: its results are not those of its cells"
                               : StrCat("is damaged: it has ", Counted(found.cells, "result"),
                                        " for ", Counted(wanted, "cell"));
}

// The shards are given as ranges, since their count can be huge.
std::string MissingShards(const std::map<int, const Part*>& present, int count) {
  std::vector<std::string> gaps;
  int next = 0;
  const auto skip_to = [&](int index) {
    if (index > next)
      gaps.push_back(index == next + 1 ? StrCat(next) : StrCat(next, "-", index - 1));
  };
  for (const auto& [index, part] : present) {
    skip_to(index);
    next = index + 1;
  }
  skip_to(count);
  return StrJoin(gaps, ",");
}

void RequireOneWholeRun(const std::vector<Part>& parts) {
  // The shard that differs from most others is to blame, even if it comes first.
  std::map<Identity, int> votes;
  for (const Part& part : parts) ++votes[CommonPart(part.run)];
  const Part& typical = *std::ranges::max_element(
      parts, {}, [&](const Part& part) { return votes[CommonPart(part.run)]; });

  std::vector<std::string> problems;
  std::map<int, const Part*> present;
  CellDigest cells;
  for (const Part& part : parts) {
    if (const std::string mismatch = Mismatch(part.run, typical.run); !mismatch.empty()) {
      problems.push_back(StrCat(part.Name(), " does not match ", typical.folder, ": ", mismatch));
    } else if (const auto [first, added] = present.emplace(part.run.shard.index, &part); !added) {
      problems.push_back(StrCat(first->second->Name(), " is doubled by ", part.folder));
    } else if (const std::string damage = Damage(part); !damage.empty()) {
      problems.push_back(part.Name() + " " + damage);
    } else {
      cells += part.run.selected;
    }
  }
  const int count = typical.run.shard.count;
  if (const int64_t absent = count - std::ssize(present); absent > 0) {
    problems.push_back(StrCat(absent == 1 ? "shard " : "shards ", MissingShards(present, count),
                              " of ", count, absent == 1 ? " is" : " are", " missing"));
  }
  if (problems.empty() && cells != typical.run.matrix && !typical.run.is_open_ended()) {
    problems.emplace_back(
        "the shards overlap or leave cells out, as when they were not given the same timings");
  }
  if (!problems.empty()) throw InvalidInput("cannot merge: ", StrJoin(problems, "; "));
}

void RequireOneBuild(const std::vector<Part>& parts) {
  UsedCodeComparison comparison;
  for (const Part& part : parts) {
    ReadResults(part.folder, [&](const Result& result) {
      if (const std::optional<std::string> path = comparison.FindConflict(result.build))
        throw InvalidInput("cannot merge: ", part.Name(), " used another build of ", *path);
    });
  }
}

void RequireApart(const std::string& out, const std::string& shard) {
  const std::string a = fs::weakly_canonical(fs::absolute(out)) / "";
  const std::string b = fs::weakly_canonical(fs::absolute(shard)) / "";
  for (const char* part :
       {+kFailuresFolder, +kTriagesFolder, +kFindingsFolder, +kGraphsFolder, +kFromShardsFolder}) {
    if (a == b || b.starts_with(StrCat(a, part, "/")) || a.starts_with(StrCat(b, part, "/")))
      throw InvalidInput("merging into ", out, " would overwrite the shard in ", shard);
  }
}

// A shard that ran no cell says nothing of the passes.
bool PassesWereIdle(const std::vector<Part>& parts) {
  bool were_idle = false;
  for (const Part& part : parts) {
    const Counts& counts = part.run.totals.all;
    if (counts.cells() == counts.Of(Status::kSkipped)) continue;
    if (!part.run.passes_idle) return false;
    were_idle = true;
  }
  return were_idle;
}

RunRecord Combine(const std::vector<Part>& parts) {
  RunRecord whole = parts[0].run;
  whole.shard = {};
  whole.merged_shards = static_cast<int>(parts.size());
  whole.stopped_at_failure = false;
  whole.passes_idle = PassesWereIdle(parts);
  // The timings only divided the cells, and `assay run --rerun-failed` does not need them here.
  if (whole.identity.contains("timings")) whole.identity["timings"] = "";
  for (const Part& part : std::span(parts).subspan(1)) {
    whole.selected += part.run.selected;
    whole.triage_unfinished |= part.run.triage_unfinished;
    whole.started = std::min(whole.started, part.run.started);
    whole.seconds = std::max(whole.seconds, part.run.seconds);
    whole.jobs = std::max(whole.jobs, part.run.jobs);
    for (size_t i = 0; i < whole.rules.size(); ++i) {
      whole.rules[i].matched += part.run.rules[i].matched;
      whole.rules[i].fired += part.run.rules[i].fired;
    }
    // Each machine has its own devices.
    for (const CatalogEntry& theirs : part.run.catalog) {
      for (CatalogEntry& ours : whole.catalog) {
        if (ours.listing.kind != theirs.listing.kind ||
            ours.listing.info.name != theirs.listing.info.name)
          continue;
        for (const Device& device : theirs.devices) {
          const auto same = [&](const Device& other) {
            return other.name == device.name && other.simulated == device.simulated;
          };
          if (std::ranges::none_of(ours.devices, same)) ours.devices.push_back(device);
        }
      }
    }
  }
  whole.matrix = whole.selected;
  return whole;
}

// The shard's folder may be gone, or on another machine, so a rerun writes below the merged one.
void Relocate(const std::string& shard, const FileList& shard_files, const std::string& out,
              Result& result) {
  std::vector<std::string> lines = Split(CauseOf(result), '\n');
  for (std::string& line : lines) {
    const std::string_view label = kFindingLabel.substr(1);
    if (line.starts_with(label) && line.find('/') != std::string::npos)
      line = StrCat(label, out, "/", kFindingsFolder, line.substr(line.rfind('/')));
  }
  std::string message = StrJoin(lines, "\n");
  if (!result.rerun.empty()) result.rerun = WithOutputFolder(result.rerun, out);
  const fs::path from = fs::path(shard) / result.folder;
  std::error_code error;
  if (IsFailureFolder(result.folder) && fs::is_directory(fs::symlink_status(from, error))) {
    const FolderWriter writer(out);
    writer.Copy(shard, shard_files, result.folder, result.folder);
    const std::string command = result.folder + "/command.txt";
    const bool is_edited = shard_files.Contains(command) && shard_files.UserChanges(command);
    if (!result.rerun.empty() && !is_edited) writer.Write(command, result.rerun + "\n");
  } else if (!result.folder.empty()) {
    message += StrCat("\nnot saved: ", shard, " has no folder ", result.folder);
    result.folder.clear();
  }
  result.message = result.rerun.empty() ? message : StrCat(message, kRerunLabel, result.rerun);
}

}  // namespace

RunRecord MergeShards(const MergeRequest& request) {
  if (request.shards.empty()) throw InvalidInput("name the shards' output folders");
  std::vector<Part> parts;
  for (const std::string& folder : request.shards) {
    RunRecord& run = parts.emplace_back(folder, ReadRun(folder)).run;
    run.policy = request.choose_policy(run.policy);
    RequireApart(request.out, folder);
  }
  RequireOneWholeRun(parts);
  RequireOneBuild(parts);
  std::ranges::sort(parts, {}, [](const Part& part) { return part.run.shard.index; });

  RunRecord whole = Combine(parts);
  whole.command = request.command;
  whole.directory = fs::current_path();
  const bool is_fuzzing = whole.identity.contains("fuzzed by");
  std::vector<FolderPart> replaced = {FolderPart::kFromShards};
  if (is_fuzzing) replaced.insert(replaced.end(), {FolderPart::kFindings, FolderPart::kGraphs});
  OutputFolder merged(request.out, whole, nullptr, replaced);
  const std::string out = AbsoluteArgument(request.out);
  OccurrencesByCause findings;
  for (const Part& part : parts)
    ReadResults(part.folder, [&](const Result& result) { CountFindings(result, findings); });
  CopiedExtras extras;
  UlpTable ulps;
  std::string without_ulps;
  for (const Part& part : parts) {
    const FileList files(part.folder);
    ShardContents contents{part.folder, part.run.shard.index, is_fuzzing};
    OccurrencesByCause own_findings;
    ReadResults(part.folder, [&](Result result) {
      Relocate(part.folder, files, out, result);
      if (!result.folder.empty()) contents.failures.insert(result.folder);
      CountFindings(result, own_findings);
      merged.Add(result);
    });
    for (const auto& [name, own] : own_findings) {
      contents.findings[StrCat(kFindingsFolder, "/", name)] =
          own.lowest_rank() == findings[name].lowest_rank();
    }
    CopyShardExtras(request, contents, extras);
    if (is_fuzzing) ulps.AddFolder(part.folder);
    if (part.run.HasVerdict() && !fs::exists(fs::path(part.folder) / kUlpsFile))
      without_ulps = part.Name();
  }
  WriteOccurrences(request.out, kFindingsFolder, findings);
  if (is_fuzzing) MergeCampaignFiles(request.shards, request.out);
  if (!ulps.empty()) {
    FolderWriter(request.out).Write(kUlpsFile, ulps.ToTsv());
    if (!without_ulps.empty())
      request.say(
          StrCat(kUlpsFile, " lacks the graphs of ", without_ulps, ", which has no such table"));
  }
  for (const auto& [name, occurrences] : findings) {
    request.say(StrCat(request.out, "/", kFindingsFolder, "/", name, ": ",
                       Counted(occurrences.count, "cell")));
  }
  if (extras.triages > 0) {
    request.say(StrCat("copied ", Counted(extras.triages, "triage folder"), " to ", request.out,
                       "/", kTriagesFolder));
  }
  if (extras.files > 0) {
    request.say(StrCat("copied ", Counted(extras.files, "other file"), " of the shards to ",
                       request.out, "/", kFromShardsFolder));
  }
  merged.Finish(request.program);
  if (!merged.run().complete) throw Unavailable("a shard changed while it was being merged");
  return merged.run();
}

}  // namespace assay
