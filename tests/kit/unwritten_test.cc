#include <cstdlib>

#include "assay/plugin/registry.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

// Negates into a block from malloc(), but leaves that as it is if it has the option `lazy`.
class Lazy : public Backend {
  struct Negation : Executable {
    explicit Negation(bool writes) : writes(writes) {}

    std::vector<Value> Run(std::span<const Value> inputs, Host&) override {
      const Tensor& input = inputs[0].tensor();
      Tensor output(input.dtype(), input.dims(), {std::malloc(input.byte_size()), std::free});
      // The allocator keeps its own pointers at the start of a free block.
      const int64_t count = writes ? input.size() : 8;
      for (int64_t i = 0; i < count; ++i) output.SetDouble(i, -input.GetDouble(i));
      return {output.Clone()};
    }

    bool writes;
  };

  std::unique_ptr<Executable> Compile(const Model&, const CompileOptions& options, Host&) override {
    return std::make_unique<Negation>(!options.options.Has("lazy"));
  }
};

TEST(KitHeap, ARunDoesNotInheritTheAnswerOfAnEarlierOne) {
  OutsideMatrix("it brings a backend of its own");
  AddPlugin([](Plugin& plugin) {
    plugin.AddBackend({.name = "lazy", .options = {{"lazy", ""}}}, std::make_shared<Lazy>());
  });
  for (const int64_t size : {61, 203, 3001}) {
    const Graph graph = FakeNode("Neg", {F32({size})});
    const NamedValues inputs = {{graph.inputs[0], FakeTensor(F32({size}))}};
    const CompiledModel lazy =
        BuildModel(graph, {.backend = "lazy", .backend_options = {{{"lazy", "yes"}}}});
    const RunResult right = BuildModel(graph, {.backend = "lazy"}).Run(inputs);
    const RunResult unwritten = lazy.Run(inputs);
    EXPECT_THAT(right, MatchesReference());
    EXPECT_THAT(unwritten, ::testing::Not(MatchesReference())) << size;
  }
}

}  // namespace
}  // namespace assay
