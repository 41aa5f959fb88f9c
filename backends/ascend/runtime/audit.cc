#include "assay/backends/ascend/runtime/audit.h"

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay::ascend {

template <typename Function>
Function* Audit::Control(const char* name) const {
  return reinterpret_cast<Function*>(install_.Find(StrCat("assaySim", name)));
}

Audit::Audit(const Install& install, const Chip* chip) : install_(install) {
  if (!install.simulated()) return;
  scope_ = Control<decltype(assaySimOpenScope)>("OpenScope")();
  // If this does not take effect, the chip's name shows it.
  const auto set_chip = Control<decltype(assaySimSetChip)>("SetChip");
  if (chip && set_chip) set_chip(scope_, chip->name);
}

Audit::~Audit() {
  if (scope_) Control<decltype(assaySimCloseScope)>("CloseScope")(scope_);
}

std::string Audit::Findings(size_t kept) const {
  if (scope_ == nullptr) return "";
  const std::string misuse = Control<decltype(assaySimListMisuse)>("ListMisuse")(scope_);
  if (!misuse.empty()) return "the simulator reports misuse: " + OneLine(misuse);
  const size_t live =
      Control<decltype(assaySimCountLeaks)>("CountLeaks")(scope_, ASSAY_SIM_ANY_RESOURCE);
  if (live <= kept) return "";
  return StrCat("the simulator reports a leak of ", live - kept,
                " of these: ", OneLine(Control<decltype(assaySimListLeaks)>("ListLeaks")(scope_)));
}

}  // namespace assay::ascend
