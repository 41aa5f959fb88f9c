// The table of ulps.tsv: how far each kernel strays from the oracle, in units in the last place.
#ifndef ASSAY_RESULTS_FOLDER_ULP_TABLE_H_
#define ASSAY_RESULTS_FOLDER_ULP_TABLE_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace assay {

class UlpTable {
 public:
  // A key has the operator, the element type, the backend and the level.
  using Key = std::tuple<std::string, std::string, std::string, int>;
  struct Row {
    int64_t outputs = 0;
    double worst = -1;
    int64_t worst_graph = 0;
  };

  void Add(const Key& key, const Row& more);
  // Adds the rows of an output folder's table, if it has one.
  void AddFolder(const std::string& folder);

  bool empty() const { return rows_.empty(); }
  std::string ToTsv() const;
  // Returns the same in columns, or just the worst rows if there are many.
  std::string ToText() const;

 private:
  std::vector<std::vector<std::string>> Lines(size_t most) const;

  std::map<Key, Row> rows_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_ULP_TABLE_H_
