// What the runner and a worker say to each other. Both are the same program, so there is no
// version.
#ifndef ASSAY_SCHED_PROTOCOL_H_
#define ASSAY_SCHED_PROTOCOL_H_

#include <string>
#include <string_view>
#include <variant>

#include "assay/base/error.h"
#include "assay/run/catalog.h"
#include "assay/run/errand.h"
#include "assay/run/job.h"
#include "assay/run/result.h"

namespace assay {

// The descriptors that a worker starts with, beside its standard ones.
inline constexpr int kChannelDescriptor = 3;
inline constexpr int kJournalDescriptor = 4;
inline constexpr int kProgressDescriptor = 5;

// The worker has nothing more to say about the request.
struct Done {};
// Nor could it do it.
struct Refusal {
  std::string reason;
  ErrorKind kind = ErrorKind::kInternal;
};

// The runner sends RunSettings, once, and then a request at a time. The worker answers a
// CatalogRequest with a Catalog, an Errand with an Answer, and a CaseJob with CaseFacts and
// Results, then Done.
using Message = std::variant<RunSettings, CatalogRequest, CaseJob, Catalog, CaseFacts, Result, Done,
                             Refusal, Errand, Answer>;

std::string Encode(const Message& message);
// Throws on anything that Encode() did not make.
Message Decode(std::string_view bytes);

}  // namespace assay

#endif  // ASSAY_SCHED_PROTOCOL_H_
