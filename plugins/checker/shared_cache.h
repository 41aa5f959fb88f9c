// GroupQueryAttention may write its present cache over its past one. The rows that no token has
// reached then keep what they held, where the oracle has zeros.
#ifndef ASSAY_PLUGINS_CHECKER_SHARED_CACHE_H_
#define ASSAY_PLUGINS_CHECKER_SHARED_CACHE_H_

#include "assay/plugin/components.h"

namespace assay {

// Returns the evidence with zeros for each such row, in all the backend's runs.
Evidence WithUnusedCacheRowsCleared(Evidence evidence);

}  // namespace assay

#endif  // ASSAY_PLUGINS_CHECKER_SHARED_CACHE_H_
