// The JSON of run.json and results.jsonl. docs/formats.md describes it.
#ifndef ASSAY_RESULTS_FORMATS_FORMATS_H_
#define ASSAY_RESULTS_FORMATS_FORMATS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/engine/steps/catalog.h"
#include "assay/matrix/matrix.h"
#include "assay/results/formats/totals.h"

namespace assay {

struct JsonObject;

// This counts what a rule of --expect did. Shards have the same rules, so their counts add up.
struct RuleUse {
  // This is the rule's "file:line".
  std::string where;
  std::string reason;
  // The rule selected `matched` cells, and `fired` of them failed as it says.
  int64_t matched = 0;
  int64_t fired = 0;
};

// An identity has all that decides a matrix's cells and verdicts, under names such as "seed". It
// holds no path, so it is the same on every machine.
using Identity = std::map<std::string, std::string>;

// Returns text such as "seed is '2', not '1'", or "" if the two are the same.
std::string DifferenceBetween(const Identity& found, const Identity& wanted);

struct RunRecord {
  std::vector<std::string> command;
  std::string directory;
  // The time is in UTC, as in RFC 3339.
  std::string started;
  uint64_t seed = 0;
  Shard shard;
  int jobs = 1;
  Identity identity;
  // `selected` covers this shard's cells, and `matrix` those of all shards.
  CellDigest selected;
  CellDigest matrix;
  // A run is complete once each selected cell has its result.
  bool complete = false;
  bool stopped_at_failure = false;
  // This is true from the end of a run with --triage until its last failure has been triaged.
  bool triage_unfinished = false;
  // This is true if only the oracle ran, and the passes changed none of its graphs.
  bool passes_idle = false;
  // It is 0 unless the folder is from a merge.
  int merged_shards = 0;
  // These are the ids of the known findings that a campaign found to be fixed.
  std::vector<std::string> fixed_findings;
  ExitPolicy policy;
  // This is true of a shard that no merge follows, as in a Bazel test. It is not stored.
  bool stands_alone = false;
  // A test program passes under Bazel and CTest even if it runs no test. It is not stored either.
  bool may_skip_all = false;
  // A catalog that was read from a file lacks summaries, options and levels.
  Catalog catalog;
  std::vector<RuleUse> rules;
  // A file gives back only the counts of `all` and the keys of `without_verdict`.
  Totals totals;
  double seconds = 0;

  // A run that fuzzes for some time does not know its cells before it ends.
  bool is_open_ended() const { return identity.contains("seconds"); }
  // Returns how many cells fail the run.
  int64_t failed() const { return totals.all.Failing(policy); }
  // Returns whether any cell was found right or wrong.
  bool HasVerdict() const;

  // Each names what the run was to test and did not, which makes it exit with 2. Each is empty if
  // there is nothing, or if only the rest of the run or the other shards could tell.
  std::string DescribeUntestedBackends() const;
  std::string DescribeUntestedAxes() const;
  std::string DescribeUntestedPasses() const;
  // Returns all three, each on a line of its own.
  std::string DescribeUntested() const;
};

std::string RunToJson(const RunRecord& run);
RunRecord RunFromJson(std::string_view text);
// Returns nothing unless the text is the run.json of an Assay output folder.
std::optional<int> FormatVersionOf(std::string_view json);

std::string TimingsToJson(const Timings& timings);
Timings TimingsFromJson(std::string_view text);

// Rounds a time to microseconds, and bounds it.
double StoredSeconds(double seconds);
JsonObject AxesToJson(const Mode& mode);

// Returns one line, without its newline. Any thread may call it.
std::string ResultToJson(const Result& result);
Result ResultFromJson(std::string_view line);

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_FORMATS_H_
