// Opens plugin libraries.
#ifndef ASSAY_PLUGIN_LOADER_H_
#define ASSAY_PLUGIN_LOADER_H_

#include <string>

#include "assay/plugin/abi.h"

namespace assay {

// What the library's entry point returns. The library stays loaded for good.
const AssayPlugin* OpenPlugin(const std::string& path);

}  // namespace assay

#endif  // ASSAY_PLUGIN_LOADER_H_
