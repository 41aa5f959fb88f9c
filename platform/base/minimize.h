// Searches that ask a predicate: for the first item that it accepts, and by delta debugging.
#ifndef ASSAY_BASE_MINIMIZE_H_
#define ASSAY_BASE_MINIMIZE_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace assay {

// Returns the lowest index below `count` that `holds` is true of. Up to `threads` indices are tried
// at once, which never changes the answer. If a call throws, no more start, and this throws too.
std::optional<size_t> FindFirst(size_t count, int threads,
                                const std::function<bool(size_t)>& holds);

// Calls `work` for each index below `count`, on up to `threads` threads.
void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& work);

using IndexList = std::vector<size_t>;

// Returns the indices from 0 up to `count`.
IndexList Indices(size_t count);

// Returns the lowest number below `count` whose list, from `list_at`, is accepted.
using FirstAcceptedList = std::function<std::optional<size_t>(
    size_t count, const std::function<IndexList(size_t)>& list_at)>;

// Returns a minimal part of `items` that is still accepted: no single item can be removed from it.
// Later items are removed first, and each part that is accepted replaces the one before.
IndexList MinimizeWith(IndexList items, const FirstAcceptedList& first_accepted);

// Does the same for a predicate, which up to `threads` threads call at once.
IndexList Minimize(IndexList items, const std::function<bool(const IndexList&)>& holds,
                   int threads = 1);

}  // namespace assay

#endif  // ASSAY_BASE_MINIMIZE_H_
