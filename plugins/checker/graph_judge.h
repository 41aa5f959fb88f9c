// Gives the verdict on a whole graph from the bounds on its outputs and on its layers.
#ifndef ASSAY_CHECKER_GRAPH_JUDGE_H_
#define ASSAY_CHECKER_GRAPH_JUDGE_H_

#include <string>
#include <vector>

#include "assay/checker/part_judge.h"

namespace assay {

// Judges outputs against the oracle. `run_graph` may be null, and the layers are then not judged.
// `source` says in a failure who judged. Throws if the reference interpreter cannot run the graph.
Verdict JudgeGraph(const Part& whole, const std::vector<Value>& actual,
                   const decltype(Evidence::run_graph)& run_graph, const std::string& arithmetic,
                   const std::string& source, Host& host);

// Joins the first few faults of outputs, and says who judged.
std::string ListFaults(std::vector<std::string> faults, const std::string& source);

// Keeps the first among the doubts that excuse the case least.
void AddDoubt(const Verdict& doubt, Verdict& verdict);

}  // namespace assay

#endif  // ASSAY_CHECKER_GRAPH_JUDGE_H_
