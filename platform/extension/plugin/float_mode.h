// Keeps each plugin's floating-point mode away from all other code. docs/abi.md describes it.
#ifndef ASSAY_PLUGIN_FLOAT_MODE_H_
#define ASSAY_PLUGIN_FLOAT_MODE_H_

#include <atomic>
#include <cstdint>
#include <string>

#include "assay/plugin/abi.h"

namespace assay {

// The control bits of a thread's two floating-point units. The initial values are those with which
// a process starts.
struct alignas(4) FloatMode {
  static FloatMode Current();
  // Makes it the mode of this thread.
  void Set() const;

  bool operator==(const FloatMode&) const = default;

  uint16_t x87 = 0x037f;
  uint16_t sse = 0x1f80;
};

// Says how `mode` differs from `before`: "flush-to-zero, rounding upward".
std::string DescribeChange(FloatMode before, FloatMode mode);

// The mode of one plugin. It lasts until the process ends, as the plugin does.
class PluginFloatMode {
 public:
  // The first call for a plugin takes this thread's mode as the one that loading it has left.
  static PluginFloatMode& Of(const AssayPlugin* plugin);
  // Returns null unless AddComponent() has been given a component with the same table.
  static PluginFloatMode* Of(const AssayComponent& component);
  void AddComponent(const AssayComponent& component);

  FloatMode after_loading() const { return after_loading_; }
  FloatMode latest() const { return latest_; }

 private:
  friend class ScopedFloatMode;

  const FloatMode after_loading_ = FloatMode::Current();
  std::atomic<FloatMode> latest_ = after_loading_;
};

// Sets this thread's mode for a call across the ABI, and puts the earlier one back afterwards.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(FloatMode mode);
  // The plugin keeps any change that the call makes. With null, the call starts in the caller's
  // mode.
  explicit ScopedFloatMode(PluginFloatMode* plugin);
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode();

 private:
  const FloatMode outer_ = FloatMode::Current();
  const FloatMode inner_;
  PluginFloatMode* const plugin_ = nullptr;
};

// Returns the result of `call`, which calls one function of the component. It is inlined, so that
// it adds no frame to the backtrace of a crash.
template <typename Function>
[[gnu::always_inline]] inline auto InFloatModeOf(const AssayComponent& component, Function call) {
  const ScopedFloatMode scope(PluginFloatMode::Of(component));
  return call();
}

}  // namespace assay

#endif  // ASSAY_PLUGIN_FLOAT_MODE_H_
