// A program that uses its own protobuf, ONNX messages, glog, gflags, LLVM and oneTBB, each older
// than Assay's, while Assay uses its own.
#include <gflags/gflags.h>
#include <glog/logging.h>
#include <oneapi/tbb/parallel_for.h>

#include <llvm-c/Core.h>

#include "assay/assay.h"
#include "assay/host/binding.h"
#include "assay/onnx/model.h"
#include "onnx/onnx-ml.pb.h"

DEFINE_int32(their_flag, 1, "Set by a test.");

namespace assay {
namespace {

Graph Convolution() {
  GraphBuilder g;
  auto conv = g.Op("Conv", {g.Input("x", F32({1, 3, 8, 8})), FakeTensor(F32({4, 3, 3, 3}))});
  g.Output(g.Op("Relu", {conv}));
  return g;
}

ASSAY_TEST(Own, ProtobufReadsWhatOursWrote, Also("backend", {"onnxruntime", "ascend"})) {
  onnx::ModelProto theirs;
  ASSERT_TRUE(theirs.ParseFromString(std::string(Model(Convolution()).bytes())));
  ASSERT_EQ(theirs.GetDescriptor()->field_count(), 1);
  ASSERT_EQ(theirs.graph().node_size(), 2);
  theirs.mutable_graph()->mutable_node(1)->set_op_type("Neg");

  const Graph changed = Model::FromBytes(theirs.SerializeAsString()).graph();
  EXPECT_THAT(changed, HasChain({"x", "Conv", "Neg"}));
  EXPECT_THAT(BuildAndRun(changed), MatchesReference());
  EXPECT_THAT(theirs.DebugString(), ::testing::HasSubstr("op_type: \"Neg\""));
}

ASSAY_TEST(Own, LlvmBuildsAModuleWhileOursCompiles) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("theirs", context);
  LLVMAddGlobal(module, LLVMInt32TypeInContext(context), "counter");
  EXPECT_THAT(BuildAndRun(Convolution()), MatchesReference());

  char* text = LLVMPrintModuleToString(module);
  EXPECT_THAT(text, ::testing::HasSubstr("@counter = external global i32"));
  LLVMDisposeMessage(text);
  LLVMContextDispose(context);
}

TEST(Own, GlogAndGflagsAreUntouched) {
  // The kit's main() has initialised Assay's glog, and a second time would be fatal.
  EXPECT_FALSE(FLAGS_logtostderr);
  google::InitGoogleLogging("theirs");
  google::ShutdownGoogleLogging();
  gflags::SetCommandLineOption("their_flag", "2");
  EXPECT_EQ(FLAGS_their_flag, 2);
}

TEST(Own, TbbWorkersSeeAStub) {
  RuntimeStub stub;
  tbb::parallel_for(0, 10000, [](int) { CurrentHost().Log(LogLevel::kInfo, "theirs", "a step"); });
  EXPECT_THAT(stub.records(), HasLogCount(10000, "a step"));
}

ASSAY_TEST(Own, PluginIsFound, Only("backend", "relu")) {
  GraphBuilder g;
  g.Output(g.Op("Relu", {g.Input("x", F32({16}))}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

}  // namespace
}  // namespace assay
