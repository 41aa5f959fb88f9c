// The processes below the runner. Each serves its parent's requests until there are no more, and
// returns the exit status.
#ifndef ASSAY_ENGINE_WORKERS_WORKER_MAIN_H_
#define ASSAY_ENGINE_WORKERS_WORKER_MAIN_H_

#include "assay/engine/workers/worker_arguments.h"

namespace assay {

// A worker loads cases, fakes their inputs, asks the oracle and checks the results.
int WorkerMain();

// A backend's process compiles and runs models for a worker, on one backend at one level.
int BackendMain();

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_WORKER_MAIN_H_
