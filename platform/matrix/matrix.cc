#include "assay/matrix/matrix.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/filter.h"
#include "assay/matrix/test_cells.h"

namespace assay {
namespace {

// If the largest pieces are given out first, no taker gets more than 1/16 over the mean.
constexpr int64_t kPiecesForEachTaker = 16;
// Keeps the sum over kMostCells within 63 bits.
constexpr double kLongestCellSeconds = 50'000;

int64_t TimeOf(const Slice& slice) { return slice.cells * slice.microseconds; }

}  // namespace

Shard ParseShard(std::string_view text) {
  const std::vector<std::string> parts = Split(text, '/');
  if (parts.size() == 2) {
    const Shard shard{ParseNumber<int>(parts[0]).value_or(-1),
                      ParseNumber<int>(parts[1]).value_or(0)};
    if (shard.index >= 0 && shard.index < shard.count) return shard;
  }
  throw InvalidInput("'", text, "' is not I/N, with I from 0 to N-1");
}

Matrix::Matrix(std::vector<CaseSource> cases, Modes modes, std::vector<std::string> filters,
               Shard shard, const Timings& timings)
    : cases_(std::move(cases)),
      modes_(std::move(modes)),
      filters_(std::move(filters)),
      has_timings_(!timings.empty()) {
  std::erase(filters_, "");
  if (std::ssize(cases_) * modes_.size() > kMostCells) {
    throw InvalidInput(Counted(std::ssize(cases_), "case"), " in ", Counted(modes_.size(), "mode"),
                       " are more than ", kMostCells, " cells");
  }
  SelectInAllShards();
  EstimateTimes(timings);
  selected_ = in_all_shards_;
  if (shard.count > 1) KeepShard(shard);
}

bool Matrix::Accepts(const std::string& name) const {
  return std::ranges::all_of(
      filters_, [&](const std::string& filter) { return FilterAccepts(filter, name); });
}

Cell Matrix::CellAt(const CaseSource& source, int64_t index) const {
  if (source.program) return CellOfTest(source, source.program->tests[index]);
  Mode mode = modes_[index];
  return {CellName(source.name, mode), std::move(mode)};
}

void Matrix::ForEachCell(const Slice& slice, const std::function<void(Cell)>& visit) const {
  for (int64_t i = slice.begin; i < slice.end; ++i) {
    Cell cell = CellAt(cases_[slice.case_index], i);
    if (Accepts(cell.name)) visit(std::move(cell));
  }
}

void Matrix::SelectInAllShards() {
  std::vector<uint64_t> hashes;
  const auto add = [&](Slice slice) {
    ForEachCell(slice, [&](const Cell& cell) {
      ++slice.cells;
      in_all_shards_ += {1, hashes.emplace_back(CellHash(cell.name))};
    });
    if (slice.cells > 0) slices_.push_back(slice);
  };
  for (size_t i = 0; i < cases_.size(); ++i) {
    const TestList* list = cases_[i].program.get();
    if (list == nullptr) add({.case_index = i, .end = modes_.size()});
    for (int64_t test = 0; list != nullptr && test < std::ssize(list->tests); ++test)
      add({.case_index = i, .begin = test, .end = test + 1});
  }
  std::ranges::sort(hashes);
  const auto twice = std::ranges::adjacent_find(hashes);
  if (twice == hashes.end()) return;
  for (const Slice& slice : slices_) {
    ForEachCell(slice, [&](const Cell& cell) {
      if (CellHash(cell.name) != *twice) return;
      throw InvalidInput("the cell ", cell.name,
                         " is selected twice; give each backend and each value of an axis once");
    });
  }
}

// Whole numbers give every machine the same shards. A case without a timing gets the average.
void Matrix::EstimateTimes(const Timings& timings) {
  int64_t known = 0;
  int64_t sum = 0;
  for (Slice& slice : slices_) {
    const CaseSource& source = cases_[slice.case_index];
    const auto found = timings.find(Printable(
        source.program ? CaseNameOfTest(source, source.program->tests[slice.begin]) : source.name));
    slice.microseconds = 0;
    if (found == timings.end()) continue;
    slice.microseconds = std::llround(std::clamp(found->second, 1e-6, kLongestCellSeconds) * 1e6);
    sum += slice.microseconds;
    ++known;
  }
  for (Slice& slice : slices_) {
    if (slice.microseconds == 0) slice.microseconds = known > 0 ? sum / known : 1;
    microseconds_ += TimeOf(slice);
  }
}

Slice Matrix::TakePiece(Slice& slice, int64_t takers, int64_t most) const {
  // A piece has whole sets of backends and levels, which share their inputs and the oracle's work.
  const int64_t step = modes_.plain_size();
  const int64_t fair = microseconds_ / (takers * kPiecesForEachTaker) / slice.microseconds;
  const int64_t cells = std::max<int64_t>(1, std::min(fair, most) / step) * step;
  Slice piece = slice;
  if (slice.cells > cells) {
    piece.cells = cells;
    piece.end = piece.begin + (filters_.empty() ? cells : 0);
    for (int64_t found = 0; !filters_.empty() && found < cells; ++piece.end)
      found += Accepts(CellName(cases_[slice.case_index].name, modes_[piece.end]));
  }
  slice.begin = piece.end;
  slice.cells -= piece.cells;
  return piece;
}

int Matrix::MostTakers(int most) const {
  int pieces = 0;
  for (Slice rest : slices_) {
    for (; rest.cells > 0 && pieces < most; ++pieces) TakePiece(rest, most, kMostCells);
  }
  return std::max(pieces, 1);
}

void Matrix::KeepShard(Shard shard) {
  std::vector<Slice> pieces;
  for (Slice& rest : std::exchange(slices_, {})) {
    while (rest.cells > 0) pieces.push_back(TakePiece(rest, shard.count, kMostCells));
  }
  std::vector<size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return TimeOf(pieces[i]); });

  // The largest piece goes to the shard that has the least so far.
  std::set<std::pair<int64_t, int>> loads;
  for (int i = 0; i < std::min<int64_t>(shard.count, std::ssize(pieces)); ++i) loads.emplace(0, i);
  std::vector<bool> ours(pieces.size());
  for (const size_t i : order) {
    const auto [load, taker] = *loads.begin();
    loads.erase(loads.begin());
    loads.emplace(load + TimeOf(pieces[i]), taker);
    ours[i] = taker == shard.index;
  }

  selected_ = {};
  microseconds_ = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!ours[i]) continue;
    microseconds_ += TimeOf(slices_.emplace_back(pieces[i]));
    ForEachCell(pieces[i], [&](const Cell& cell) { selected_.Add(cell.name); });
  }
}

}  // namespace assay
