// What a case's model is made of, for rules and reports.
#ifndef ASSAY_CASES_CASE_FACTS_H_
#define ASSAY_CASES_CASE_FACTS_H_

#include <string>
#include <vector>

namespace assay {

struct CaseFacts {
  // Both lists are sorted. The element types are those of the inputs and outputs.
  std::vector<std::string> operators;
  std::vector<std::string> dtypes;
  // This is the version of ONNX's own domain, or 0.
  int opset = 0;

  bool operator==(const CaseFacts&) const = default;
};

}  // namespace assay

#endif  // ASSAY_CASES_CASE_FACTS_H_
