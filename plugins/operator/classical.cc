// The classical models of ai.onnx.ml, and the optimisers.
#include "assay/operator/families.h"

namespace assay::operators {
namespace {

// The oracle's kernels add the noise of their own sums, whose weights are attributes. This is for
// what follows: a softmax or a logistic function, of which the usual forms cancel near 0.
ErrorBound ScoresBound(const NodeValues& values) {
  ErrorBound bound = FunctionOf(1);
  const bool transforms = values.node.op == "TreeEnsemble"
                              ? values.Int("post_transform") != 0
                              : values.Text("post_transform", "NONE") != "NONE";
  // A probability that is all but 0 may be computed as 1 less another.
  if (transforms || values.node.op.ends_with("Classifier")) bound.even_at_zero = kLibraryError;
  return bound;
}

// A softmax over several classes does not cancel, and a sum's noise covers its subtraction.
ErrorBound LinearClassifierBound(const NodeValues& values) {
  const bool has_many_classes = values.node.Get("intercepts", std::vector<float>()).size() > 2;
  if (has_many_classes && values.Text("post_transform", "NONE") == "SOFTMAX") return FunctionOf(1);
  return ScoresBound(values);
}

// A tree compares its inputs as they are.
ErrorBound TreesBound(const NodeValues& values) {
  ErrorBound bound = ScoresBound(values);
  bound.data_inputs = 0;
  return bound;
}

ErrorBound ShiftAndScaleBound(const NodeValues&) { return ArithmeticOn(2); }
ErrorBound NormBound(const NodeValues& values) { return ArithmeticOn(values.Extent(0, -1)); }
ErrorBound StepBound(const NodeValues&) { return FunctionOf(4); }

ErrorBound ConvertsSeveral(const NodeValues&) { return {.kind = ErrorBound::kRounded}; }

IndexInput FeatureIndices(const Node&, const Type& data) { return {1, IndexLimit(data, -1)}; }

constexpr OperatorRecord kClassicalRecords[] = {
    {.op = "ai.onnx.ml::ArrayFeatureExtractor",
     .bound = Moves,
     .inputs = {.indices = FeatureIndices}},
    {.op = "ai.onnx.ml::Binarizer", .bound = MovesByValue},
    {.op = "ai.onnx.ml::CastMap", .bound = ConvertsSeveral},
    {.op = "ai.onnx.ml::CategoryMapper", .bound = ExactAndOscillating},
    {.op = "ai.onnx.ml::DictVectorizer", .bound = MovesByValue},
    {.op = "ai.onnx.ml::FeatureVectorizer", .bound = ConvertsSeveral},
    {.op = "ai.onnx.ml::Imputer", .bound = MovesByValue},
    {.op = "ai.onnx.ml::LabelEncoder", .bound = ExactAndOscillating},
    {.op = "ai.onnx.ml::LinearClassifier", .bound = LinearClassifierBound},
    {.op = "ai.onnx.ml::LinearRegressor", .bound = ScoresBound},
    {.op = "ai.onnx.ml::Normalizer", .bound = NormBound},
    {.op = "ai.onnx.ml::OneHotEncoder", .bound = ExactAndOscillating},
    {.op = "ai.onnx.ml::SVMClassifier", .bound = ScoresBound},
    {.op = "ai.onnx.ml::SVMRegressor", .bound = ScoresBound},
    {.op = "ai.onnx.ml::Scaler", .bound = ShiftAndScaleBound},
    {.op = "ai.onnx.ml::TreeEnsemble", .bound = TreesBound},
    {.op = "ai.onnx.ml::TreeEnsembleClassifier", .bound = TreesBound},
    {.op = "ai.onnx.ml::TreeEnsembleRegressor", .bound = TreesBound},
    {.op = "ai.onnx.ml::ZipMap", .bound = MovesByValue},
    {.op = "ai.onnx.preview.training::Adagrad", .bound = StepBound},
    {.op = "ai.onnx.preview.training::Adam", .bound = StepBound},
    {.op = "ai.onnx.preview.training::Momentum", .bound = StepBound},
};

}  // namespace

std::span<const OperatorRecord> ClassicalRecords() { return kClassicalRecords; }

}  // namespace assay::operators
