// Counts the cells of each cause, also across the parts of a run that was resumed or sharded.
#ifndef ASSAY_RESULTS_FOLDER_FINDINGS_H_
#define ASSAY_RESULTS_FOLDER_FINDINGS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/result.h"
#include "assay/results/formats/entry_names.h"

namespace assay {

struct Occurrences {
  // The cell with the lowest rank is the cause's example.
  void Add(int64_t rank, const std::string& cell);
  int64_t lowest_rank() const {
    return first_cells.empty() ? INT64_MAX : first_cells.begin()->first;
  }
  std::vector<std::string> cells() const;

  int64_t count = 0;
  // Only the first few are kept.
  std::multimap<int64_t, std::string> first_cells;
};

// The key is the name of a cause's folder.
using OccurrencesByCause = std::map<std::string, Occurrences>;

// Returns the number of the graph in a fuzzed cell's name.
int64_t GraphNumberOf(const std::string& cell_name);

// Counts a fuzzed cell for each finding that its message names, with its graph's number as the
// rank.
void CountFindings(const Result& result, OccurrencesByCause& findings);

// Returns the end of the line in summary.md that names the example: " and 2 other cells".
std::string DescribeOtherCells(int64_t count);
inline constexpr char kFoundInLabel[] = "Found in";

// Brings the counts in the causes' folders up to date, except in files that a user has edited.
void WriteOccurrences(const std::string& out, const std::string& subfolder,
                      const OccurrencesByCause& causes);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_FINDINGS_H_
