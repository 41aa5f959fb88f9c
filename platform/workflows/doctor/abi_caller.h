// Calls a component through the bare ABI, and checks that it keeps the rules of a call.
#ifndef ASSAY_WORKFLOWS_DOCTOR_ABI_CALLER_H_
#define ASSAY_WORKFLOWS_DOCTOR_ABI_CALLER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/plugin/components.h"
#include "assay/plugin/host_bridge.h"

namespace assay::doctor {

// A check's process writes its verdicts, and what it is doing, to these descriptors.
inline constexpr int kVerdictsDescriptor = 3;
inline constexpr int kActivityDescriptor = 4;

// Ends the check and its process. Any thread may call it, and so may a signal handler.
[[noreturn]] void EndCheck(Verdict::Kind kind, std::string_view message);
// Ends the check, and lets the process go on to the next.
void RecordPass(std::string_view text);
// Reads what those two functions wrote.
std::vector<Verdict> ParseVerdicts(std::string_view records);

// From now on, touching memory that a AbiCaller has taken back fails the check. Other faults go to
// the handler that is already there.
void CatchUseOfReturnedMemory();

enum class Watch {
  // The caller checks only that errors are reported properly.
  kErrors,
  // It also delays taking each returned value, which shows a buffer that threads share.
  kSharing,
  // It checks errors, and the ownership of what the component is given and returns.
  kOwnership,
  // It checks those with tensors that have no deleter.
  kLending,
};

struct CallOutputs {
  std::vector<Value> values;
  std::optional<Model> model;
  std::vector<std::pair<std::string, std::string>> texts;
  std::vector<Device> devices;
};

// Only one thread may use it. It ends the check as soon as the component breaks a rule.
class AbiCaller {
 public:
  // The component must outlive this object.
  AbiCaller(const AssayComponent& component, Options options, Host& host,
            Watch watch = Watch::kErrors);

  const AssayComponent& component() const { return component_; }
  Host& host() const { return host_.host(); }
  template <typename Table>
  Table table() const {
    return Widen(static_cast<const Table*>(component_.table));
  }

  // Tells messages what the component was given, such as "a model of Relu".
  void SetDescription(std::string description) { description_ = std::move(description); }
  // Says what is about to be called, in case it never returns.
  void Announce(const char* function);
  // Fails the check, and blames the function that was announced last.
  [[noreturn]] void Fail(std::string_view problem) const;

  // Makes one call. Throws the Error with which the component refused, if it did so properly.
  CallOutputs Invoke(const char* function,
                     const std::function<AssayStatus(const AssayCall*)>& invoke);

  // These make arguments within Invoke()'s `invoke`. Messages use `noun`, such as "input".
  AssayModel* Give(const Model& model);
  AssayValues Give(const std::vector<Value>& values, const char* noun);

  // Call this when the component should have released every tensor.
  void CheckAllReleased();

 private:
  struct TrackedTensor;

  bool WatchesOwnership() const { return watch_ >= Watch::kOwnership; }
  std::string Activity() const;
  void Track(DLManagedTensorVersioned*& slot, const std::string& what);
  // If ownership is watched, this returns a copy that is taken back when the call ends.
  const void* ForThisCall(const void* data, size_t size, const char* what);
  void TakeBack();
  void CheckStatus(const Call& call, AssayStatus status);

  const AssayComponent& component_;
  Options options_;
  HostTable host_;
  Watch watch_;
  std::string description_;
  const char* function_ = "";
  Parcel* parcel_ = nullptr;
  std::vector<struct Pages*> pages_;
  std::vector<TrackedTensor*> tracked_;
  // Each value that the component returned is kept with a copy from that time.
  std::vector<std::pair<Value, Value>> returned_;
};

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_ABI_CALLER_H_
