// How far each kernel strays from the oracle, in units in the last place.
#ifndef ASSAY_WORKFLOWS_FUZZ_ULPS_H_
#define ASSAY_WORKFLOWS_FUZZ_ULPS_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "assay/engine/workers/lab.h"

namespace assay {

// Of the worst element, in the spacing of the type's numbers at the expected one. Infinite where
// just one of the two is not finite. Both are floats of one type and shape.
double WorstUlps(const Tensor& actual, const Tensor& expected);

class UlpTable {
 public:
  // Takes its float outputs, if it has both sides of any.
  void Add(const Trial& trial, int64_t graph_number);

  bool empty() const { return rows_.empty(); }
  // A header and a line for each operator, type, backend and level.
  std::string ToTsv() const;
  // The same, or just the worst rows if there are many.
  std::string ToText() const;

 private:
  struct Row {
    int64_t outputs = 0;
    double worst = -1;
    int64_t worst_graph = 0;
  };

  std::vector<std::vector<std::string>> Lines(size_t most) const;

  std::map<std::tuple<std::string, std::string, std::string, int>, Row> rows_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_FUZZ_ULPS_H_
