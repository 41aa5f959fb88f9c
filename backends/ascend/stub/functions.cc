// Declares each of CANN's functions to the stubs.
#include <string>
#include <string_view>

#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/simulator/kernel_launch.h"
#include "assay/stub/api_function.h"

namespace assay::ascend {
namespace {

// A role for the parameter of that name, in the functions that start and end so.
struct Role {
  std::string_view prefix;
  std::string_view suffix;
  std::string_view parameter;
  std::string_view role;
};

constexpr Role kRoles[] = {
    {"acl", "Init", "configPath", "text"},
    {"aclrtGetDeviceCount", "", "count", "out"},
    {"aclrtGetDevice", "", "deviceId", "out"},
    {"aclrtGetCurrentContext", "", "context", "out"},
    {"aclrtGetMemInfo", "", "freeBytes", "out"},
    {"aclrtGetMemInfo", "", "totalBytes", "out"},
    {"aclrt", "", "status", "out"},
    {"aclrtCreateContext", "", "context", "new"},
    {"aclrtDestroyContext", "", "context", "delete"},
    {"aclrtCreateStream", "", "stream", "new"},
    {"aclrtDestroyStream", "", "stream", "delete"},
    {"aclrtCreateEvent", "", "event", "new"},
    {"aclrtDestroyEvent", "", "event", "delete"},
    {"aclrtMalloc", "", "devPtr", "new"},
    {"aclrtMalloc", "", "hostPtr", "new"},
    {"aclrtFree", "", "devPtr", "delete"},
    {"aclrtFree", "", "hostPtr", "delete"},
    {"aclDestroy", "", "tensor", "delete"},
    {"aclDestroy", "", "scalar", "delete"},
    {"aclDestroy", "", "array", "delete"},
    {"aclDestroy", "", "list", "delete"},
    {"aclDestroy", "", "executor", "delete"},
    {"aclnn", "GetWorkspaceSize", "workspaceSize", "out"},
    {"aclnn", "GetWorkspaceSize", "executor", "new"},
};

// From "(a, b)".
std::string ParametersOf(std::string_view function, std::string_view arguments) {
  std::string text = " " + std::string(arguments.substr(1, arguments.size() - 2)) + ",";
  for (const Role& role : kRoles) {
    if (!function.starts_with(role.prefix) || !function.ends_with(role.suffix)) continue;
    const size_t at = text.find(" " + std::string(role.parameter) + ",");
    if (at != std::string::npos) text.insert(at, " " + std::string(role.role));
  }
  text.pop_back();
  if (function.starts_with("aclCreate")) text += " -> new handle";
  if (function == "aclrtGetSocName" || function == "aclGetRecentErrMsg") text += " -> text result";
  return text;
}

// None is a code for bad arguments, which a backend could take for a lack of support.
std::optional<int64_t> FailureOf(std::string_view function) {
  if (function == "aclGetRecentErrMsg" || function == "aclDataTypeSize") return std::nullopt;
  if (function.starts_with("aclCreate") || function == "aclrtGetSocName") return 0;
  if (function.starts_with("aclrtMalloc")) return ACL_ERROR_RT_MEMORY_ALLOCATION;
  if (function.starts_with("aclrtSynchronize")) return ACL_ERROR_RT_AICORE_EXCEPTION;
  return function.starts_with("aclrt") ? ACL_ERROR_RT_INTERNAL_ERROR : ACLNN_ERR_RUNTIME_ERROR;
}

}  // namespace
}  // namespace assay::ascend

#define TEXT_OF(arguments) #arguments
#define STUB(result, name, parameters, arguments)                          \
  ASSAY_STUB(name, assay::ascend::ParametersOf(#name, TEXT_OF(arguments)), \
             assay::ascend::FailureOf(#name));
ASSAY_CANN_FUNCTIONS(STUB)
ASSAY_STUB(assaySimLaunchKernelAsync, "text name, blocks, kernel, stream",
           ACL_ERROR_RT_INTERNAL_ERROR);
