// The JSON of run.json and results.jsonl. docs/output.md describes it.
#ifndef ASSAY_REPORT_FORMATS_H_
#define ASSAY_REPORT_FORMATS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/matrix.h"
#include "assay/report/totals.h"
#include "assay/run/catalog.h"

namespace assay {

// Of the whole output folder.
inline constexpr int kFormatVersion = 1;

struct RunRecord {
  std::vector<std::string> command;
  std::string directory;
  // UTC, as in RFC 3339.
  std::string started;
  uint64_t seed = 0;
  Shard shard;
  int jobs = 1;
  int64_t selected_cells = 0;
  Catalog catalog;
  Totals totals;
  double seconds = 0;
};

std::string RunToJson(const RunRecord& run);
// Nothing unless the text is the run.json of an Assay output folder.
std::optional<int> FormatVersionOf(std::string_view json);

// One line, without its newline.
std::string ResultToJson(const Result& result);
Result ResultFromJson(std::string_view line);

}  // namespace assay

#endif  // ASSAY_REPORT_FORMATS_H_
