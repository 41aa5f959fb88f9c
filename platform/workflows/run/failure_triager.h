// How a run reaches triage, so that a program that only runs need not be built with it.
#ifndef ASSAY_WORKFLOWS_RUN_FAILURE_TRIAGER_H_
#define ASSAY_WORKFLOWS_RUN_FAILURE_TRIAGER_H_

namespace assay {

class LockedFolder;
class Session;
struct Selection;

using FailureTriager = void (*)(const LockedFolder& out, const Selection& selection,
                                Session& session, double budget_seconds);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_RUN_FAILURE_TRIAGER_H_
