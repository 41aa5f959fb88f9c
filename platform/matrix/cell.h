// A cell is one case in one mode.
#ifndef ASSAY_MATRIX_CELL_H_
#define ASSAY_MATRIX_CELL_H_

#include <string>
#include <string_view>
#include <vector>

#include "assay/base/options.h"

namespace assay {

// A component as a flag names it: "name", or "name:key=value:key=value".
struct ComponentSpec {
  std::string name;
  Options options;
};

// Between commas.
std::vector<ComponentSpec> ParseComponents(std::string_view text);
std::string ToString(const ComponentSpec& spec);

// One value on each axis.
struct Mode {
  ComponentSpec backend;
  int level = 0;
};

struct Cell {
  std::string name;
  Mode mode;
};

// Printable on one line, and with '_' for each character that means something in a filter.
std::string CellNamePart(std::string_view text);

// "<case>__<backend>_O<level>".
std::string CellName(std::string_view case_name, const Mode& mode);

}  // namespace assay

#endif  // ASSAY_MATRIX_CELL_H_
