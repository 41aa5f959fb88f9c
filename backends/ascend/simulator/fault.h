// How a simulated call fails. The entry points turn a Fault into a status and a message.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_FAULT_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_FAULT_H_

#include <stdexcept>
#include <string>
#include <type_traits>

#include "assay/backends/ascend/simulator/control.h"
#include "assay/base/str_cat.h"

namespace assay::ascend::sim {

class Fault : public std::runtime_error {
 public:
  Fault(aclError code, const std::string& text, AssaySimMisuse misuse = ASSAY_SIM_ANY_MISUSE)
      : std::runtime_error(text), code_(code), misuse_(misuse) {}

  aclError code() const { return code_; }
  // ASSAY_SIM_ANY_MISUSE if the caller is not to blame.
  AssaySimMisuse misuse() const { return misuse_; }

 private:
  aclError code_;
  AssaySimMisuse misuse_;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Throw(AssaySimMisuse misuse, aclError code,
                                                  const Parts&... parts) {
  throw Fault(code, StrCat(parts...), misuse);
}

// Literals decay, so that messages of one pattern share an instantiation.
template <typename... Parts>
[[noreturn]] void Misuse(AssaySimMisuse misuse, aclError code, const Parts&... parts) {
  Throw<std::decay_t<const Parts>...>(misuse, code, parts...);
}

template <typename... Parts>
void CheckArgument(bool valid, aclError code, const Parts&... parts) {
  if (!valid) Misuse(ASSAY_SIM_BAD_ARGUMENT, code, parts...);
}

// A first phase's refusal.
template <typename... Parts>
void Require(bool valid, const Parts&... parts) {
  if (!valid) Misuse(ASSAY_SIM_ANY_MISUSE, ACLNN_ERR_PARAM_INVALID, parts...);
}

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_FAULT_H_
