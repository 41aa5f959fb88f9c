// The oracle's operators of ai.onnx.ml, in the forms that exporters write, beside ONNX Runtime's.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

// Two stumps, which split on the first feature and on the second.
constexpr char kStumps[] =
    R"(nodes_treeids = [0, 0, 0, 1, 1, 1], nodes_nodeids = [0, 1, 2, 0, 1, 2],
    nodes_featureids = [0, 0, 0, 1, 0, 0], nodes_values = [0.25, 0.0, 0.0, -0.5, 0.0, 0.0],
    nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_GT", "LEAF", "LEAF"],
    nodes_truenodeids = [1, 0, 0, 1, 0, 0], nodes_falsenodeids = [2, 0, 0, 2, 0, 0], )";
constexpr char kLeaves[] = "class_treeids = [0, 0, 1, 1], class_nodeids = [1, 2, 1, 2], ";
constexpr char kVectors[] =
    "support_vectors = [0.5, -0.5, -0.25, 0.75, 0.1, 0.9], kernel_params = [0.7, 0.3, 3.0], ";

class Classical : public ::testing::Test {
 protected:
  // The nodes read x, which has 64 rows of two features.
  void Add(const std::string& name, const std::string& outputs, const std::string& nodes) const {
    WriteFile(
        here_ / (name + ".onnxtxt"),
        StrCat(R"(<ir_version: 9, opset_import: ["": 19, "ai.onnx.ml": 3]> g (float[64,2] x) => ()",
               outputs, ") {", nodes, "}"));
  }
  void AddClassifier(const std::string& name, const std::string& op, int scores,
                     const std::string& attributes) const {
    Add(name, StrCat("int64[64] label, float[64,", scores, "] y"),
        StrCat("label, y = ai.onnx.ml.", op, "<", attributes, ">(x)"));
  }

  Workspace here_;
};

TEST_F(Classical, AgreeWithOnnxRuntime) {
  AddClassifier("linear", "LinearClassifier", 3,
                R"(classlabels_ints = [7, 5, 6], intercepts = [0.1, 0.0, -0.1],
      coefficients = [1.0, 2.0, -1.0, 0.5, 0.3, -2.0], post_transform = "SOFTMAX")");
  AddClassifier("forest", "TreeEnsembleClassifier", 2,
                StrCat(kStumps, kLeaves,
                       "class_ids = [0, 0, 0, 0], class_weights = [0.5, 0.1, 0.3, 0.0], "
                       "classlabels_int64s = [0, 1]"));
  AddClassifier(
      "boosted", "TreeEnsembleClassifier", 2,
      StrCat(
          kStumps, kLeaves,
          R"(class_ids = [0, 0, 0, 0], class_weights = [0.9, -0.7, 0.3, -0.4], base_values = [0.05],
      classlabels_int64s = [0, 1], post_transform = "LOGISTIC")"));
  AddClassifier("three_trees", "TreeEnsembleClassifier", 3,
                StrCat(kStumps, kLeaves,
                       "class_ids = [0, 1, 2, 1], class_weights = [0.5, 0.2, 0.4, 0.1], "
                       "classlabels_int64s = [3, 4, 5]"));
  for (const char* kernel : {"RBF", "POLY", "SIGMOID"}) {
    const std::string machine =
        StrCat(kVectors, "kernel_type = \"", kernel, R"(", classlabels_ints = [0, 1, 2],
        vectors_per_class = [1, 1, 1], coefficients = [1.0, -1.0, -0.8, 0.8, 0.6, -0.6], rho = [0.1, 0.0, -0.1])");
    AddClassifier(StrCat("svm_", kernel), "SVMClassifier", 3, machine);
    AddClassifier(StrCat("chances_", kernel), "SVMClassifier", 3,
                  machine + ", prob_a = [-2.0, -1.0, -3.0], prob_b = [0.1, 0.2, -0.1]");
  }
  Add("svr", "float[64,1] y",
      StrCat(
          "y = ai.onnx.ml.SVMRegressor<", kVectors,
          R"(kernel_type = "RBF", n_supports = 3, coefficients = [1.0, -2.0, 0.5], rho = [0.25]>(x))"));
  for (const char* aggregate : {"AVERAGE", "MAX"}) {
    Add(aggregate, "float[64,1] y",
        StrCat(
            "y = ai.onnx.ml.TreeEnsembleRegressor<", kStumps,
            R"(target_treeids = [0, 0, 1, 1], target_nodeids = [1, 2, 1, 2], target_ids = [0, 0, 0, 0],
        target_weights = [1.5, -2.0, 0.25, 4.0], n_targets = 1, base_values = [3.0], aggregate_function = ")",
            aggregate, "\">(x)"));
  }
  Add("features", "float[64,2] y", R"(
      s = ai.onnx.ml.Scaler<offset = [0.5, -1.0], scale = [2.0, 0.25]>(x)
      n = ai.onnx.ml.Normalizer<norm = "L2">(s)
      b = ai.onnx.ml.Binarizer<threshold = 0.25>(x)
      i = ai.onnx.ml.Imputer<imputed_value_floats = [3.0, 4.0]>(b)
      v = ai.onnx.ml.FeatureVectorizer<inputdimensions = [2, 2]>(n, i)
      y = ai.onnx.ml.LinearRegressor<targets = 2, intercepts = [1.0, 2.0],
          coefficients = [1.0, -2.0, 3.0, 0.5, 0.0, 1.0, -1.0, 2.0]>(v))");
  Add("encoders", "float[64,2,2] y", R"(
      b = ai.onnx.ml.Binarizer(x)
      t = ai.onnx.ml.LabelEncoder<keys_floats = [1.0], values_strings = ["on"], default_string = "off">(b)
      c = ai.onnx.ml.CategoryMapper<cats_strings = ["off", "on"], cats_int64s = [4, 9]>(t)
      y = ai.onnx.ml.OneHotEncoder<cats_int64s = [9, 4]>(c))");
  Add("maps", "seq(map(string, float[])) y",
      R"(y = ai.onnx.ml.ZipMap<classlabels_strings = ["b", "a"]>(x))");
  const Finished run = here_.Run("assay run . --backends=onnxruntime --opt=0 --axes=seed=1..3");
  EXPECT_THAT(run.out, HasSubstr("\n48 passed, 0 failed in")) << run.out;
}

TEST_F(Classical, ASoftmaxThatIsAllButCertainIsStillJudged) {
  AddClassifier("certain", "LinearClassifier", 3,
                R"(classlabels_ints = [0, 1, 2], intercepts = [-24.0, 35.0, -8.0],
      coefficients = [1.0, 2.0, -1.0, 0.5, 9.3, -2.0], post_transform = "SOFTMAX")");
  const Finished run = here_.Run("assay run . --backends=onnxruntime --opt=0 --axes=seed=1..8");
  EXPECT_THAT(run.out, HasSubstr("\n8 passed, 0 failed in")) << run.out;
}

TEST_F(Classical, AWrongValueInAMapFails) {
  Add("maps", "seq(map(int64, float[])) y",
      "n = Neg(x) y = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 0]>(n)");
  here_.Run("assay run maps.onnxtxt --backends=reference:rounding=0:arithmetic=float32=float16");
  EXPECT_THAT(here_.Statuses(), ::testing::ElementsAre(::testing::Pair(::testing::_, "fail")));
}

TEST_F(Classical, ABrokenTreeIsAnErrorThatNamesItsFault) {
  Add("cycle", "float[64,1] y", R"(y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1,
      nodes_treeids = [0], nodes_nodeids = [0], nodes_featureids = [0], nodes_values = [0.0],
      nodes_modes = ["BRANCH_LEQ"], nodes_truenodeids = [0], nodes_falsenodeids = [0]>(x))");
  EXPECT_THAT(here_.Run("assay run cycle.onnxtxt --backends=reference").out,
              HasSubstr("a tree has a cycle"));
}

}  // namespace
}  // namespace assay
