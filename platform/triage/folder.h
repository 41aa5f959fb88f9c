// The folder that a triage leaves. docs/triage.md describes it.
#ifndef ASSAY_TRIAGE_FOLDER_H_
#define ASSAY_TRIAGE_FOLDER_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "assay/triage/triage.h"

namespace assay {

inline constexpr char kTriageFile[] = "triage.json";
inline constexpr char kReducedFolder[] = "reduced";
inline constexpr char kSummaryFile[] = "summary.md";
// These hold a triage folder for each distinct failure: of a run, and of fuzzing.
inline constexpr char kTriagesFolder[] = "triage";
inline constexpr char kFindingsFolder[] = "findings";

// What a triage's files say beyond the triage itself.
struct Provenance {
  RunSettings settings;
  std::string backend_version;
  // The failing cells that it stands for: how many, and the first few.
  int64_t occurrences = 1;
  std::vector<std::string> cells;
};

// Replaces an earlier triage's files, and leaves any others alone. Throws if something that is not
// from a triage has one of their names.
void WriteTriage(const std::string& folder, const Triage& triage, const Provenance& provenance);

// Removes the triages' files from the folders in this one, and the folders which that leaves empty.
void RemoveTriages(const std::string& parent);

// Says what is to blame: "Pad_Fusion", "no pass".
std::string DescribeBlame(const Triage& triage);

// A few lines for the terminal.
std::string DescribeTriage(const Triage& triage, const std::string& folder);

// A folder's name for a cause: "onnxruntime-fail-Pad_Fusion-3fa2".
std::string CauseName(const Triage& triage);

}  // namespace assay

#endif  // ASSAY_TRIAGE_FOLDER_H_
