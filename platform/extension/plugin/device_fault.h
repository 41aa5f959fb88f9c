// How a backend says that its device has faulted, so that its process runs no further cell.
#ifndef ASSAY_PLUGIN_DEVICE_FAULT_H_
#define ASSAY_PLUGIN_DEVICE_FAULT_H_

#include <string_view>

namespace assay {

// It logs a message under this source. docs/plugins.md promises the text to plugins in any
// language.
inline constexpr std::string_view kDeviceFaultSource = "device fault";

}  // namespace assay

#endif  // ASSAY_PLUGIN_DEVICE_FAULT_H_
