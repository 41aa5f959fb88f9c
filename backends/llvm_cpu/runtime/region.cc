#include "assay/backends/llvm_cpu/runtime/region.h"

#include <algorithm>
#include <exception>
#include <unordered_map>
#include <utility>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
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

// Computes, with level 0, the buffers of a growing module that follow from constants alone.
class ShapeEvaluator {
 public:
  ShapeEvaluator(const Module& module, const Session& session)
      : module_(module), session_(session.AtLevelZero()) {}

  Tensor Evaluate(int id) {
    Scan();
    if (varies_[id]) throw NeedsRun();
    if (!known_.contains(id)) Compute(id);
    return known_.at(id);
  }

 private:
  void Scan() {
    for (size_t id = varies_.size(); id < module_.buffers.size(); ++id) {
      varies_.push_back(module_.buffers[id].kind == Buffer::kInput);
    }
    for (; scanned_ < module_.kernels.size(); ++scanned_) {
      const Kernel& kernel = module_.kernels[scanned_];
      const bool varies =
          std::ranges::any_of(BuffersUsed(kernel), [&](int id) { return varies_[id]; });
      for (const int id : BuffersWritten(kernel)) varies_[id] = varies;
      if (!varies) pending_.push_back(kernel);
    }
  }

  // Each module takes time to link, so this also computes whatever else looks like a shape.
  void Compute(int wanted) {
    constexpr int64_t kLargestShape = 16;
    Module slice{.buffers = module_.buffers, .kernels = pending_, .errors = module_.errors};
    std::vector<int> outputs = {wanted};
    for (const Kernel& kernel : pending_) {
      for (const int id : BuffersWritten(kernel)) {
        const Buffer& buffer = slice.buffers[id];
        if (buffer.type == DType::kInt64 && buffer.size <= kLargestShape) outputs.push_back(id);
      }
    }
    for (const int id : outputs) MarkAsOutput(slice, id);
    for (const auto& [id, tensor] : known_) {
      slice.buffers[id].kind = Buffer::kConstant;
      slice.buffers[id].constant = tensor;
    }
    // A kernel's results are known all together, or not at all.
    for (const Kernel& kernel : pending_) {
      const std::vector<int> written = BuffersWritten(kernel);
      if (std::ranges::find_first_of(written, outputs) == written.end()) continue;
      for (const int id : written) MarkAsOutput(slice, id);
    }
    std::vector<Tensor> tensors(slice.buffers.size());
    Host silent;
    Code(slice, session_, silent).Run(tensors, session_);
    for (size_t id = 0; id < tensors.size(); ++id) {
      if (slice.buffers[id].kind == Buffer::kOutput) known_[static_cast<int>(id)] = tensors[id];
    }
    std::erase_if(pending_, [&](const Kernel& kernel) {
      return std::ranges::all_of(BuffersWritten(kernel),
                                 [&](int id) { return known_.contains(id); });
    });
  }

  const Module& module_;
  Session session_;
  // By buffer: whether it depends on an input.
  std::vector<bool> varies_;
  std::unordered_map<int, Tensor> known_;
  // The kernels that depend on no input and whose results are not known yet.
  std::vector<Kernel> pending_;
  size_t scanned_ = 0;
};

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
    const Buffer& buffer = module.buffers[array.buffer()];
    Tensor contents = buffer.constant;
    if (buffer.kind == Buffer::kTemporary) contents = evaluator_.Evaluate(array.buffer());
    for (Input& input : inputs) {
      if (input.array.buffer() != array.buffer()) continue;
      input.contents = contents = frame_.Get(input.name).tensor().Clone();
    }
    return ViewAs(contents, array.dtype(), array.dims());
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
