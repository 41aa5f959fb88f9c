#include "assay/plugin/call.h"

namespace assay {
namespace {

void ThrowIfRefused(AssayStatus status) {
  if (status != ASSAY_OK) throw InternalError("the caller refused a result");
}

}  // namespace

template <typename Accept>
AssayStatus Call::Receive(const AssayCall* call, Accept accept) {
  Call& self = *static_cast<Call*>(call->caller);
  const ScopedFloatMode scope(self.float_mode_);
  try {
    accept(self);
    return ASSAY_OK;
  } catch (...) {
    self.fault_ = BackendFailure(self.name_, " returned a bad result: ", CurrentError().what());
    return ASSAY_BACKEND_FAILURE;
  }
}

Call::Call(const AssayComponent& component, const AssayHost* host, const Options& options)
    : name_(component.name) {
  table_ = {
      .struct_size = sizeof(AssayCall),
      .self = component.self,
      .host = host,
      .options = parcel_.Add(options.values),
      .num_options = options.values.size(),
      .caller = this,
      .fail =
          [](const AssayCall* call, AssayStatus status, AssayString message) {
            Receive(call, [&](Call& self) { self.reason_ = FromAbi(message); });
            return status;
          },
      .return_value =
          [](const AssayCall* call, AssayValue* value) {
            return Receive(call, [&](Call& self) { self.values.push_back(Take(value)); });
          },
      .return_model =
          [](const AssayCall* call, AssayModel* returned) {
            return Receive(call, [&](Call& self) { self.model = Take(returned); });
          },
      .return_text =
          [](const AssayCall* call, AssayString key, AssayString text) {
            return Receive(
                call, [&](Call& self) { self.texts.emplace_back(FromAbi(key), FromAbi(text)); });
          },
      .return_device =
          [](const AssayCall* call, const AssayDevice* returned) {
            return Receive(call, [&](Call& self) {
              const AssayDevice device = Widen(returned);
              self.devices.push_back({std::string(FromAbi(device.name)), device.capacity,
                                      device.simulated != 0, std::string(FromAbi(device.details))});
            });
          }};
}

void Call::ThrowIfFaulty() const {
  if (fault_) throw Error(*fault_);
}

void Call::Finish(AssayStatus status) const {
  ThrowIfFaulty();
  if (status == ASSAY_OK && !reason_) return;
  if (status == ASSAY_OK)
    throw InternalError(name_, " returned ASSAY_OK after it had failed with: ", *reason_);
  const bool known = status >= ASSAY_INVALID_INPUT && status <= ASSAY_CRASHED;
  const std::string reason = reason_.value_or("");
  throw Error(
      known ? static_cast<ErrorKind>(status) : ErrorKind::kInternal,
      reason.empty() ? StrCat(name_, " returned status ", status, " and no reason") : reason);
}

void Reply::Return(std::span<const Value> values) const {
  Parcel parcel;
  for (const Value& value : values) ThrowIfRefused(call_->return_value(call_, parcel.Add(value)));
}

void Reply::Return(const Model& model) const {
  ThrowIfRefused(call_->return_model(call_, Parcel().Add(model)));
}

void Reply::Return(std::string_view key, std::string_view text) const {
  ThrowIfRefused(call_->return_text(call_, ToAbi(key), ToAbi(text)));
}

void Reply::Return(const Device& device) const {
  const AssayDevice table{sizeof(AssayDevice), ToAbi(device.name), device.capacity,
                          device.simulated, ToAbi(device.details)};
  ThrowIfRefused(call_->return_device(call_, &table));
}

AssayStatus Serve(const AssayCall* call, const std::function<void(const Reply&)>& body) noexcept {
  try {
    body(Reply(call));
    return ASSAY_OK;
  } catch (...) {
    const Error error = CurrentError();
    return call->fail(call, static_cast<AssayStatus>(error.kind()), ToAbi(error.what()));
  }
}

}  // namespace assay
