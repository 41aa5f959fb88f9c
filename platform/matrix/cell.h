// A cell is one case in one mode.
#ifndef ASSAY_MATRIX_CELL_H_
#define ASSAY_MATRIX_CELL_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/options.h"
#include "assay/cases/case_facts.h"
#include "assay/cases/case_source.h"

namespace assay {

// A component as a flag names it: "name", or "name:key=value:key=value".
struct ComponentSpec {
  std::string name;
  Options options;
};

// Commas separate the components.
std::vector<ComponentSpec> ParseComponents(std::string_view text);
std::string ToString(const ComponentSpec& spec);

// `axis` is "dtype", "seed", "dim.<symbol>" or "option.<key>".
struct AxisValue {
  std::string axis;
  std::string value;

  bool operator==(const AxisValue&) const = default;
};

// A mode has one value on each axis.
struct Mode {
  ComponentSpec backend;
  int level = 0;
  // These are the axes beyond backend and level, in the order of the cell's name.
  std::vector<AxisValue> axes;
};

struct Cell {
  std::string name;
  Mode mode;
};

uint64_t CellHash(std::string_view cell_name);

// A digest identifies a set of cells, in any order. The digests of disjoint sets add up.
struct CellDigest {
  int64_t cells = 0;
  uint64_t sum = 0;

  void Add(std::string_view cell_name);
  CellDigest& operator+=(const CellDigest& other);
  bool operator==(const CellDigest&) const = default;
};

// The name is "<case>__<backend>_O<level>", followed by "_<value>" for each further axis.
std::string CellName(std::string_view case_name, const Mode& mode);

}  // namespace assay

#endif  // ASSAY_MATRIX_CELL_H_
