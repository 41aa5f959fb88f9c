// Refuses what a backend does not offer, in the same words wherever it is asked for.
#ifndef ASSAY_PLUGIN_REQUESTS_H_
#define ASSAY_PLUGIN_REQUESTS_H_

#include <string>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay {

// A backend that lists no levels takes any.
void CheckLevel(const std::string& name, const std::vector<int>& levels, int level);

// Likewise, one that lists no passes.
void CheckSkippable(const std::string& name, Backend& backend, const Options& options,
                    const std::string& pass);

}  // namespace assay

#endif  // ASSAY_PLUGIN_REQUESTS_H_
