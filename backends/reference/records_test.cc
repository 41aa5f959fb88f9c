// Holds the operators' records and the oracle's kernels to each other.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "assay/backends/reference/kernels/kernels.h"
#include "assay/base/text.h"
#include "assay/contrib/definition.h"
#include "assay/operator/record.h"

namespace assay::operators {
namespace {

TEST(Records, EachKernelHasOne) {
  ASSERT_GT(reference::AllKernels().size(), 190);
  for (const reference::Kernel* kernel : reference::AllKernels())
    EXPECT_NE(FindRecord(kernel->op), nullptr) << kernel->op << " needs one in plugins/operator";
}

std::set<std::string> ContribOperators() {
  std::set<std::string> names;
  for (const contrib::Definition& definition : contrib::AllDefinitions())
    names.insert(Node{.op = definition.op, .domain = definition.domain}.qualified_op());
  return names;
}

TEST(Records, EachContribOperatorHasOne) {
  ASSERT_GT(ContribOperators().size(), 30);
  for (const std::string& op : ContribOperators())
    EXPECT_NE(FindRecord(op), nullptr) << op << " needs one in plugins/operator";
}

TEST(Records, EachHasAKernelOrABodyAndIsComplete) {
  const std::set<std::string> with_body = ContribOperators();
  std::set<std::string_view> seen;
  for (const OperatorRecord* record : AllRecords()) {
    SCOPED_TRACE(record->op);
    EXPECT_TRUE(seen.insert(record->op).second) << "It has two records.";
    EXPECT_TRUE(reference::FindKernel(record->op) || with_body.contains(std::string(record->op)));
    EXPECT_NE(record->bound, nullptr);
    const Unspecified& unspecified = record->unspecified;
    EXPECT_EQ(!unspecified.when.empty(), unspecified.all || unspecified.elements);
    EXPECT_EQ(record->weights.constants == Constants::kFactors, record->weights.fan_in != nullptr);
    for (const std::string& other : Split(record->fuzzing.alternatives, ' ')) {
      ASSERT_NE(FindRecord(other), nullptr) << other;
      EXPECT_EQ(FindRecord(other)->fuzzing.alternatives, record->fuzzing.alternatives) << other;
    }
  }
}

TEST(Records, AnOperatorWithoutOneIsBoundByItsBodyOrAsALibraryFunction) {
  // The name of one of ONNX's operators means nothing in another domain.
  const Node custom{.op = "Add", .domain = "com.example"};
  EXPECT_EQ(RecordOf(custom).bound, &ByFunctionBody);
  const ErrorBound bound = BoundOfHostKernel(RecordOf(custom), {custom});
  EXPECT_EQ(bound.kind, ErrorBound::kApproximate);
  EXPECT_EQ(bound.terms, 1);
  EXPECT_EQ(bound.relative, kLibraryError);
}

TEST(Records, AHostKernelKeepsTheBoundOfAnOperatorThatDoesNotJustMove) {
  const auto kind = [](const Node& node) { return BoundOfHostKernel(RecordOf(node), {node}).kind; };
  EXPECT_EQ(kind({.op = "Add"}), ErrorBound::kRounded);
  EXPECT_EQ(kind({.op = "Less"}), ErrorBound::kExact);
  EXPECT_EQ(kind({.op = "Relu"}), ErrorBound::kApproximate);
}

TEST(Records, CountTheTermsOfTheLongestSum) {
  const auto terms = [](const char* op, int opset, const std::vector<Dims>& shapes) {
    std::vector<Tensor> tensors;
    for (const Dims& dims : shapes) tensors.emplace_back(DType::kFloat32, dims);
    const std::vector<Operand> inputs(tensors.begin(), tensors.end());
    const Node node{.op = op, .outputs = {"y"}, .opset = opset};
    return RecordOf(node).bound({node, inputs}).terms;
  };
  EXPECT_EQ(terms("LpNormalization", 1, {{1, 2, 500}}), 500);
  EXPECT_EQ(terms("Softmax", 11, {{1, 2, 500}}), 1000);
  EXPECT_EQ(terms("Softmax", 13, {{1, 2, 500}}), 500);
  EXPECT_GE(terms("Attention", 23, {{1, 1, 1, 2}, {1, 1, 500, 2}, {1, 1, 500, 2}}), 500);
}

TEST(Records, CountOnlyTheAxesThatAnEinsumSums) {
  const auto terms = [](const std::string& equation, const std::vector<Dims>& shapes) {
    std::vector<Tensor> tensors;
    for (const Dims& dims : shapes) tensors.emplace_back(DType::kFloat32, dims);
    const std::vector<Operand> inputs(tensors.begin(), tensors.end());
    const Node node{.op = "Einsum", .attributes = {{"equation", equation}}};
    return RecordOf(node).bound({node, inputs}).terms;
  };
  EXPECT_EQ(terms("ik,kj->ij", {{100, 7}, {7, 30}}), 7);
  EXPECT_EQ(terms("ik, kj", {{100, 7}, {7, 30}}), 7);
  EXPECT_EQ(terms("i,i->", {{1}, {500}}), 500);
  EXPECT_EQ(terms("...ij,...jk->...ik", {{2, 3, 4, 5}, {2, 3, 5, 6}}), 5);
  EXPECT_EQ(terms("a...b->a", {{2, 3, 4, 5}}), 60);
}

}  // namespace
}  // namespace assay::operators
