#include "assay/pass/rewrite.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

// Each group of channels meets its own rows of the weights and of the bias.
void SplitGroups(Rewrite& r) {
  constexpr int64_t kMostGroups = 1 << 16;
  Node plain = r.root();
  const auto groups = plain.Get<int64_t>("group", 1);
  if (groups <= 1 || groups > kMostGroups) return;
  const auto split = [&](const char* capture, int axis) {
    if (!r.Has(capture)) return std::vector<std::string>(groups);
    Attrs attrs = {{"axis", axis}};
    if (plain.opset >= 18) attrs.emplace_back("num_outputs", groups);
    return r.MultiOp("Split", {r[capture]}, static_cast<int>(groups), attrs);
  };
  const std::vector<std::string> x = split("x", 1);
  const std::vector<std::string> w = split("w", 0);
  const std::vector<std::string> b = split("b", 0);
  plain.attributes.erase("group");
  plain.name.clear();
  plain.metadata.clear();
  std::vector<std::string> parts;
  for (int64_t i = 0; i < groups; ++i) parts.push_back(r.Copy(plain, {x[i], w[i], b[i]}));
  r.ReplaceWith(r.Op("Concat", parts, {{"axis", 1}}));
}

}  // namespace

Pass SplitGroupedConvPass() {
  return {"split-grouped-conv", "Replaces a grouped Conv by plain ones, for devices without groups",
          0, [](Graph& graph, const PassContext& context) {
            static const Pattern kConv = pattern::Op("Conv", {"x", "w", pattern::Optional("b")});
            return RewriteMatches(graph, kConv, SplitGroups, context.host);
          }};
}

}  // namespace assay
