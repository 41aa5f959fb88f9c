#include "assay/plugin/requests.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {

void CheckLevel(const std::string& name, const std::vector<int>& levels, int level) {
  if (!levels.empty() && std::ranges::count(levels, level) == 0)
    throw InvalidInput("backend ", name, " has no level ", level, "; it has ",
                       StrJoin(levels, ", "));
}

void CheckSkippable(const std::string& name, Backend& backend, const Options& options,
                    const std::string& pass) {
  const std::vector<std::string> passes =
      backend.Passes(backend.Traits(options).highest_level(), options);
  if (!passes.empty() && std::ranges::count(passes, pass) == 0)
    throw InvalidInput("backend ", name, ": ", UnknownName("pass", pass, passes));
}

}  // namespace assay
