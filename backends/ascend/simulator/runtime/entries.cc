// The core library's exports: assaySimCore_<name> for each function that front.c forwards. Each
// takes the lock, and turns an exception into a status and a message.
#include <algorithm>
#include <mutex>
#include <string_view>
#include <type_traits>

#include "assay/backends/ascend/simulator/runtime/aclnn.h"
#include "assay/backends/ascend/simulator/runtime/callbacks.h"
#include "assay/backends/ascend/simulator/runtime/calls.h"

namespace assay::ascend::sim {
namespace {

aclError Fail(std::string_view call) {
  // Of messages that nobody reads, only the latest are kept.
  constexpr size_t kKept = size_t{16} << 10;
  const Fault fault = Report(call, ChargedScope());
  std::string& errors = ThisThread().errors;
  errors.erase(0, errors.size() - std::min(errors.size(), kKept));
  errors += StrCat(errors.empty() ? "" : "\n", "[simulator] ", fault.what());
  // aclnn has one status for whatever the runtime beneath it says.
  const aclError code = fault.code();
  const bool own =
      code == ACLNN_ERR_PARAM_NULLPTR || code == ACLNN_ERR_PARAM_INVALID || code == ACLNN_ERR_INNER;
  return call.starts_with("aclnn") && !own ? ACLNN_ERR_RUNTIME_ERROR : code;
}

template <typename Result>
Result Failed(const char* call) {
  const aclError code = Fail(call);
  if constexpr (std::is_same_v<Result, aclError>) {
    return code;
  } else {
    return Result();
  }
}

aclnnStatus FirstPhase(const Signature& signature, std::initializer_list<Passed> passed,
                       uint64_t* bytes, aclOpExecutor** executor) {
  const std::lock_guard lock(Lock());
  try {
    return Plan(signature, passed, bytes, executor);
  } catch (...) {
    return Fail(StrCat(signature.name, "GetWorkspaceSize"));
  }
}

aclnnStatus SecondPhase(const char* name, void* workspace, uint64_t bytes, aclOpExecutor* executor,
                        aclrtStream stream) {
  const std::lock_guard lock(Lock());
  try {
    CheckAllowedInCallback(name);
    return Launch(name, workspace, bytes, executor, stream);
  } catch (...) {
    return Fail(name);
  }
}

}  // namespace

#define ASSAY_SIM_FUNCTION(result, name, parameters, arguments) \
  extern "C" result assaySimCore_##name parameters {            \
    const std::lock_guard lock(Lock());                         \
    try {                                                       \
      CheckAllowedInCallback(#name);                            \
      return sim::name arguments;                               \
    } catch (...) {                                             \
      return Failed<result>(#name);                             \
    }                                                           \
  }

#define ASSAY_SIM_OPERATOR(unused, name, parameters, arguments)                                  \
  extern "C" aclnnStatus assaySimCore_aclnn##name##GetWorkspaceSize(                             \
      ASSAY_CANN_UNPARENTHESIZE parameters, uint64_t* bytes, aclOpExecutor** executor) {         \
    return FirstPhase({"aclnn" #name, operators::name, #arguments},                              \
                      {ASSAY_CANN_UNPARENTHESIZE arguments}, bytes, executor);                   \
  }                                                                                              \
  extern "C" aclnnStatus assaySimCore_aclnn##name(void* workspace, uint64_t bytes,               \
                                                  aclOpExecutor* executor, aclrtStream stream) { \
    return SecondPhase("aclnn" #name, workspace, bytes, executor, stream);                       \
  }

// NOLINTBEGIN(readability-identifier-naming): the parameters have CANN's names.
ASSAY_CANN_RUNTIME_FUNCTIONS(ASSAY_SIM_FUNCTION)
ASSAY_CANN_META_FUNCTIONS(ASSAY_SIM_FUNCTION)
ASSAY_SIM_FUNCTIONS(ASSAY_SIM_FUNCTION)
ASSAY_CANN_OPERATORS(ASSAY_SIM_OPERATOR, )
// NOLINTEND(readability-identifier-naming)

}  // namespace assay::ascend::sim
