// Runs a graph as compiled regions, with structural operators and host kernels between them.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_PROGRAM_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_PROGRAM_H_

#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "assay/backends/llvm_cpu/runtime/region.h"
#include "assay/backends/llvm_cpu/runtime/structural.h"

namespace assay::llvm_cpu {

// Whether a Program can run the node as it is, without ONNX's function for it.
bool IsPrimitive(const Node& node);

class Program {
 public:
  // Throws Unsupported for a node that is neither primitive nor the host's.
  Program(Graph graph, Session& session, Host& host);

  const Graph& graph() const { return graph_; }

  // Specialises as far as it can without the host seeing a kernel run twice. That means running
  // all but the last region, since a region is specialised on what the earlier ones give.
  void Prepare(std::span<const Value> inputs, Host& host);

  // `outer` is the frame around a subgraph.
  Values Run(std::span<const Value> inputs, const Frame* outer, Host& host);

 private:
  struct Step {
    bool on_host = false;
    StructuralOp structural = nullptr;
    std::map<std::string, std::unique_ptr<Program>> subgraphs;
    // Whether it, or a node of its subgraphs, is the host's.
    bool calls_host = false;
    // How many nodes in a row, from this one on, have a lowering.
    size_t lowerable = 0;
    // Those that start here, the most recently used first.
    std::list<Region> regions;
    // The values that nothing needs after this step.
    std::vector<std::string> expiring;

    bool starts_region() const { return lowerable > 0 && structural == nullptr; }
  };

  Step Plan(const Node& node, Host& host);
  Frame Enter(std::span<const Value> inputs, const Frame* outer) const;
  const Region& RegionAt(size_t position, const Frame& frame, Host& host);
  // Returns the position after the nodes that it ran.
  size_t Advance(size_t position, Frame& frame, Host& host);
  void Interpret(size_t position, Frame& frame, Host& host);

  Graph graph_;
  Session& session_;
  // One for each node.
  std::vector<Step> steps_;
  // The position of the last node that reads each value. For an output, one past the end.
  std::unordered_map<std::string, size_t> last_use_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_PROGRAM_H_
