// Writes a page of page/ with blocks of JSON for its scripts.
#ifndef ASSAY_RESULTS_HTML_PAGE_FILE_H_
#define ASSAY_RESULTS_HTML_PAGE_FILE_H_

#include <string>
#include <string_view>

#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/results/summary/top_line.h"

namespace assay {

class PageFile {
 public:
  enum Kind { kReport, kDiff };

  PageFile(std::string path, Kind kind);

  // Both names are Assay's own, and are not escaped.
  void AddById(std::string_view id, std::string_view json);
  void AddByClass(std::string_view name, std::string_view json);
  void Commit();

 private:
  void Add(std::string_view attribute, std::string_view name, std::string_view json);

  FileWriter file_;
  std::string_view end_;
};

// Returns the run's command, times and top line.
JsonObject HeadOfRun(const RunRecord& run, const TopLine& line);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_PAGE_FILE_H_
