// Delta debugging.
#ifndef ASSAY_BASE_MINIMIZE_H_
#define ASSAY_BASE_MINIMIZE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace assay {

// 0 up to `count`.
std::vector<size_t> Indices(size_t count);

// A part of `items` that `holds` is true of, as it is of them all, and from which no single item
// can go. Later items go first. Each part that it is true of replaces the one before. After
// `most_tries` calls of `holds` it returns the smallest part so far.
std::vector<size_t> Minimize(std::vector<size_t> items,
                             const std::function<bool(const std::vector<size_t>&)>& holds,
                             size_t most_tries = SIZE_MAX);

}  // namespace assay

#endif  // ASSAY_BASE_MINIMIZE_H_
