// Judges the outputs of a graph, or of a part of one, by what rounding explains.
#ifndef ASSAY_CHECKER_PART_JUDGE_H_
#define ASSAY_CHECKER_PART_JUDGE_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/backends/reference/precision.h"
#include "assay/plugin/components.h"

namespace assay {

struct Part {
  Graph graph;
  std::vector<Value> inputs;
  reference::InexactInputs inexact;
  // These two save work where they are known. Otherwise the reference interpreter runs.
  std::optional<std::vector<Value>> exact;
  decltype(Evidence::run_rounded) run_rounded;
};

struct ValueJudgement {
  std::optional<std::string> fault;
  // This is an inconclusive verdict.
  std::optional<Verdict> doubt;
  Accuracy accuracy;
  // No element is off by more than a few units in the last place, and the bound is narrow.
  bool is_near = false;
};

struct PartJudgement {
  bool HasFault() const;
  bool HasDoubt() const;
  bool Passes() const { return !HasFault() && !HasDoubt(); }
  bool IsNear() const;

  std::vector<ValueJudgement> outputs;
  // The bounds were derived, and not sampled.
  bool is_derived = false;
};

// A graph with more nodes than this is too deep for a bound on its outputs alone.
bool IsLarge(const Graph& graph);

// The next three throw what the reference interpreter does, if it cannot run the part.

// Uses derived bounds where there are formulas, and samples where there are none or where those
// bounds have grown too wide.
PartJudgement JudgePart(const Part& part, const std::vector<Value>& actual,
                        const std::string& arithmetic, Host& host);
PartJudgement JudgeBySamples(const Part& part, const std::vector<Value>& actual,
                             const std::string& arithmetic, Host& host);

// Returns a line that names a looser arithmetic under which the part passes, or nothing.
std::string AdviceOnArithmetic(const Part& part, const std::vector<Value>& actual,
                               const PartJudgement& failed, const std::string& arithmetic,
                               Host& host);

}  // namespace assay

#endif  // ASSAY_CHECKER_PART_JUDGE_H_
