#include "assay/assay.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

TEST(StubTest, CountsTheRangesOfABackend) {
  Host nobody;
  const std::unique_ptr<Stub> stub = TestRegistry().GetStub("my_name")(nobody, {});
  const std::unique_ptr<Executable> program =
      TestRegistry().GetBackend("reference")->Compile(FakeNode("Relu", {F32({4})}), {}, *stub);
  const std::vector<Value> inputs = {FakeTensor(F32({4}))};
  program->Run(inputs, *stub);
  program->Run(inputs, *stub);
  EXPECT_EQ(stub->Finish().at("ranges.txt"), "compile 1\nrun 2\n");
}

}  // namespace
}  // namespace assay
