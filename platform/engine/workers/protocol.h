// What the runner and a worker say to each other. Both are the same program, so there is no
// version.
#ifndef ASSAY_ENGINE_WORKERS_PROTOCOL_H_
#define ASSAY_ENGINE_WORKERS_PROTOCOL_H_

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "assay/base/error.h"
#include "assay/engine/options/job.h"
#include "assay/engine/steps/catalog.h"
#include "assay/engine/steps/executor.h"
#include "assay/engine/workers/wire.h"
#include "assay/matrix/result.h"

namespace assay {

// A worker starts with these descriptors, beside its standard ones.
inline constexpr int kChannelDescriptor = 3;
inline constexpr int kJournalDescriptor = 4;
inline constexpr int kProgressDescriptor = 5;

// Small jobs go together, so that a worker does not wait for the runner after each. It claims
// each but the first through Progress, and starts no more once a cell has failed.
struct Batch {
  std::vector<CaseJob> jobs;
  // This replaces the settings' number, since a worker may start before the matrix is known.
  int threads = 1;
};

// The worker has nothing more to say about a job.
struct Done {
  // This is true if the worker has claimed the next job of the batch.
  bool goes_on = false;
};
// A worker sends a failed cell's result before it saves the case, since saving may kill it.
struct UnsavedFailure {
  Result result;
};
// The worker waits for a Done before it uses so much memory for its job.
struct MemoryRequest {
  uint64_t bytes = 0;
};

// The process could not do what was asked.
struct Refusal {
  std::string reason;
  ErrorKind kind = ErrorKind::kInternal;
};

// The runner sends RunSettings, once, and then a request at a time. The worker answers a
// CatalogRequest with a Catalog. It answers each job of a Batch with CaseFacts, a DetailedResult
// for each cell, and then Done. A worker speaks to a backend's process in the same way, and that
// answers a CatalogRequest with a Catalog, and an ExecutionRequest with an Execution.
using Message =
    std::variant<RunSettings, CatalogRequest, Batch, Catalog, CaseFacts, DetailedResult, Done,
                 Refusal, MemoryRequest, ExecutionRequest, Execution, UnsavedFailure>;

// Without `parts`, the result holds everything.
std::string Encode(const Message& message, std::vector<OutgoingPart>* parts = nullptr);
// Throws on anything that Encode() did not make.
Message Decode(std::string_view bytes, std::vector<IncomingPart> parts = {});

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_PROTOCOL_H_
