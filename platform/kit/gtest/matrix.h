// Public: one test body, run once for each combination of modes.
//
//   ASSAY_TEST(Fusion, KeepsValues, Also("backend", "onnxruntime")) { ... }
//
// becomes Fusion.KeepsValues__llvm_cpu_O0 and so on. They are ordinary GoogleTest tests, which
// InitGoogleTest() registers under any main().
#ifndef ASSAY_GTEST_MATRIX_H_
#define ASSAY_GTEST_MATRIX_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "assay/gtest/modes.h"

#define ASSAY_TEST(suite, name, ...) \
  ASSAY_INTERNAL_MATRIX_TEST(suite, name, ::testing::Test, __VA_ARGS__)
#define ASSAY_TEST_F(fixture, name, ...) \
  ASSAY_INTERNAL_MATRIX_TEST(fixture, name, fixture, __VA_ARGS__)

// Restrictions for every matrix test of a suite or fixture.
#define ASSAY_SUITE(suite, ...)                                                    \
  const ::assay::internal::Restrictions assay_suite_modes_##suite = {__VA_ARGS__}; \
  [[maybe_unused]] const bool assay_suite_##suite =                                \
      ::assay::internal::RestrictSuite(#suite, __FILE__, __LINE__, assay_suite_modes_##suite)

namespace assay {

// The running test's mode. Throws if it does not have that axis.
const std::string& CurrentMode(const std::string& axis);
bool HasMode(const std::string& axis);

// Tells the reader, and `assay lint`, why a test that compiles a graph is not in the matrix.
void OutsideMatrix(const char* reason);

// The rest of the running test is known to fail, and each failure has `message` in its text. If so,
// the test is an `xfail`, which plain GoogleTest shows as skipped. If it passes, it fails.
void ExpectFailure(const char* reason, const char* message = "");

namespace internal {

// Enters a cell's modes, and ends each failure meanwhile with the command that runs it again.
class ModeScope {
 public:
  explicit ModeScope(const TestCell& cell);
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;
  ~ModeScope();

  // A number of its own for each cell that has run; 0 outside any.
  static uint64_t CurrentId();

 private:
  void Leave();

  std::vector<std::pair<ModeAxis, std::string>> entered_;
  std::unique_ptr<::testing::ScopedTrace> trace_;
};

using Restrictions = std::initializer_list<Restriction>;

struct MatrixTest {
  const char* suite;
  const char* name;
  const char* file;
  int line;
  Restrictions restrictions;
  // Registers one cell with GoogleTest, which keeps a reference to it.
  void (*add)(const MatrixTest& test, const TestCell& cell, const std::string& name);
};

bool AddMatrixTest(const MatrixTest& test);
bool RestrictSuite(const char* suite, const char* file, int line, Restrictions restrictions);

// The scope comes first among the bases, so that it outlasts the fixture.
template <typename Body>
class CellTest : private ModeScope, public Body {
 public:
  explicit CellTest(const TestCell& cell) : ModeScope(cell) {}
};

template <typename Fixture, typename Body>
void AddCell(const MatrixTest& test, const TestCell& cell, const std::string& name) {
  ::testing::RegisterTest(test.suite, name.c_str(), nullptr, nullptr, test.file, test.line,
                          [&cell]() -> Fixture* { return new CellTest<Body>(cell); });
}

}  // namespace internal
}  // namespace assay

// NOLINTBEGIN(bugprone-macro-parentheses): `fixture` is a type.
#define ASSAY_INTERNAL_MATRIX_TEST(suite, name, fixture, ...)                                    \
  static_assert(std::is_base_of_v<::testing::Test, fixture>, #fixture " is not a test fixture"); \
  class suite##_##name##_Matrix : public fixture {                                               \
    void TestBody() override;                                                                    \
  };                                                                                             \
  const ::assay::internal::Restrictions assay_modes_##suite##_##name = {__VA_ARGS__};            \
  [[maybe_unused]] const bool assay_test_##suite##_##name = ::assay::internal::AddMatrixTest(    \
      {#suite, #name, __FILE__, __LINE__, assay_modes_##suite##_##name,                          \
       &::assay::internal::AddCell<fixture, suite##_##name##_Matrix>});                          \
  void suite##_##name##_Matrix::TestBody()
// NOLINTEND(bugprone-macro-parentheses)

#endif  // ASSAY_GTEST_MATRIX_H_
