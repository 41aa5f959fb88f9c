#include "assay/faker/graphs/signatures.h"

#include <map>
#include <mutex>
#include <utility>

namespace assay::graphs {

const Signature* FindSignature(const std::string& op, int opset) {
  static std::mutex mutex;
  static std::map<std::pair<int, std::string>, std::optional<Signature>> known;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace({opset, op});
  if (is_new) entry->second = SignatureOf({.op = op, .opset = opset});
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace assay::graphs
