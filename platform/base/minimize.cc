#include "assay/base/minimize.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace assay {

std::vector<size_t> Indices(size_t count) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<size_t> Minimize(std::vector<size_t> items,
                             const std::function<bool(const std::vector<size_t>&)>& holds,
                             size_t most_tries) {
  for (ptrdiff_t chunk = (std::ssize(items) + 1) / 2; chunk > 0;) {
    bool removed = false;
    for (ptrdiff_t end = std::ssize(items); end > 0; end -= chunk) {
      std::vector<size_t> rest = items;
      rest.erase(rest.begin() + std::max<ptrdiff_t>(end - chunk, 0), rest.begin() + end);
      if (rest.empty()) continue;
      if (most_tries-- == 0) return items;
      if (!holds(rest)) continue;
      items = std::move(rest);
      removed = true;
    }
    if (chunk > 1) {
      chunk = (std::min(chunk, std::ssize(items)) + 1) / 2;
    } else if (!removed) {
      break;
    }
  }
  return items;
}

}  // namespace assay
