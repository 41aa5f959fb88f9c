#include "assay/matrix/matrix.h"

#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {

Shard ParseShard(std::string_view text) {
  const std::vector<std::string> parts = Split(text, '/');
  if (parts.size() == 2) {
    const Shard shard{ParseNumber<int>(parts[0]).value_or(-1),
                      ParseNumber<int>(parts[1]).value_or(0)};
    if (shard.index >= 0 && shard.index < shard.count) return shard;
  }
  throw InvalidInput("'", text, "' is not I/N, with I from 0 to N-1");
}

Matrix::Matrix(std::vector<CaseSource> cases, std::vector<Mode> modes, Filter filter, Shard shard)
    : modes_(std::move(modes)), filter_(std::move(filter)) {
  std::set<std::string> names;
  for (const Mode& mode : modes_) {
    if (!names.insert(CellName("", mode)).second) {
      throw InvalidInput("backend ", mode.backend.name, " at level ", mode.level,
                         " is selected twice");
    }
  }
  int64_t dealt = 0;
  for (CaseSource& source : cases) {
    CellDigest cells;
    for (const Cell& cell : CellsOf(source)) cells.Add(cell.name);
    in_all_shards_ += cells;
    if (cells.cells == 0 || dealt++ % shard.count != shard.index) continue;
    selected_ += cells;
    cases_.push_back(std::move(source));
  }
}

std::vector<Cell> Matrix::CellsOf(const CaseSource& source) const {
  std::vector<Cell> cells;
  for (const Mode& mode : modes_) {
    std::string name = CellName(source.name, mode);
    if (filter_.Accepts(name)) cells.push_back({std::move(name), mode});
  }
  return cells;
}

}  // namespace assay
