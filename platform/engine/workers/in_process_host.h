// Runs jobs on the calling thread, with no isolation and no limits, for a debugger.
#ifndef ASSAY_ENGINE_WORKERS_IN_PROCESS_HOST_H_
#define ASSAY_ENGINE_WORKERS_IN_PROCESS_HOST_H_

#include <memory>

#include "assay/engine/workers/worker_pool.h"

namespace assay {

// The settings outlive the host.
std::unique_ptr<JobHost> MakeInProcessHost(const RunSettings& settings);

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_IN_PROCESS_HOST_H_
