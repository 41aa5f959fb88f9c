// Calls a component through the bare ABI, and watches it keep the rules of a call.
#ifndef ASSAY_WORKFLOWS_DOCTOR_PROBE_H_
#define ASSAY_WORKFLOWS_DOCTOR_PROBE_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/plugin/components.h"
#include "assay/plugin/host_bridge.h"

namespace assay::doctor {

// What a check's process has beside its standard ones: for its verdicts, and for what it is doing.
inline constexpr int kVerdictsDescriptor = 3;
inline constexpr int kActivityDescriptor = 4;

// Ends the check and its process. Any thread may call it, and so may a signal handler.
[[noreturn]] void Conclude(Verdict::Kind kind, std::string_view message);
// Ends the check alone.
void RecordPass(std::string_view text);
// What those two wrote.
std::vector<Verdict> ParseVerdicts(std::string_view records);

// From now on, touching what a Probe has taken back concludes the check. Other faults go to the
// handler that is already there.
void CatchUseOfReturnedMemory();

enum class Watch {
  // Only that errors are reported properly.
  kErrors,
  // The same, but slow to take each value that is returned.
  kSharing,
  // Also the ownership of what the component is given and returns.
  kOwnership,
  // The same, with tensors that have no deleter.
  kLending,
};

struct Answer {
  std::vector<Value> values;
  std::optional<Model> model;
  std::vector<std::pair<std::string, std::string>> texts;
  std::vector<Device> devices;
};

// For one thread. A rule that is broken concludes the check.
class Probe {
 public:
  // The component outlives it.
  Probe(const AssayComponent& component, Options options, Host& host, Watch watch = Watch::kErrors);

  const AssayComponent& component() const { return component_; }
  template <typename Table>
  Table table() const {
    return Widen(static_cast<const Table*>(component_.table));
  }

  // For messages: "a model of Relu".
  void SetOccasion(std::string occasion) { occasion_ = std::move(occasion); }
  // Says what is about to be called, in case it never returns.
  void Announce(const char* function);
  // Of the function that was announced last.
  [[noreturn]] void Fail(std::string_view breach) const;

  // Makes one call. Throws the Error with which the component refused, if it did so properly.
  Answer Ask(const char* function, const std::function<AssayStatus(const AssayCall*)>& invoke);

  // Arguments, from within Ask()'s `invoke`. `noun` is for messages: "input".
  AssayModel* Give(const Model& model);
  AssayValues Give(const std::vector<Value>& values, const char* noun);

  // Once the component should hold nothing more.
  void Audit();

 private:
  struct Loan;

  bool WatchesOwnership() const { return watch_ >= Watch::kOwnership; }
  std::string Activity() const;
  void Lend(DLManagedTensorVersioned*& slot, const std::string& what);
  // A copy that is taken back when this call ends, if ownership is watched.
  const void* ForThisCall(const void* data, size_t size, const char* what);
  void TakeBack();
  void JudgeStatus(const Call& call, AssayStatus status);

  const AssayComponent& component_;
  Options options_;
  HostTable host_;
  Watch watch_;
  std::string occasion_;
  const char* function_ = "";
  Parcel* parcel_ = nullptr;
  std::vector<struct Pages*> pages_;
  std::vector<Loan*> loans_;
  // Each value that the component returned, with a copy from that time.
  std::vector<std::pair<Value, Value>> returned_;
};

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_PROBE_H_
