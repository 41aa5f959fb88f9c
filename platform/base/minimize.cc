#include "assay/base/minimize.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

namespace assay {

std::optional<size_t> FindFirst(size_t count, int threads,
                                const std::function<bool(size_t)>& holds) {
  std::mutex mutex;
  size_t next = 0;
  size_t first = count;
  std::exception_ptr error;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < first && !error) {
      const size_t index = next++;
      lock.unlock();
      try {
        const bool accepted = holds(index);
        lock.lock();
        if (accepted) first = std::min(first, index);
      } catch (...) {
        lock.lock();
        if (!error) error = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<size_t>(threads, count)) helpers.emplace_back(work);
    work();
  }
  if (error) std::rethrow_exception(error);
  return first < count ? std::optional(first) : std::nullopt;
}

void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& work) {
  FindFirst(count, threads, [&](size_t index) {
    work(index);
    return false;
  });
}

IndexList Indices(size_t count) {
  IndexList indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

IndexList MinimizeWith(IndexList items, const FirstAcceptedList& first_accepted) {
  for (size_t chunk = (items.size() + 1) / 2; chunk > 0;) {
    bool removed = false;
    for (size_t end = items.size(); end > 0 && items.size() > std::min(end, chunk);) {
      // Chunks are counted backwards from `end`.
      const auto start_of = [&](size_t number) { return end - std::min(end, number * chunk); };
      const auto without = [&](size_t number) {
        IndexList rest = items;
        rest.erase(rest.begin() + static_cast<ptrdiff_t>(start_of(number + 1)),
                   rest.begin() + static_cast<ptrdiff_t>(start_of(number)));
        return rest;
      };
      const std::optional<size_t> number = first_accepted((end + chunk - 1) / chunk, without);
      if (!number) break;
      items = without(*number);
      end = start_of(*number + 1);
      removed = true;
    }
    if (chunk == 1 && !removed) break;
    chunk = (std::min(chunk, items.size()) + 1) / 2;
  }
  return items;
}

IndexList Minimize(IndexList items, const std::function<bool(const IndexList&)>& holds,
                   int threads) {
  return MinimizeWith(std::move(items), [&](size_t count, const auto& list_at) {
    return FindFirst(count, threads, [&](size_t number) { return holds(list_at(number)); });
  });
}

}  // namespace assay
