// Cases times modes, less what a filter or a shard leaves out.
#ifndef ASSAY_MATRIX_MATRIX_H_
#define ASSAY_MATRIX_MATRIX_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "assay/cases/case_source.h"
#include "assay/matrix/axes.h"

namespace assay {

struct Shard {
  int index = 0;
  int count = 1;
};

// "I/N", counting from 0.
Shard ParseShard(std::string_view text);

// The mean seconds of a case's cells, by its printable name.
using Timings = std::map<std::string, double>;

// Neighbouring cells of one case: those of modes `begin` up to `end` that the filters accept.
struct Slice {
  size_t case_index = 0;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t cells = 0;
  // For each cell, by the timings. The same for all if there are none.
  int64_t microseconds = 1;
};

// Holds no cells: they are made when asked for.
class Matrix {
 public:
  // A cell must pass all the filters. Shards are dealt whole cases, which are then still loaded and
  // judged once, unless a case is too much of the work. Throws if two cells have one name.
  Matrix(std::vector<CaseSource> cases, Modes modes, std::vector<std::string> filters, Shard shard,
         const Timings& timings = {});

  // Of all shards.
  const std::vector<CaseSource>& cases() const { return cases_; }
  const Modes& modes() const { return modes_; }
  bool has_timings() const { return has_timings_; }

  // This shard's, in the order of cases and modes.
  const std::vector<Slice>& slices() const { return slices_; }
  void ForEachCell(const Slice& slice, const std::function<void(Cell)>& visit) const;

  // Removes and returns the first cells of a slice: as many as are best dealt at once if the work
  // is to spread evenly over `takers`, and at most `most`.
  Slice TakePiece(Slice& slice, int64_t takers, int64_t most) const;

  // How many takers can have a piece at once: at least 1, and at most `most`.
  int MostTakers(int most) const;

  const CellDigest& selected() const { return selected_; }
  const CellDigest& in_all_shards() const { return in_all_shards_; }

 private:
  bool Accepts(const std::string& name) const;
  void SelectInAllShards();
  void Weigh(const Timings& timings);
  void KeepShard(Shard shard);

  std::vector<CaseSource> cases_;
  Modes modes_;
  std::vector<std::string> filters_;
  bool has_timings_;
  std::vector<Slice> slices_;
  // Of all the slices.
  int64_t microseconds_ = 0;
  CellDigest selected_;
  CellDigest in_all_shards_;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_MATRIX_H_
