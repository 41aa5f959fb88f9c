// A backend for the checker's tests: the reference interpreter, which rounds after each node and
// may damage one.
#ifndef ASSAY_CHECKER_SIMULATED_BACKEND_H_
#define ASSAY_CHECKER_SIMULATED_BACKEND_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "assay/plugin/components.h"

namespace assay {

struct SimulatedBackend {
  std::vector<Value> Run(const Graph& graph, std::span<const Value> inputs) const;
  // Returns the checker's verdict on this backend, with the oracle as the judge.
  Verdict Judge(const Graph& graph, const std::vector<Value>& inputs) const;

  // If this is false, each node hands on more digits than its type has.
  bool rounds = true;
  // If this is true, it hands on such digits only where a value is no output.
  bool fuses = false;
  bool refuses_other_graphs = false;
  // `damage` changes the elements of this value.
  std::string damaged;
  std::function<void(std::span<double>)> damage;
  // If this is set, the damage is done only while this value is no output.
  std::string fused_input;
};

// Returns the checker's verdict on these outputs of a backend that runs no other graph.
Verdict JudgeAnswer(const Graph& graph, const std::vector<Value>& inputs,
                    const std::vector<Value>& actual, const std::string& arithmetic = "");

// The text starts at the graph's inputs.
Graph GraphFromText(const std::string& text);

Tensor UniformTensor(DType dtype, const Dims& dims, double low = -1, double high = 1);

}  // namespace assay

#endif  // ASSAY_CHECKER_SIMULATED_BACKEND_H_
