// The model that a case is meant to resemble.
#ifndef ASSAY_CHECKER_SIMILAR_ORIGINAL_H_
#define ASSAY_CHECKER_SIMILAR_ORIGINAL_H_

#include <string>
#include <vector>

#include "assay/plugin/components.h"

namespace assay {

class OriginalModel {
 public:
  // The path is that of a model or of its case folder. If it is empty, the case's own model is the
  // original. Throws InvalidInput if the model cannot be read, which refuses the whole run. Throws
  // Unavailable if only this case lacks one of its inputs.
  OriginalModel(const std::string& path, const Evidence& evidence, Host& host);

  const Graph& graph() const { return model_.graph(); }

  // Returns these inputs, constants or results of nodes, as the reference interpreter has them on
  // the case's inputs.
  std::vector<Value> Compute(const std::vector<std::string>& names) const;

 private:
  Model model_;
  std::vector<Value> inputs_;
  Host& host_;
};

}  // namespace assay

#endif  // ASSAY_CHECKER_SIMILAR_ORIGINAL_H_
