// Lets an API stub see the threads that descend from its own.
#ifndef ASSAY_PLUGINS_STUB_THREAD_FAMILY_H_
#define ASSAY_PLUGINS_STUB_THREAD_FAMILY_H_

#include <memory>

namespace assay {

class ApiStub;

namespace internal {

// Returns the innermost stub that the nearest ancestor of this thread has lent, or null. That stub
// lasts until the pointer is dropped.
std::shared_ptr<ApiStub> BorrowStubOfAncestor();

// Each applies to the calling thread. The second waits for the calls that the stub is serving.
void LendToDescendants(ApiStub& stub);
void TakeBackFromDescendants(ApiStub& stub);

}  // namespace internal
}  // namespace assay

#endif  // ASSAY_PLUGINS_STUB_THREAD_FAMILY_H_
