// What the simulator sees of one thread's calls during a scope. It is inert on a device.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_AUDIT_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_AUDIT_H_

#include <string>

#include "assay/backends/ascend/runtime/chip.h"
#include "assay/backends/ascend/runtime/install.h"
#include "assay/backends/ascend/simulator/control.h"

namespace assay::ascend {

class Audit {
 public:
  // The simulator is that chip meanwhile. Null leaves the choice to it.
  Audit(const Install& install, const Chip* chip);
  Audit(const Audit&) = delete;
  Audit& operator=(const Audit&) = delete;
  ~Audit();

  // Empty if there was no misuse, and no more than `kept` things are left.
  std::string Findings(size_t kept) const;

 private:
  template <typename Function>
  Function* Control(const char* name) const;

  const Install& install_;
  AssaySimScope* scope_ = nullptr;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_AUDIT_H_
