#include "assay/pass/standard_passes.h"

#include "assay/pass/declared_shapes.h"

namespace assay {

Pass InferTypesPass() {
  return {"infer-types", "Infers the type and shape of each value", 0,
          [](Graph& graph, const PassContext& context) {
            const bool marked = FollowDeclaredRounding(graph, context.host);
            return InferOverDeclaredShapes(graph, context.host) || marked;
          }};
}

std::vector<Pass> StandardPasses() {
  return {InferTypesPass(),
          ExpandFunctionsPass([](const Node&) { return false; }),
          FoldConstantsPass(),
          EliminateIdentitiesPass(),
          EliminateCommonSubexpressionsPass(),
          FoldBatchNormPass(),
          SplitGroupedConvPass(),
          EliminateDeadCodePass()};
}

}  // namespace assay
