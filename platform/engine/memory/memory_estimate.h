// Estimates the bytes that a case takes beyond those of idle processes. Neither function throws.
#ifndef ASSAY_ENGINE_MEMORY_MEMORY_ESTIMATE_H_
#define ASSAY_ENGINE_MEMORY_MEMORY_ESTIMATE_H_

#include <cstdint>

#include "assay/cases/case_data.h"
#include "assay/host/host.h"

namespace assay {

// Covers one file of a case while the case is loaded.
uint64_t MemoryToRead(const std::string& path, bool is_model);

// Covers the worker, with its oracle and checkers, and one backend's process. An input that is
// absent counts as it is declared.
uint64_t MemoryToRun(const Case& data, Host& host);

}  // namespace assay

#endif  // ASSAY_ENGINE_MEMORY_MEMORY_ESTIMATE_H_
