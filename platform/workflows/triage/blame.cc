#include "assay/workflows/triage/blame.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "assay/base/minimize.h"

namespace assay {

std::vector<PassSet> FindFixingPasses(const PassSet& passes, bool lower_level_passes,
                                      const std::function<bool(const PassSet&)>& fixes,
                                      int threads) {
  constexpr size_t kMostSearches = 8;
  // A set of passes is kept as their places in the order of running.
  const auto names = [&](const IndexList& places) {
    PassSet set;
    for (const size_t place : places) set.push_back(passes[place]);
    return set;
  };
  std::map<IndexList, bool> tried = {{{}, false}};
  std::mutex mutex;
  const auto works = [&](const IndexList& places) {
    std::unique_lock lock(mutex);
    if (tried.contains(places)) return tried[places];
    lock.unlock();
    const bool fixed = fixes(names(places));
    lock.lock();
    return tried[places] = fixed;
  };

  // Any other fix lacks some member of each that is known, so the search goes on without those.
  std::vector<IndexList> found;
  std::vector<IndexList> pools = {Indices(passes.size())};
  for (size_t next = 0; next < pools.size() && found.size() < kMostSearches; ++next) {
    const IndexList pool = pools[next];
    const auto known = std::ranges::find_if(
        found, [&](const IndexList& fix) { return std::ranges::includes(pool, fix); });
    if (known == found.end() && !works(pool)) continue;
    const IndexList fix =
        known != found.end() ? *known : found.emplace_back(Minimize(pool, works, threads));
    for (const size_t member : fix) {
      IndexList rest = pool;
      std::erase(rest, member);
      if (std::ranges::count(pools, rest) == 0) pools.push_back(std::move(rest));
    }
  }
  // Skipping more need not fix more, as when one pass cleans up after another.
  if (lower_level_passes && std::ranges::count(found, 1, &IndexList::size) == 0) {
    ParallelFor(passes.size(), threads, [&](size_t place) { works({place}); });
    for (size_t place = 0; place < passes.size(); ++place) {
      if (works({place})) found.push_back({place});
    }
  }
  std::ranges::sort(found, [](const IndexList& a, const IndexList& b) {
    return a.size() != b.size() ? a.size() < b.size() : a > b;
  });
  std::vector<PassSet> sets;
  for (const IndexList& fix : found) sets.push_back(names(fix));
  return sets;
}

}  // namespace assay
