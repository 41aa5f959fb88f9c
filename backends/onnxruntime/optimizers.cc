#include "assay/backends/onnxruntime/optimizers.h"

#include "assay/base/text.h"

namespace assay::ort {
namespace {

// Each under the lowest level that runs it.
constexpr const char* kAddedAtLevel[] = {
    // Level 1
    "EliminateIdentity EliminateSlice UnsqueezeElimination EliminateDropout ExpandElimination "
    "CastElimination PreShapeNodeElimination NoopElimination DivMulFusion FuseReluClip "
    "GemmSumFusion GemmTransposeFusion NotWhereFusion ConvAddFusion ConvMulFusion "
    "ConvBNFusion Pad_Fusion MatMul_BatchNormalization_Fusion LabelEncoderFusion "
    "DoubleQDQPairsRemover ConstantSharing CommonSubexpressionElimination ConstantFolding "
    "MatMulAddFusion ReshapeFusion FreeDimensionOverrideTransformer GeluFusionL1 "
    "LayerNormFusionL1 QDQPropagationTransformer WeightBiasQuantization "
    "EnsureUniqueDQForNodeUnit WhereDummyDq TransposeOptimizer",
    // Level 2
    "ClipQuantRewrite ReluQuantRewrite TransposeOptimizer_CPUExecutionProvider "
    "QDQS8ToU8Transformer QDQSelectorActionTransformer GemmActivationFusion "
    "MatMulIntegerToFloatFusion DynamicQuantizeMatMulFusion ConvActivationFusion GeluFusionL2 "
    "LayerNormFusionL2 SimplifiedLayerNormFusion AttentionFusion EmbedLayerNormFusion "
    "GatherSliceToSplitFusion GatherToSliceFusion MatmulTransposeFusion BiasGeluFusion "
    "GroupQueryAttentionFusion SkipLayerNormFusion FastGeluFusion QuickGeluFusion "
    "BiasSoftmaxFusion BiasDropoutFusion MatMulScaleFusion MatMulActivationFusion "
    "MatMulNBitsFusion QDQFinalCleanupTransformer",
    // Level 3
    "NchwcTransformer NhwcTransformer ConvAddActivationFusion "
    "FuseFp16InitializerToFp32NodeTransformer"};

}  // namespace

std::vector<std::string> OptimizersUpTo(int level) {
  std::vector<std::string> names;
  for (int i = 0; i < level && i < std::ssize(kAddedAtLevel); ++i) {
    for (const std::string& name : Split(kAddedAtLevel[i], ' ')) names.push_back(name);
  }
  return names;
}

}  // namespace assay::ort
