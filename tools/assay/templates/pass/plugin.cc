// A pass that rewrites Relu(Relu(x)) as Relu(x).
#include "assay/plugin/plugin.h"

#include "assay/pass/rewrite.h"

namespace {

assay::Pass MakePass(const assay::Options& /*options*/) {
  using assay::pattern::Op;
  return assay::RewritePass("my_name", Op("Relu", {Op("Relu", {"x"})}),
                            [](assay::Rewrite& r) { r.ReplaceWith(r.Op("Relu", {r["x"]})); });
}

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddPass({.name = "my_name", .summary = "Drops a Relu before a Relu"}, MakePass);
}
