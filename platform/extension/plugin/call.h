// The two ends of an AssayCall. Exceptions become a status at one, and return at the other.
#ifndef ASSAY_PLUGIN_CALL_H_
#define ASSAY_PLUGIN_CALL_H_

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/base/error.h"
#include "assay/plugin/backend.h"
#include "assay/plugin/float_mode.h"
#include "assay/plugin/marshal.h"

namespace assay {

// How AssayBackendTraits holds a BackendTraits.
inline constexpr int kLevelBits = 64;
inline constexpr std::pair<uint64_t, bool BackendTraits::*> kFeatureBits[] = {
    {ASSAY_FEATURE_SNAPSHOTS, &BackendTraits::snapshots},
    {ASSAY_FEATURE_EXPOSES_VALUES, &BackendTraits::exposes_values},
    {ASSAY_FEATURE_HOST_OPERATORS, &BackendTraits::host_operators},
    {ASSAY_FEATURE_ROUNDS, &BackendTraits::rounds}};

// The caller's end.
class Call {
 public:
  // All three outlive it.
  Call(const AssayComponent& component, const AssayHost* host, const Options& options);

  const AssayCall* table() const { return &table_; }
  Parcel& parcel() { return parcel_; }

  // Throws what the component, which returned `status`, failed with.
  void Finish(AssayStatus status) const;
  // Only if it returned something malformed.
  void ThrowIfFaulty() const;
  // What it gave to `fail`.
  const std::optional<std::string>& reason() const { return reason_; }

  // What it returned.
  std::vector<Value> values;
  std::optional<Model> model;
  std::vector<std::pair<std::string, std::string>> texts;
  std::vector<Device> devices;

 private:
  template <typename Accept>
  static AssayStatus Receive(const AssayCall* call, Accept accept);

  const char* name_;
  // The functions that take results run in the mode of the caller.
  const FloatMode float_mode_ = FloatMode::Current();
  Parcel parcel_;
  AssayCall table_;
  std::optional<std::string> reason_;
  // In what it returned. It counts even if the component ignores it.
  std::optional<Error> fault_;
};

// The component's end.
class Reply {
 public:
  explicit Reply(const AssayCall* call) : call_(call) {}

  // The component's `self`.
  template <typename T>
  T& self() const {
    return *static_cast<T*>(call_->self);
  }
  Options options() const { return {Take(call_->options, call_->num_options)}; }

  void Return(std::span<const Value> values) const;
  void Return(const Model& model) const;
  void Return(std::string_view key, std::string_view text) const;
  void Return(const Device& device) const;

 private:
  const AssayCall* call_;
};

// Runs the body of a component function.
AssayStatus Serve(const AssayCall* call, const std::function<void(const Reply&)>& body) noexcept;

}  // namespace assay

#endif  // ASSAY_PLUGIN_CALL_H_
