#include "assay/backends/ascend/simulator/runtime/chips.h"

#include <cstdlib>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/ledger.h"

namespace assay::ascend::sim {
namespace {

const Chip& ChipNamed(std::string_view name, std::string_view source) {
  std::string names;
  for (const Chip& chip : Chips()) {
    if (chip.name == name) return chip;
    names += StrCat(names.empty() ? "" : ", ", chip.name);
  }
  throw Fault(ACL_ERROR_INVALID_PARAM, StrCat(source, " is '", name, "', not one of ", names));
}

}  // namespace

const Chip& ChargedChip() {
  for (const Scope* scope = ChargedScope(); scope != nullptr; scope = scope->parent) {
    if (scope->chip != nullptr) return *scope->chip;
  }
  constexpr char kVariable[] = "ASSAY_SIMULATOR_CHIP";
  const char* name = std::getenv(kVariable);
  return name != nullptr ? ChipNamed(name, kVariable) : Chips().front();
}

aclError assaySimSetChip(Scope* scope, const char* name) {
  const Chip* chip = name != nullptr ? &ChipNamed(name, "the chip") : nullptr;
  OrProcess(scope).chip = chip;
  return ACL_SUCCESS;
}

const char* aclrtGetSocName() { return ChargedChip().soc_name; }

}  // namespace assay::ascend::sim
