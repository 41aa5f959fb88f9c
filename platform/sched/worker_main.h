// The worker's side of the scheduler.
#ifndef ASSAY_SCHED_WORKER_MAIN_H_
#define ASSAY_SCHED_WORKER_MAIN_H_

namespace assay {

// The argument with which the program is started as a worker.
inline constexpr char kWorkerArgument[] = "--internal-worker";

// Serves the runner's requests until there are no more, and returns the exit status.
int WorkerMain();

}  // namespace assay

#endif  // ASSAY_SCHED_WORKER_MAIN_H_
