// The folder that a triage leaves. docs/triage.md describes it.
#ifndef ASSAY_WORKFLOWS_TRIAGE_FOLDER_H_
#define ASSAY_WORKFLOWS_TRIAGE_FOLDER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/results/folder/locked_folder.h"
#include "assay/workflows/triage/triage.h"

namespace assay {

// It has what a triage's files say beyond the triage itself.
struct Provenance {
  RunSettings settings;
  BackendVariant backend;
  // It stands for so many failing cells, of which these are the first few.
  int64_t occurrences = 1;
  std::vector<std::string> cells;
  // Without it, the cause is the triage's own.
  std::optional<Cause> cause;
};

// Throws if something that is not from a triage has the name of one of a triage's files.
void RefuseForeignTriageFiles(const std::string& folder);

// Writes a triage, or a newer state of it, into `out`. The names of its files start with `prefix`,
// which is empty or ends with a slash. If a user has edited the state before, that moves aside.
void WriteTriage(const LockedFolder& out, const std::string& prefix, const Triage& triage,
                 const Provenance& provenance);

// Says what is to blame: "Pad_Fusion", "no pass".
std::string DescribeBlame(const Triage& triage);

// Returns a few lines for the terminal.
std::string DescribeTriage(const Triage& triage, const Cause& cause, const std::string& folder);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_FOLDER_H_
