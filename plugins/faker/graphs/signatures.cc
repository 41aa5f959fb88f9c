#include "assay/faker/graphs/signatures.h"

#include <map>
#include <mutex>
#include <utility>

#include "assay/contrib/definition.h"
#include "assay/onnx/schema.h"

namespace assay::graphs {

Node NodeOfOperator(const std::string& op, int opset) {
  const size_t dot = op.rfind('.');
  if (dot == std::string::npos) return {.op = op, .opset = opset};
  return {.op = op.substr(dot + 1), .domain = op.substr(0, dot), .opset = 1};
}

bool IsContribOperator(const std::string& op) {
  return contrib::FindDefinition(NodeOfOperator(op, LatestOpset())) != nullptr;
}

const Signature* FindSignature(const std::string& op, int opset) {
  static std::mutex mutex;
  static std::map<std::pair<int, std::string>, std::optional<Signature>> known;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace({opset, op});
  if (is_new) entry->second = SignatureOf(NodeOfOperator(op, opset));
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace assay::graphs
