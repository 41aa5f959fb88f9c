// Runs a graph while it rounds in one of the ways that a correct backend might.
#ifndef ASSAY_BACKENDS_REFERENCE_ROUNDED_RUN_H_
#define ASSAY_BACKENDS_REFERENCE_ROUNDED_RUN_H_

#include <span>
#include <vector>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/precision.h"

namespace assay::reference {

// Returns what Evidence::run_rounded does, but throws InvalidInput if the rounding fails the run.
std::vector<Value> RunRounded(Interpreter& interpreter, std::span<const Value> inputs, int sample,
                              const Arithmetic& arithmetic, const InexactInputs& inexact,
                              Host& host);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ROUNDED_RUN_H_
