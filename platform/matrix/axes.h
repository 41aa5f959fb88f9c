// Axes, and the modes that their values combine into.
#ifndef ASSAY_MATRIX_AXES_H_
#define ASSAY_MATRIX_AXES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/matrix/cell.h"

namespace assay {

inline constexpr std::string_view kBackendAxis = "backend";
inline constexpr std::string_view kLevelAxis = "opt";
inline constexpr std::string_view kDTypeAxis = "dtype";
inline constexpr std::string_view kSeedAxis = "seed";
// These two go on with a symbolic dimension's name, and a backend option's.
inline constexpr std::string_view kDimAxis = "dim.";
inline constexpr std::string_view kOptionAxis = "option.";

// Far beyond a night's work. It bounds the time and memory that choosing cells takes.
inline constexpr int64_t kMostCells = 100'000'000;

// An axis with some values. One of them may stand for a range of whole numbers: "0..99".
struct AxisSpec {
  std::string name;
  std::vector<std::string> values;

  bool Has(std::string_view value) const;
};

// Throws if there is no such axis, or if a value does not suit it. Spells each value one way.
AxisSpec MakeAxis(std::string name, std::vector<std::string> values);
// "dtype=float16,float32:seed=0..9". An axis may have no "=", and no values.
std::vector<AxisSpec> ParseAxes(std::string_view text);
std::string ToString(const AxisSpec& axis);

// The ends of "3..7" or of "3", or nothing.
std::optional<std::pair<uint64_t, uint64_t>> ParseRange(std::string_view text);

// Null if the mode lacks that further axis.
const std::string* ValueOn(const Mode& mode, std::string_view axis);
// Whether the two give a case the same model and inputs.
bool SameVariant(const Mode& a, const Mode& b);

struct BackendModes {
  ComponentSpec backend;
  std::vector<int> levels;
  // The keys that it takes. An axis of any other option passes it by.
  std::vector<std::string> options;
  // Axes of options on which it has just this value.
  std::vector<AxisValue> fixed;
};

// Every combination, made when asked for. Those of one variant are neighbours.
class Modes {
 public:
  // `axes` are those beyond backend and level.
  Modes(const std::vector<BackendModes>& backends, std::vector<AxisSpec> axes);

  int64_t size() const { return size_; }
  Mode operator[](int64_t index) const;

  // In the order of a cell's name.
  const std::vector<AxisSpec>& axes() const { return axes_; }
  // The first few of each axis that changes a case, in order.
  std::vector<AxisValue> FirstValues() const;
  // How many there would be without further axes.
  int64_t plain_size() const { return plain_size_; }
  // How many each variant has: one for each backend, set of options and level.
  int64_t variant_size() const { return variant_size_; }

 private:
  struct Block {
    BackendModes modes;
    std::vector<size_t> option_axes;
    int64_t size;
  };

  AxisValue ValueAt(size_t axis, int64_t index) const;
  // Appends the values that `index` stands for. The last axis changes fastest.
  void Spell(const std::vector<size_t>& axes, int64_t index, Mode& mode) const;

  std::vector<AxisSpec> axes_;
  // By axis: how many values come before each entry, and then the total.
  std::vector<std::vector<int64_t>> starts_;
  std::vector<size_t> variant_axes_;
  std::vector<Block> blocks_;
  int64_t plain_size_ = 0;
  int64_t variant_size_ = 0;
  int64_t size_ = 0;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_AXES_H_
