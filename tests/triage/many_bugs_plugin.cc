// The reference backend with 21 bugs, of which the options `first` and `last` choose a range. The
// first ten are in kernels, the next ten in the pass "fuse", and the last is in a kernel that has
// another too. Those from 31 on are for single tests.
#include <algorithm>

#include "assay/backends/reference/backend.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

constexpr int kFirstFusion = 11;
constexpr std::pair<const char*, const char*> kFusions[] = {{"Conv", "Relu"},
                                                            {"MatMul", "Add"},
                                                            {"Transpose", "Transpose"},
                                                            {"Reshape", "Reshape"},
                                                            {"Sigmoid", "Mul"},
                                                            {"Relu", "Clip"},
                                                            {"Conv", "BatchNormalization"},
                                                            {"Pad", "MaxPool"},
                                                            {"Transpose", "MatMul"},
                                                            {"Div", "Erf"}};

class BugPlanter {
 public:
  explicit BugPlanter(const CompileOptions& options)
      : first_(options.options.GetInt("first", 1)),
        last_(options.options.GetInt("last", 20)),
        fuses_(options.level > 0 && !options.skip_passes.contains("fuse")) {}

  void Plant(Graph& graph) const {
    std::map<std::string, std::string> producers;
    for (const Node& node : graph.nodes) ThrowForAnyOperator(node, graph);
    for (Node& node : std::exchange(graph.nodes, {})) {
      RewriteSubgraphs(node, graph, [&](Graph& inner) { return Plant(inner), true; });
      const bool is_fused = IsFused(node, producers);
      for (const std::string& name : node.outputs) producers[name] = node.op;
      const DType dtype = graph.TypeOf(node.outputs.at(0)).dtype;
      PlantInKernel(node, dtype);
      graph.nodes.push_back(node);
      if (is_fused && (Bits(dtype) >= 16 && IsFloat(dtype))) AddOne(dtype, graph);
      if (Has(40) && dtype == DType::kInt16) AddOne(dtype, graph);
    }
  }

 private:
  bool Has(int bug) const { return first_ <= bug && bug <= last_; }

  bool IsFused(const Node& node, std::map<std::string, std::string>& producers) const {
    for (int i = 0; fuses_ && i < std::ssize(kFusions); ++i) {
      const auto is_first = [&](const std::string& name) {
        return producers[name] == kFusions[i].first;
      };
      if (Has(kFirstFusion + i) && node.op == kFusions[i].second &&
          std::ranges::any_of(node.inputs, is_first))
        return true;
    }
    return false;
  }

  void ThrowForAnyOperator(const Node& node, const Graph& graph) const {
    const auto is_twin = [&](const Node& other) {
      return other.op == node.op && other.inputs == node.inputs;
    };
    if (Has(34) && std::ranges::count_if(graph.nodes, is_twin) > 1)
      throw BackendFailure("cannot merge equal nodes");
    if (!node.has_input(0)) return;
    const auto feeds_it = [&](const Node& other) {
      return other.op == "ReduceMax" && other.outputs[0] == node.inputs[0];
    };
    if (Has(39) && node.op == "Abs" && std::ranges::any_of(graph.nodes, feeds_it))
      throw BackendFailure("cannot fuse");
    const Type input = graph.TypeOf(node.inputs[0]);
    const bool only_moves = node.op == "Identity" || node.op == "Cast" || node.op == "Flatten";
    if (Has(35) && only_moves && input == graph.TypeOf(node.outputs[0]))
      throw BackendFailure("cannot remove a node");
    if (Has(36) && node.op == "Sum" && !std::ranges::all_of(input.shape.value(), &Dim::known))
      throw BackendFailure("a size is not known");
  }

  static void AddOne(DType dtype, Graph& graph) {
    const std::string output = graph.nodes.back().outputs[0];
    graph.nodes.back().outputs[0] = output + "_right";
    graph.constants[output + "_one"] = Tensor::FromDoubles(dtype, {}, {1});
    graph.nodes.push_back({.op = "Add",
                           .inputs = {output + "_right", output + "_one"},
                           .outputs = {output},
                           .opset = 14});
  }

  void PlantInKernel(Node& node, DType dtype) const {
    const auto is = [&](int bug, const char* op) { return Has(bug) && node.op == op; };
    if (is(1, "LeakyRelu")) node.attributes.erase("alpha");
    if (is(2, "Gemm")) node.attributes.erase("beta");
    if (is(3, "AveragePool")) node.attributes.erase("count_include_pad");
    if (is(4, "CumSum")) node.attributes.erase("exclusive");
    if (is(5, "Round")) node.op = "Floor";
    if (is(6, "Sub") && IsInteger(dtype)) std::swap(node.inputs[0], node.inputs[1]);
    if (is(7, "Pad") && node.Get<std::string>("mode", "") == "reflect")
      node.attributes["mode"] = std::string("edge");
    if (is(8, "ConvTranspose")) node.inputs.resize(2);
    // All errors of this compiler start alike.
    if (is(9, "Tile"))
      throw BackendFailure("compiler error\nno layout for ", node.outputs[0], " after ",
                           node.inputs);
    if (is(10, "Trilu") && node.has_input(1))
      throw BackendFailure("compiler error\nthe diagonal of ", Describe(node), " is not 0");
    if (is(21, "CumSum")) node.attributes.erase("reverse");
    if (is(31, "Floor") && dtype == DType::kFloat32) node.op = "Ceil";
    if (is(32, "Floor") && dtype == DType::kFloat64) node.op = "Neg";
    if (is(33, "Floor")) throw BackendFailure("compiler error");
    if (is(37, "MaxPool")) node.attributes["storage_order"] = int64_t{1};
    if (is(41, "Identity")) node.op = "Sign";
    if (is(42, "Sub")) node.op = "Add";
    if (is(38, "ReduceMax")) node.attributes.erase("keepdims");
  }

  int64_t first_;
  int64_t last_;
  bool fuses_;
};

// It lacks some operators, an attribute and an element type.
void RefuseWhatItLacks(const Graph& graph) {
  ForEachNode(graph, [&](const Node& node) {
    if (node.op.starts_with('S') && node.op.size() > 6)
      throw Unsupported("no kernel for ", node.op);
    if (node.op == "Conv" && node.Has("dilations")) throw Unsupported("dilations");
    if (graph.TypeOf(node.outputs.at(0)).dtype == DType::kFloat16)
      throw BackendFailure("half precision is not implemented");
  });
}

// Each input of float32 is rounded to float16, as a device might do it.
void HoldInputsInHalves(Graph& graph) {
  for (std::string& name : graph.inputs) {
    if (graph.TypeOf(name).dtype != DType::kFloat32) continue;
    const auto cast = [](const std::string& from, const std::string& to, DType dtype) {
      return Node{.op = "Cast",
                  .inputs = {from},
                  .outputs = {to},
                  .attributes = {{"to", static_cast<int64_t>(dtype)}},
                  .opset = 13};
    };
    graph.nodes.insert(graph.nodes.begin(), {cast(name + "_given", name + "_half", DType::kFloat16),
                                             cast(name + "_half", name, DType::kFloat32)});
    graph.types[name + "_given"] = graph.TypeOf(name);
    name += "_given";
  }
}

class ManyBugs : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    Graph graph = model.graph();
    InferTypes(graph, host);
    if (options.options.Has("lacks")) RefuseWhatItLacks(graph);
    BugPlanter(options).Plant(graph);
    if (options.options.Has("halves")) HoldInputsInHalves(graph);
    return reference_->Compile(graph, {}, host);
  }
  BackendTraits Traits(const Options&) override { return {.levels = {0, 1}}; }
  std::vector<std::string> Passes(int level, const Options&) override {
    return level == 0 ? std::vector<std::string>()
                      : std::vector<std::string>{"tidy", "fuse", "plan"};
  }

 private:
  std::shared_ptr<Backend> reference_ = reference::MakeBackend();
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {"buggy", "", "1.0", {{"first", ""}, {"last", ""}, {"lacks", ""}, {"halves", ""}}},
      std::make_shared<assay::ManyBugs>());
}
