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

// Parses "I/N", where I counts from 0.
Shard ParseShard(std::string_view text);

// This maps a case's printable name to the mean seconds of its cells.
using Timings = std::map<std::string, double>;

// A slice has the cells of one case that the filters accept, in the modes from `begin` up to `end`.
// A slice of a program has the one test with the number `begin`.
struct Slice {
  size_t case_index = 0;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t cells = 0;
  // Each cell is expected to take this long. Without timings, all slices have the same value.
  int64_t microseconds = 1;
};

// A matrix stores no cells, but makes them when they are asked for.
class Matrix {
 public:
  // A cell must pass all the filters. A shard gets whole cases, so that each is loaded and judged
  // once, unless a case is too much of the work. Throws if two cells have the same name.
  Matrix(std::vector<CaseSource> cases, Modes modes, std::vector<std::string> filters, Shard shard,
         const Timings& timings = {});

  // These are the cases of all shards.
  const std::vector<CaseSource>& cases() const { return cases_; }
  const Modes& modes() const { return modes_; }
  bool has_timings() const { return has_timings_; }

  // These are this shard's slices, in the order of cases and modes.
  const std::vector<Slice>& slices() const { return slices_; }
  void ForEachCell(const Slice& slice, const std::function<void(Cell)>& visit) const;

  // Removes and returns the first cells of a slice: as many as are best dealt at once if the work
  // is to spread evenly over `takers`, and at most `most`.
  Slice TakePiece(Slice& slice, int64_t takers, int64_t most) const;

  // Returns how many takers can have a piece at once, from 1 to `most`.
  int MostTakers(int most) const;

  const CellDigest& selected() const { return selected_; }
  const CellDigest& in_all_shards() const { return in_all_shards_; }

 private:
  Cell CellAt(const CaseSource& source, int64_t index) const;
  bool Accepts(const std::string& name) const;
  void SelectInAllShards();
  void EstimateTimes(const Timings& timings);
  void KeepShard(Shard shard);

  std::vector<CaseSource> cases_;
  Modes modes_;
  std::vector<std::string> filters_;
  bool has_timings_;
  std::vector<Slice> slices_;
  // This is the sum over all slices.
  int64_t microseconds_ = 0;
  CellDigest selected_;
  CellDigest in_all_shards_;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_MATRIX_H_
