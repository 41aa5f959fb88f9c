// Threads for tasks that only wait for a worker.
#ifndef ASSAY_ENGINE_WORKERS_ARENA_H_
#define ASSAY_ENGINE_WORKERS_ARENA_H_

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

namespace assay {

// Such tasks need a thread each, however few the cores.
template <typename Work>
void WithThreadForEachJob(int jobs, const Work& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, jobs);
  tbb::task_arena(jobs).execute(work);
}

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_ARENA_H_
