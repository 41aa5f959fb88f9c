// A triage as a bug report.
#ifndef ASSAY_WORKFLOWS_TRIAGE_SUMMARY_H_
#define ASSAY_WORKFLOWS_TRIAGE_SUMMARY_H_

#include <string>

#include "assay/workflows/triage/folder.h"

namespace assay {

// Returns Markdown. `model_text` may be empty.
std::string Summary(const Triage& triage, const Cause& cause, const Provenance& provenance,
                    const std::string& model_text, const std::string& rerun);

// Returns a report for the tool's own tracker. It has no folder of this machine, and no name of a
// cell.
std::string IssueText(const Triage& triage, const Cause& cause, const Provenance& provenance,
                      const std::string& model_text, const std::string& script);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_SUMMARY_H_
