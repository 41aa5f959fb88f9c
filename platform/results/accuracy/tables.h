// The tables that `assay accuracy` prints.
#ifndef ASSAY_RESULTS_ACCURACY_TABLES_H_
#define ASSAY_RESULTS_ACCURACY_TABLES_H_

#include <string>

#include "assay/matrix/result.h"

namespace assay {

// The columns have fixed widths and the names come last, so each cell's lines can be made alone.
std::string CellTableHead();
// Returns a line for the cell's outputs, and one for its layers if it has figures for any.
std::string CellTableLines(const Result& result);

// Returns a head, a line for each layer in the graph's order, and a line for each output.
std::string LayerTable(const Result& result);

}  // namespace assay

#endif  // ASSAY_RESULTS_ACCURACY_TABLES_H_
