#include "assay/backends/ascend/runtime/api.h"

#include <cstdlib>

#include "assay/backends/ascend/runtime/audit.h"
#include "assay/backends/ascend/runtime/operators.h"
#include "assay/base/text.h"

namespace assay::ascend {
namespace {

std::string StatusName(int status) {
  switch (status) {
#define ASSAY_CASE(name, number) \
  case number:                   \
    return #number " (" #name ")";
    ASSAY_CANN_ERRORS(ASSAY_CASE)
#undef ASSAY_CASE
    default:
      return StrCat(status);
  }
}

std::string DescribeOperators(const Install& install) {
  std::vector<std::string> missing;
  for (const Aclnn op : UsedOperators()) {
    const std::string name = InfoOf(op).name;
    if (!install.Find(name) || !install.Find(name + "GetWorkspaceSize")) missing.push_back(name);
  }
  const size_t count = UsedOperators().size();
  return StrCat("operators: ", count - missing.size(), " of the ", count, " that the backend calls",
                missing.empty() ? "" : "\nmissing: ", StrJoin(missing, ", "));
}

}  // namespace

void* Resolve(const Install& install, const std::string& function, Host& host) {
  void* real = install.Find(function);
  return real ? host.Intercept(function, real) : nullptr;
}

Api::Api(const Install& install, Host& host) {
  std::vector<std::string> missing;
  const auto resolve = [&](const char* function) {
    void* address = Resolve(install, function, host);
    if (address == nullptr) missing.emplace_back(function);
    return address;
  };
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member.
#define ASSAY_RESOLVE(name) name = reinterpret_cast<decltype(name)>(resolve(#name));
  ASSAY_ASCEND_REQUIRED_FUNCTIONS(ASSAY_RESOLVE)
#undef ASSAY_RESOLVE
  if (!missing.empty())
    throw Unavailable("CANN at ", install.root(), " is broken: it lacks ", StrJoin(missing, ", "));
}

void Api::Initialize() const {
  const aclError status = aclInit(nullptr);
  if (status != ACL_ERROR_REPEAT_INITIALIZE) return Check("aclInit", status);
  aclGetRecentErrMsg();  // Or it would be taken for the cause of the next failure.
}

std::string Api::SocName() const {
  if (const char* name = aclrtGetSocName()) return name;
  const char* cause = aclGetRecentErrMsg();
  throw Unavailable("aclrtGetSocName failed", cause ? ": " : "", OneLine(cause ? cause : ""));
}

Error Api::Failure(const std::string& function, int status) const {
  // The runtime numbers the device's errors from this one on.
  device_faulted |= status / 1000 == ACL_ERROR_RT_INTERNAL_ERROR / 1000;
  fault_lasts |= status == ACL_ERROR_RT_AICORE_TIMEOUT ||
                 status == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT ||
                 status == ACL_ERROR_RT_DRV_INTERNAL_ERROR;
  const char* cause = aclGetRecentErrMsg();
  return BackendFailure(function, " failed with ", StatusName(status), cause ? ": " : "",
                        OneLine(cause ? cause : ""));
}

const Chip& InstalledChip(const Install& install) {
  Host nobody;
  const Api api(install, nobody);
  api.Initialize();
  return IdentifyChip(api.SocName(), nullptr);
}

std::vector<Device> ListDevices(const Install& install, const Chip* wanted) {
  const Audit audit(install, wanted);
  Host nobody;
  const Api api(install, nobody);
  uint32_t count = 0;
  try {
    api.Initialize();
    api.Check("aclrtGetDeviceCount", api.aclrtGetDeviceCount(&count));
    if (count == 0) throw Unavailable("aclrtGetDeviceCount gave 0");
  } catch (const Error& error) {
    throw Unavailable("CANN at ", install.root(), " has no usable device: ", error.what());
  }
  const std::string soc_name = api.SocName();
  const std::string details =
      StrCat(install.Describe(), "\nchip: ", IdentifyChip(soc_name, wanted).name, "\n",
             DescribeOperators(install));
  // CANN renumbers the visible devices, but a name must mean the same one in every process.
  const std::vector<std::string> visible = Split(Environment("ASCEND_RT_VISIBLE_DEVICES"), ',');
  std::vector<Device> devices;
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t number = i < visible.size() ? std::strtoul(visible[i].c_str(), nullptr, 10) : i;
    // Each process has a simulator of its own, so there is nothing to share.
    devices.push_back({.name = StrCat(soc_name, "-", number),
                       .capacity = install.simulated() ? 0 : 1,
                       .simulated = install.simulated(),
                       .details = details});
  }
  return devices;
}

}  // namespace assay::ascend
