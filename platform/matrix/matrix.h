// Cases times modes, less what a filter or a shard leaves out.
#ifndef ASSAY_MATRIX_MATRIX_H_
#define ASSAY_MATRIX_MATRIX_H_

#include <cstdint>
#include <string>
#include <vector>

#include "assay/matrix/case_source.h"
#include "assay/matrix/cell.h"
#include "assay/matrix/filter.h"

namespace assay {

struct Shard {
  int index = 0;
  int count = 1;
};

// "I/N", counting from 0.
Shard ParseShard(std::string_view text);

// Holds no cells: they are made when asked for, so memory does not grow with the modes.
class Matrix {
 public:
  // Shards are dealt whole cases, which are then still loaded and judged once. Throws if two modes
  // have one name.
  Matrix(std::vector<CaseSource> cases, std::vector<Mode> modes, Filter filter, Shard shard);

  // Those that have a cell in this shard.
  const std::vector<CaseSource>& cases() const { return cases_; }
  const std::vector<Mode>& modes() const { return modes_; }
  std::vector<Cell> CellsOf(const CaseSource& source) const;

  const CellDigest& selected() const { return selected_; }
  const CellDigest& in_all_shards() const { return in_all_shards_; }

 private:
  std::vector<CaseSource> cases_;
  std::vector<Mode> modes_;
  Filter filter_;
  CellDigest selected_;
  CellDigest in_all_shards_;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_MATRIX_H_
