#include "assay/workflows/triage/blame.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/base/minimize.h"

namespace assay {

std::vector<PassSet> FindCures(const PassSet& passes, bool suspect,
                               const std::function<bool(const PassSet&)>& cures) {
  constexpr size_t kMostSearches = 8;
  // By their places in the order of running.
  using Places = std::vector<size_t>;
  const auto names = [&](const Places& places) {
    PassSet set;
    for (const size_t place : places) set.push_back(passes[place]);
    return set;
  };
  std::map<Places, bool> tried = {{{}, false}};
  const auto works = [&](const Places& places) {
    if (!tried.contains(places)) tried[places] = cures(names(places));
    return tried[places];
  };

  // Any other cure lacks some member of each that is known, so the search goes on without those.
  std::vector<Places> found;
  std::vector<Places> pools = {Indices(passes.size())};
  for (size_t next = 0; next < pools.size() && found.size() < kMostSearches; ++next) {
    const Places pool = pools[next];
    const auto known = std::ranges::find_if(
        found, [&](const Places& cure) { return std::ranges::includes(pool, cure); });
    if (known == found.end() && !works(pool)) continue;
    const Places cure = known != found.end() ? *known : found.emplace_back(Minimize(pool, works));
    for (const size_t member : cure) {
      Places rest = pool;
      std::erase(rest, member);
      if (std::ranges::count(pools, rest) == 0) pools.push_back(std::move(rest));
    }
  }
  // Skipping more need not cure more, as when one pass cleans up after another.
  if (suspect && std::ranges::count(found, 1, &Places::size) == 0) {
    for (size_t place = 0; place < passes.size(); ++place) {
      if (works({place})) found.push_back({place});
    }
  }
  std::ranges::sort(found, [](const Places& a, const Places& b) {
    return a.size() != b.size() ? a.size() < b.size() : a > b;
  });
  std::vector<PassSet> sets;
  for (const Places& cure : found) sets.push_back(names(cure));
  return sets;
}

}  // namespace assay
