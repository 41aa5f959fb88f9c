#include "assay/pass/standard_passes.h"

#include "assay/contrib/definition.h"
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
  // The body of one of ONNX Runtime's operators has an opset of its own, which a backend that reads
  // only the model's would misread.
  const auto is_contrib = [](const Node& node) { return contrib::FindDefinition(node) != nullptr; };
  return {InferTypesPass(),
          ExpandFunctionsPass(is_contrib),
          FoldConstantsPass(),
          EliminateIdentitiesPass(),
          EliminateCommonSubexpressionsPass(),
          FoldBatchNormPass(),
          SplitGroupedConvPass(),
          EliminateDeadCodePass()};
}

}  // namespace assay
