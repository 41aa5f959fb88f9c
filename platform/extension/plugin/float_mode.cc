#include "assay/plugin/float_mode.h"

#include <cfenv>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "assay/base/str_cat.h"

namespace assay {
namespace {

// The low bits of MXCSR record which exceptions have happened, and control nothing.
constexpr uint16_t kSseControlBits = 0xffc0;
constexpr uint16_t kFlushToZero = 0x8000;
constexpr uint16_t kDenormalsAreZero = 0x0040;

struct KnownModes {
  std::mutex mutex;
  std::map<const AssayPlugin*, PluginFloatMode> by_plugin;
  std::map<const void*, PluginFloatMode*> by_table;
};

KnownModes& AllKnownModes() {
  // An executable may be destroyed while the process exits.
  static KnownModes& known = *new KnownModes;
  return known;
}

}  // namespace

FloatMode FloatMode::Current() {
  femode_t mode;
  fegetmode(&mode);
  return {mode.__control_word, static_cast<uint16_t>(mode.__mxcsr & kSseControlBits)};
}

void FloatMode::Set() const {
  if (*this == Current()) return;
  // The x87 unit would trap on an old exception of other code as soon as its trap is enabled.
  std::feclearexcept(FE_ALL_EXCEPT);
  const femode_t mode{.__control_word = x87, .__mxcsr = sse};
  fesetmode(&mode);
}

std::string DescribeChange(FloatMode before, FloatMode mode) {
  std::vector<std::string> changes;
  for (const auto& [bit, name] : {std::pair(kFlushToZero, "flush-to-zero"),
                                  std::pair(kDenormalsAreZero, "denormals-are-zero")}) {
    if (((before.sse ^ mode.sse) & bit) != 0)
      changes.push_back(StrCat(name, (mode.sse & bit) != 0 ? "" : " off"));
  }

  constexpr const char* kRoundings[] = {"to nearest", "downward", "upward", "toward zero"};
  const auto sse_rounding = [](FloatMode of) { return of.sse >> 13 & 3; };
  const auto x87_rounding = [](FloatMode of) { return of.x87 >> 10 & 3; };
  if (sse_rounding(mode) != sse_rounding(before)) {
    changes.push_back(StrCat("rounding ", kRoundings[sse_rounding(mode)]));
  } else if (x87_rounding(mode) != x87_rounding(before)) {
    changes.push_back(StrCat("x87 rounding ", kRoundings[x87_rounding(mode)]));
  }

  constexpr const char* kPrecisions[] = {"single", "reserved", "double", "extended"};
  const auto precision = [](FloatMode of) { return of.x87 >> 8 & 3; };
  if (precision(mode) != precision(before))
    changes.push_back(StrCat(kPrecisions[precision(mode)], " x87 precision"));

  // Each unit has a bit for each exception, which is clear if that exception traps.
  const auto traps = [](FloatMode of, int bit) { return ((of.x87 & of.sse >> 7) >> bit & 1) == 0; };
  int bit = 0;
  for (const char* exception : {"invalid operations", "subnormal operands", "division by zero",
                                "overflow", "underflow", "inexact results"}) {
    if (traps(mode, bit) != traps(before, bit))
      changes.push_back(StrCat(traps(mode, bit) ? "a" : "no", " trap on ", exception));
    ++bit;
  }
  return changes.empty() && mode != before ? "another floating-point mode" : StrJoin(changes, ", ");
}

PluginFloatMode& PluginFloatMode::Of(const AssayPlugin* plugin) {
  KnownModes& known = AllKnownModes();
  const std::lock_guard lock(known.mutex);
  return known.by_plugin[plugin];
}

PluginFloatMode* PluginFloatMode::Of(const AssayComponent& component) {
  KnownModes& known = AllKnownModes();
  const std::lock_guard lock(known.mutex);
  const auto found = known.by_table.find(component.table);
  return found == known.by_table.end() ? nullptr : found->second;
}

void PluginFloatMode::AddComponent(const AssayComponent& component) {
  KnownModes& known = AllKnownModes();
  const std::lock_guard lock(known.mutex);
  known.by_table[component.table] = this;
}

ScopedFloatMode::ScopedFloatMode(FloatMode mode) : inner_(mode) { inner_.Set(); }

ScopedFloatMode::ScopedFloatMode(PluginFloatMode* plugin)
    : inner_(plugin ? plugin->latest() : outer_), plugin_(plugin) {
  inner_.Set();
}

ScopedFloatMode::~ScopedFloatMode() {
  const FloatMode left = FloatMode::Current();
  // A call that changed nothing must not undo what a call on another thread has set meanwhile.
  if (plugin_ != nullptr && left != inner_) plugin_->latest_ = left;
  if (left != outer_) outer_.Set();
}

}  // namespace assay
