#include "assay/op/op_def.h"

#include <gtest/gtest.h>

#include "assay/op/block_kernel.h"

namespace assay {
namespace {

TEST(OpDef, AnInputThatIsLeftOutAfterAListDoesNotDescribeTheFirstPort) {
  OpDef def;
  def.inputs = {ParamKind::kRequired, ParamKind::kDynamic, ParamKind::kOptional};
  def.block_kernel = [](BlockContext&) {};
  def.input_ports.resize(3);
  def.input_ports[0].format = Format::kNHWC;
  def.input_ports[2].value_dependent = true;
  const Operator op = MakeOperator(def);

  Node node;
  node.op = "Pack";
  node.inputs = {"x"};
  node.outputs = {"y"};
  Host host;
  const internal::KernelPorts ports =
      internal::SettlePorts(*internal::FindBlockKernel(op), node, host);
  ASSERT_EQ(ports.inputs.size(), 1U);
  EXPECT_TRUE(ports.inputs[0].format == Format::kNHWC);
  EXPECT_FALSE(ports.inputs[0].value_dependent);
}

}  // namespace
}  // namespace assay
