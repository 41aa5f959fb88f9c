// Public: all that a test needs, unless it stubs a C API. docs/writing-tests.md is the guide.
#ifndef ASSAY_ASSAY_H_
#define ASSAY_ASSAY_H_

#include <gmock/gmock.h>

// IWYU pragma: begin_exports
#include "assay/checker/graph_matchers.h"
#include "assay/checker/log_matchers.h"
#include "assay/checker/value_matchers.h"
#include "assay/dsl/builder.h"
#include "assay/dsl/graph_def.h"
#include "assay/dsl/values.h"
#include "assay/faker/context_faker.h"
#include "assay/faker/file_faker.h"
#include "assay/faker/tensor_faker.h"
#include "assay/faker/weights.h"
#include "assay/gtest/cell.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/execution.h"
#include "assay/gtest/frames.h"
#include "assay/gtest/matrix.h"
#include "assay/gtest/run_pass.h"
#include "assay/gtest/saved_case.h"
#include "assay/ir/edges.h"
#include "assay/pass/rewrite.h"
#include "assay/plugin/plugin.h"
#include "assay/stub/scoped.h"
// IWYU pragma: end_exports

#endif  // ASSAY_ASSAY_H_
