// Mistakes that kernel writers make, and that a fixed tolerance or a few examples would miss.
#ifndef ASSAY_TESTS_FAULTS_FAULTS_H_
#define ASSAY_TESTS_FAULTS_FAULTS_H_

#include <span>

#include "assay/backends/reference/interpreter.h"

namespace assay::faults {

struct Fault {
  const char* name;
  // The nodes that have it: their operator, and the type of their first input.
  const char* op;
  DType dtype;
  // The first output, as the faulty kernel computes it.
  reference::Array (*kernel)(const reference::FinishedNode& right);
};

std::span<const Fault> AllFaults();

}  // namespace assay::faults

#endif  // ASSAY_TESTS_FAULTS_FAULTS_H_
