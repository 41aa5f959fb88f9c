// One triage while it is under way: its trials, and what they have shown so far.
#ifndef ASSAY_WORKFLOWS_TRIAGE_INQUIRY_H_
#define ASSAY_WORKFLOWS_TRIAGE_INQUIRY_H_

#include <string>
#include <vector>

#include "assay/base/stopwatch.h"
#include "assay/workflows/triage/triage.h"

namespace assay {

// What a smaller case must keep, to fail in the same way.
std::string SymptomOf(const Result& result);

// While it lives, the lab throws Lab::Stopped once the budget is spent.
class Inquiry {
 public:
  Inquiry(const TriageRequest& asked, Lab& own_lab);
  Inquiry(const Inquiry&) = delete;
  Inquiry& operator=(const Inquiry&) = delete;
  ~Inquiry() { lab.set_patience(nullptr); }

  // In the failure's mode, but for the level.
  Trial Try(const SpecimenPtr& specimen, int level, TrialOptions options = {});
  // With the failure's status.
  bool Fails(const SpecimenPtr& specimen, int level, std::vector<std::string> without = {});
  bool Cures(const SpecimenPtr& specimen, std::vector<std::string> without);

  // Tells whoever asked of the triage as it now stands.
  void Publish();
  Triage Finish();

  const TriageRequest& request;
  Lab& lab;
  const SpecimenPtr original;
  const Mode mode;
  Triage triage;

 private:
  double Timeout() const;
  void Pace(const Result& result);

  const Stopwatch stopwatch_;
  // Of the trials that have ended.
  double slowest_ = 0;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_INQUIRY_H_
