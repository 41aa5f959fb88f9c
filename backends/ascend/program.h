// A graph on a stream: lowers it for the inputs that it meets, and runs the plans.
#ifndef ASSAY_BACKENDS_ASCEND_PROGRAM_H_
#define ASSAY_BACKENDS_ASCEND_PROGRAM_H_

#include <list>
#include <span>
#include <string>
#include <vector>

#include "assay/backends/ascend/lower/op.h"
#include "assay/backends/ascend/runtime/execution.h"
#include "assay/ir/value.h"

namespace assay::ascend {

struct ProgramOptions {
  Policy policy;
  bool prune_calls = false;
  Target target;
  // Whether each new plan is written to the host's dump folder.
  bool dump = false;
};

// Call its methods inside Stream::Use().
class Program {
 public:
  // Throws Unsupported if a node has neither a lowering nor a kernel from the host.
  Program(Graph graph, Stream& stream, ProgramOptions options, Host& host);

  // Makes the plan for these inputs, unless that takes a look at data.
  void Prepare(std::span<const Value> values, Host& host);
  std::vector<Value> Run(std::span<const Value> values, Host& host);

 private:
  struct Inputs {
    std::span<const Value> values;
    // The tensors among them and in them, and all their types as a text.
    std::vector<Tensor> tensors;
    std::string signature;
  };

  struct Specialization {
    std::string signature;
    Assumptions assumptions;
    Plan plan;
    Items outputs;
  };

  Inputs Accept(std::span<const Value> values) const;
  const Specialization* Find(const Inputs& inputs);
  void Lower(const Inputs& inputs, bool may_use_data, Execution& execution, Host& host,
             Specialization& result);
  const Specialization& Keep(Specialization specialization, Host& host);

  Graph graph_;
  Stream& stream_;
  ProgramOptions options_;
  // The latest to be used comes first.
  std::list<Specialization> specializations_;
  int dumps_ = 0;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_PROGRAM_H_
