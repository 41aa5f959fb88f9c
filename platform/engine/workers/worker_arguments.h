// The arguments with which the program starts copies of itself to run cells.
#ifndef ASSAY_ENGINE_WORKERS_WORKER_ARGUMENTS_H_
#define ASSAY_ENGINE_WORKERS_WORKER_ARGUMENTS_H_

namespace assay {

inline constexpr char kWorkerArgument[] = "--internal-worker";
inline constexpr char kBackendArgument[] = "--internal-backend";

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_WORKER_ARGUMENTS_H_
