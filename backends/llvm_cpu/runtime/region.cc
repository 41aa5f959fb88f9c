#include "assay/backends/llvm_cpu/runtime/region.h"

#include <algorithm>
#include <exception>
#include <unordered_map>
#include <utility>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/runtime/shape_evaluator.h"
#include "assay/backends/llvm_cpu/runtime/slices.h"
#include "assay/base/text.h"

namespace assay::llvm_cpu {
namespace {

// A lowering asked for a value that only a run can give.
class NeedsRun : public std::exception {};

void MarkAsOutput(Module& module, int id) {
  Buffer& buffer = module.buffers[id];
  if (buffer.kind == Buffer::kTemporary) buffer.kind = Buffer::kOutput;
}

}  // namespace

// Lowers one node after another into a module, and notes what it relied on.
class Region::Tracer {
 public:
  Tracer(const Frame& frame, const Session& session) : frame_(frame), evaluator_(module, session) {}

  // Returns false, having added no kernel, if the node has to start a region of its own.
  bool Lower(const Node& node, bool is_first) {
    const auto is_ready = [&](const std::string& name) {
      if (name.empty() || arrays_.contains(name)) return true;
      const Value value = frame_.Get(name);
      return value.is_tensor() && value.tensor().dtype() != DType::kString;
    };
    if (!is_first && !std::ranges::all_of(node.inputs, is_ready)) return false;
    const size_t kernel_count = module.kernels.size();
    try {
      Apply(node);
      return true;
    } catch (const NeedsRun&) {
      module.kernels.resize(kernel_count);
      return false;
    } catch (const Error& error) {
      throw error.In(Describe(node));
    }
  }

  Module module;
  // In the order of their buffers.
  std::vector<Input> inputs;
  std::vector<Output> defined;

 private:
  void Apply(const Node& node) {
    std::vector<std::optional<Array>> operands;
    for (const std::string& name : node.inputs) {
      operands.push_back(name.empty() ? std::nullopt : std::optional(Import(name)));
    }
    Op op(module, node, std::move(operands), [this](const Array& array) { return ValueOf(array); });
    const std::vector<Array> results = (*FindLowering(node))(op).arrays;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.has_output(i)) continue;
      if (i >= results.size()) throw Unsupported("output ", i);
      arrays_[node.outputs[i]] = results[i];
      defined.push_back({node.outputs[i], results[i]});
      if (op.lengths().contains(i)) defined.back().length = op.lengths().at(i);
    }
  }

  Array Import(const std::string& name) {
    if (const auto found = arrays_.find(name); found != arrays_.end()) return found->second;
    const Tensor tensor = frame_.Get(name).tensor();
    if (frame_.IsConstant(name)) return arrays_[name] = AddConstant(module, tensor);
    inputs.push_back({name, AddInput(module, tensor.dtype(), tensor.dims())});
    return arrays_[name] = inputs.back().array;
  }

  Tensor ValueOf(const Array& array) {
    const int id = array.buffer();
    std::optional<Tensor> contents;
    if (module.buffers[id].kind == Buffer::kInput) {
      const auto buffer_of = [](const Input& input) { return input.array.buffer(); };
      Input& input = *std::ranges::lower_bound(inputs, id, {}, buffer_of);
      contents = input.contents = frame_.Get(input.name).tensor().Clone();
    } else {
      contents = evaluator_.Evaluate(id);
    }
    if (!contents) throw NeedsRun();
    return ViewAs(*contents, array.dtype(), array.dims());
  }

  const Frame& frame_;
  ShapeEvaluator evaluator_;
  std::unordered_map<std::string, Array> arrays_;
};

Region::Region(std::span<const Node> nodes, const Frame& frame, const Liveness& is_live,
               Session& session, Host& host) {
  const ProfileRange specializing(host, "specialize");
  Tracer tracer(frame, session);
  {
    const ProfileRange lowering(host, "lower");
    const auto has_length = [](const Output& output) { return output.length.has_value(); };
    while (node_count_ < nodes.size()) {
      const size_t before = tracer.defined.size();
      if (!tracer.Lower(nodes[node_count_], node_count_ == 0)) break;
      ++node_count_;
      if (std::ranges::any_of(std::span(tracer.defined).subspan(before), has_length)) break;
    }
  }
  if (node_count_ == 0) throw InternalError(Describe(nodes[0]), " waits for its own result");
  for (const Output& output : tracer.defined) {
    if (!is_live(output.name, node_count_)) continue;
    MarkAsOutput(tracer.module, output.array.buffer());
    if (output.length) MarkAsOutput(tracer.module, output.length->length.buffer());
    outputs_.push_back(output);
  }
  inputs_ = std::move(tracer.inputs);
  host.Log(LogLevel::kDebug, kBackendName,
           StrCat("specializing ", Counted(static_cast<int64_t>(node_count_), "node"), " from ",
                  Describe(nodes[0])));
  code_ = Code(std::move(tracer.module), session, host);
}

bool Region::Accepts(const Frame& frame) const {
  return std::ranges::all_of(inputs_, [&](const Input& input) {
    const Value value = frame.Get(input.name);
    return value.is_tensor() && value.tensor().dtype() == input.array.dtype() &&
           value.tensor().dims() == input.array.dims() &&
           (!input.contents || *input.contents == value.tensor());
  });
}

void Region::Run(Frame& frame, Session& session) const {
  std::vector<Tensor> tensors(code_.buffer_count());
  for (const Input& input : inputs_) tensors[input.array.buffer()] = frame.Get(input.name).tensor();
  code_.Run(tensors, session);
  for (const auto& [name, array, length] : outputs_) {
    const Tensor whole = ViewAs(tensors[array.buffer()], array.dtype(), array.dims());
    frame.Set(name, length ? SliceAlong(whole, length->axis, 0,
                                        tensors[length->length.buffer()].GetInt(0))
                           : whole);
  }
}

}  // namespace assay::llvm_cpu
