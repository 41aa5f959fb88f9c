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
inline constexpr std::string_view kPassAxis = "pass";
// The name of a symbolic dimension follows the first, and that of a backend's option the second.
inline constexpr std::string_view kDimAxis = "dim.";
inline constexpr std::string_view kOptionAxis = "option.";

// The limit is far beyond a night's work. It bounds the time and memory of choosing cells.
inline constexpr int64_t kMostCells = 100'000'000;

// A value may stand for a range of whole numbers, as "0..99" does.
struct AxisSpec {
  std::string name;
  std::vector<std::string> values;

  bool Has(std::string_view value) const;
};

// Throws if there is no such axis, or if a value does not suit it. Spells each value one way.
AxisSpec MakeAxis(std::string name, std::vector<std::string> values);
// Parses text such as "dtype=float16,float32:seed=0..9". An axis may lack the "=" and its values.
std::vector<AxisSpec> ParseAxes(std::string_view text);
std::string ToString(const AxisSpec& axis);

// Returns the ends of "3..7" or of "3", or nothing for other text.
std::optional<std::pair<uint64_t, uint64_t>> ParseRange(std::string_view text);

// Returns null if `mode.axes` lacks the axis.
const std::string* ValueOn(const Mode& mode, std::string_view axis);
// Returns whether the two modes give a case the same model and inputs.
bool SameVariant(const Mode& a, const Mode& b);

struct BackendModes {
  ComponentSpec backend;
  std::vector<int> levels;
  // The backend takes these options. The axis of any other option does not apply to it.
  std::vector<std::string> options;
  // On each of these option axes, the backend has only the one value.
  std::vector<AxisValue> fixed;
};

// Makes each combination when it is asked for. The modes of one variant are neighbours.
class Modes {
 public:
  // `axes` are those beyond backend and level.
  Modes(const std::vector<BackendModes>& backends, std::vector<AxisSpec> axes);

  int64_t size() const { return size_; }
  Mode operator[](int64_t index) const;

  // The axes have the order in which a cell's name gives them.
  const std::vector<AxisSpec>& axes() const { return axes_; }
  // Returns the first few values of each axis that changes a case, in order.
  std::vector<AxisValue> FirstValues() const;
  // Returns how many modes there would be with only backends and levels.
  int64_t plain_size() const { return plain_size_; }
  // A variant has one mode for each backend, set of options and level.
  int64_t variant_size() const { return variant_size_; }

 private:
  struct Block {
    BackendModes modes;
    std::vector<size_t> option_axes;
    int64_t size;
  };

  AxisValue ValueAt(size_t axis, int64_t index) const;
  // Appends the values that `index` stands for. The last axis changes fastest.
  void AppendValues(const std::vector<size_t>& axes, int64_t index, Mode& mode) const;

  std::vector<AxisSpec> axes_;
  // For each axis, this has the number of values before each entry, and then the total.
  std::vector<std::vector<int64_t>> starts_;
  std::vector<size_t> variant_axes_;
  std::vector<Block> blocks_;
  int64_t plain_size_ = 0;
  int64_t variant_size_ = 0;
  int64_t size_ = 0;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_AXES_H_
