#include "assay/backends/llvm_cpu/runtime/program.h"

#include <algorithm>
#include <utility>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/schema.h"

namespace assay::llvm_cpu {
namespace {

// For each position. It bounds the memory of a loop whose shapes change in every iteration.
constexpr size_t kMaxSpecializations = 64;

StructuralOp FindStructuralOp(const Node& node) {
  const StructuralOp control = FindControlFlowOp(node);
  return control != nullptr ? control : FindContainerOp(node);
}

}  // namespace

bool IsPrimitive(const Node& node) {
  return node.qualified_op() == "Constant" || FindLowering(node) != nullptr ||
         FindStructuralOp(node) != nullptr;
}

Program::Program(Graph graph, Session& session, Host& host)
    : graph_(std::move(graph)), session_(session) {
  for (Node& node : std::exchange(graph_.nodes, {})) {
    if (node.qualified_op() == "Constant" && !HasHostKernel(node, host)) {
      graph_.constants[node.outputs.at(0)] = ConstantValue(node);
      continue;
    }
    for (const std::string& value : ValuesRead(node)) last_use_[value] = steps_.size();
    steps_.push_back(Plan(node, host));
    graph_.nodes.push_back(std::move(node));
  }
  for (size_t position = steps_.size(); position-- > 1;) {
    size_t& lowerable = steps_[position - 1].lowerable;
    if (lowerable > 0) lowerable += steps_[position].lowerable;
  }
  for (const std::string& output : graph_.outputs) last_use_[output] = steps_.size();
  for (const auto& [value, position] : last_use_) {
    if (position < steps_.size()) steps_[position].expiring.push_back(value);
  }
}

Program::Step Program::Plan(const Node& node, Host& host) {
  Step step;
  if (HasHostKernel(node, host)) {
    step.on_host = step.calls_host = true;
    return step;
  }
  if (!IsPrimitive(node) || !SinceVersion(node)) {
    throw Unsupported("operator ", node.qualified_op(), " at opset ", node.opset);
  }
  step.lowerable = FindLowering(node) != nullptr ? 1 : 0;
  step.structural = FindStructuralOp(node);
  for (const auto& [key, attribute] : node.attributes) {
    const auto* subgraph = std::get_if<Subgraph>(&attribute);
    if (subgraph == nullptr) continue;
    const auto& program = step.subgraphs[key] =
        std::make_unique<Program>(**subgraph, session_, host);
    step.calls_host |= std::ranges::any_of(program->steps_, &Step::calls_host);
  }
  return step;
}

Frame Program::Enter(std::span<const Value> inputs, const Frame* outer) const {
  Expect(inputs.size() == graph_.inputs.size(), "graph '", graph_.name, "' takes ",
         graph_.inputs.size(), " inputs, not ", inputs.size());
  Frame frame(graph_, outer);
  for (size_t i = 0; i < inputs.size(); ++i) frame.Set(graph_.inputs[i], inputs[i]);
  return frame;
}

const Region& Program::RegionAt(size_t position, const Frame& frame, Host& host) {
  std::list<Region>& regions = steps_[position].regions;
  const auto found =
      std::ranges::find_if(regions, [&](const Region& region) { return region.Accepts(frame); });
  if (found != regions.end()) {
    regions.splice(regions.begin(), regions, found);
    return regions.front();
  }
  const auto is_live = [&](const std::string& value, size_t count) {
    const auto use = last_use_.find(value);
    return use != last_use_.end() && use->second >= position + count;
  };
  regions.emplace_front(std::span(graph_.nodes).subspan(position, steps_[position].lowerable),
                        frame, is_live, session_, host);
  if (regions.size() > kMaxSpecializations) regions.pop_back();
  return regions.front();
}

void Program::Interpret(size_t position, Frame& frame, Host& host) {
  const Node& node = graph_.nodes[position];
  const Step& step = steps_[position];
  Invocation call{.node = node, .run = [&](const std::string& attribute, const Values& inputs) {
                    Expect(step.subgraphs.contains(attribute), "it has no ", attribute);
                    return step.subgraphs.at(attribute)->Run(inputs, &frame, host);
                  }};
  for (const std::string& input : node.inputs) call.inputs.push_back(frame.Get(input));
  Values outputs;
  try {
    outputs = step.on_host ? RunHostKernel(node, call.inputs, host) : step.structural(call);
    Expect(outputs.size() >= node.outputs.size(), "it has more outputs than it gives");
  } catch (const Error& error) {
    throw error.In(Describe(node));
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) frame.Set(node.outputs[i], outputs[i]);
  }
}

size_t Program::Advance(size_t position, Frame& frame, Host& host) {
  size_t end = position + 1;
  if (steps_[position].starts_region()) {
    const Region& region = RegionAt(position, frame, host);
    region.Run(frame, session_);
    end = position + region.node_count();
  } else {
    Interpret(position, frame, host);
  }
  for (; position < end; ++position) {
    for (const std::string& value : steps_[position].expiring) frame.Release(value);
  }
  return end;
}

void Program::Prepare(std::span<const Value> inputs, Host& host) {
  Frame frame = Enter(inputs, nullptr);
  for (size_t position = 0; position < steps_.size() && !steps_[position].calls_host;) {
    if (steps_[position].starts_region() &&
        position + RegionAt(position, frame, host).node_count() == steps_.size()) {
      return;
    }
    position = Advance(position, frame, host);
  }
}

Values Program::Run(std::span<const Value> inputs, const Frame* outer, Host& host) {
  Frame frame = Enter(inputs, outer);
  for (size_t position = 0; position < steps_.size();) position = Advance(position, frame, host);
  Values outputs;
  for (const std::string& output : graph_.outputs) outputs.push_back(frame.Get(output));
  return outputs;
}

}  // namespace assay::llvm_cpu
