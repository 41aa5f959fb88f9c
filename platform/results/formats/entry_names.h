// The names of what triage, fuzzing and merging put into an output folder.
#ifndef ASSAY_RESULTS_FORMATS_ENTRY_NAMES_H_
#define ASSAY_RESULTS_FORMATS_ENTRY_NAMES_H_

#include <string_view>

namespace assay {

inline constexpr char kTriageFile[] = "triage.json";
inline constexpr char kSummaryFile[] = "summary.md";
inline constexpr char kTestFile[] = "reduced_test.cc";
inline constexpr char kIssueFile[] = "issue.md";
inline constexpr char kFindingFile[] = "finding.toml";
inline constexpr char kReproFile[] = "repro.py";
inline constexpr char kReproToolFile[] = "repro_tool.py";
inline constexpr char kReducedFolder[] = "reduced";
inline constexpr char kTriageFormat[] = "\"assay-triage\"";
// These hold a triage folder for each distinct failure: of a run, and of fuzzing.
inline constexpr char kTriagesFolder[] = "triage";
inline constexpr char kFindingsFolder[] = "findings";
inline constexpr char kUlpsFile[] = "ulps.tsv";
inline constexpr char kCoverageFile[] = "coverage.tsv";
inline constexpr char kRefusedFile[] = "refused.txt";
inline constexpr char kKnownFindingsFile[] = "known-findings.toml";
inline constexpr char kGraphsFolder[] = "graphs";
// An invented graph's name is this, and its number.
inline constexpr std::string_view kGraphPrefix = "graph_";
// It holds what a merge found in its shards besides their results, in a folder for each shard.
inline constexpr char kFromShardsFolder[] = "from-shards";
// The reports of an earlier run get these names, so that no CI system shows them as new.
inline constexpr char kStaleJunitFile[] = "junit.xml.stale";
inline constexpr char kStaleHtmlFile[] = "report.stale.html";

// In the message of a fuzzed cell, this label comes before the folder of a finding.
inline constexpr std::string_view kFindingLabel = "\nfinding: ";
// This one comes before the id of a known finding.
inline constexpr std::string_view kKnownAsLabel = "\nknown as: ";

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_ENTRY_NAMES_H_
