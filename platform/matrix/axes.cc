#include "assay/matrix/axes.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/dtype.h"

namespace assay {
namespace {

// The axes have the order in which a cell's name gives them.
constexpr std::string_view kAxes[] = {kBackendAxis, kLevelAxis, kDTypeAxis, kSeedAxis,
                                      kDimAxis,     kPassAxis,  kOptionAxis};

// Returns an index into kAxes, or its size for an unknown name.
size_t RankOf(std::string_view name) {
  size_t rank = 0;
  for (const std::string_view axis : kAxes) {
    if (axis.ends_with('.') ? name.starts_with(axis) && name != axis : name == axis) break;
    ++rank;
  }
  return rank;
}

int64_t CheckedCount(__uint128_t count) {
  if (count > kMostCells) throw InvalidInput("the axes give more than ", kMostCells, " cells");
  return static_cast<int64_t>(count);
}

int64_t Times(int64_t a, int64_t b) { return CheckedCount(static_cast<__uint128_t>(a) * b); }

std::string CheckedDType(const std::string& value) {
  std::vector<std::string> names;
  for (const DType dtype : AllDTypes()) {
    if ((IsFloat(dtype) || IsInteger(dtype)) && names.emplace_back(ToString(dtype)) == value)
      return value;
  }
  throw InvalidInput(UnknownName("dtype", value, names));
}

std::string CheckedValue(const std::string& axis, const std::string& value) {
  if (axis == kBackendAxis) {
    if (ParseComponents(value).size() != 1) throw InvalidInput("'", value, "' is not one backend");
    return value;
  }
  if (axis == kDTypeAxis) return CheckedDType(value);
  const bool level = axis == kLevelAxis;
  const auto range = ParseRange(std::string_view(value).substr(level && value.starts_with('O')));
  if (range && range->first > range->second) throw InvalidInput("the range ", value, " is empty");
  if (axis.starts_with(kOptionAxis) || axis == kPassAxis) {
    if (value.empty() || value.find_first_of(std::string_view(",:\0", 3)) != std::string::npos)
      throw InvalidInput("'", value, "' is empty, or holds ',', ':' or NUL");
    return value;
  }
  constexpr uint64_t kHighestLevel = 1000;
  if (level && (!range || range->second > kHighestLevel))
    throw InvalidInput("'", value, "' is not a level; write numbers, such as 0,3");
  if (!range || (axis != kSeedAxis && range->second > INT64_MAX))
    throw InvalidInput("'", value, "' is not a whole number, 0 or more, or a range such as 1..8");
  return range->first == range->second ? StrCat(range->first)
                                       : StrCat(range->first, "..", range->second);
}

// Returns nothing for one plain value, so that the value keeps its spelling.
std::optional<std::pair<uint64_t, uint64_t>> RangeIn(std::string_view value) {
  return value.find("..") == std::string_view::npos ? std::nullopt : ParseRange(value);
}

}  // namespace

std::optional<std::pair<uint64_t, uint64_t>> ParseRange(std::string_view text) {
  const size_t dots = text.find("..");
  const auto first = ParseNumber<uint64_t>(text.substr(0, dots));
  const auto last =
      dots == std::string_view::npos ? first : ParseNumber<uint64_t>(text.substr(dots + 2));
  if (!first || !last) return std::nullopt;
  return std::pair(*first, *last);
}

bool AxisSpec::Has(std::string_view value) const {
  const std::optional<uint64_t> number = ParseNumber<uint64_t>(value);
  return std::ranges::any_of(values, [&](const std::string& own) {
    const auto range = RangeIn(own);
    return range && number ? range->first <= *number && *number <= range->second : own == value;
  });
}

AxisSpec MakeAxis(std::string name, std::vector<std::string> values) {
  if (RankOf(name) == std::size(kAxes) || name.find_first_of(":=") != std::string::npos) {
    const size_t dot = name.find('.');
    const std::string rest = dot == std::string::npos ? "" : name.substr(dot + 1);
    std::vector<std::string> known;
    for (const std::string_view axis : kAxes)
      known.push_back(StrCat(axis, !axis.ends_with('.') ? "" : rest.empty() ? "NAME" : rest));
    if (std::ranges::find(known, name) != known.end())
      throw InvalidInput("the name of the axis '", name, "' cannot hold ':' or '='");
    throw InvalidInput(UnknownName("axis", name, known));
  }
  for (std::string& value : values) value = CheckedValue(name, value);
  return {std::move(name), std::move(values)};
}

std::vector<AxisSpec> ParseAxes(std::string_view text) {
  std::vector<AxisSpec> axes;
  for (const std::string& item : Split(text, ':')) {
    const size_t equals = item.find('=');
    axes.push_back(
        MakeAxis(item.substr(0, equals),
                 Split(equals == std::string::npos ? "" : item.substr(equals + 1), ',')));
  }
  return axes;
}

std::string ToString(const AxisSpec& axis) { return axis.name + "=" + StrJoin(axis.values, ","); }

const std::string* ValueOn(const Mode& mode, std::string_view axis) {
  for (const AxisValue& own : mode.axes) {
    if (own.axis == axis) return &own.value;
  }
  return nullptr;
}

bool SameVariant(const Mode& a, const Mode& b) {
  // The modes of a matrix differ in their axes only among the options, which come last.
  for (size_t i = 0; i < std::min(a.axes.size(), b.axes.size()); ++i) {
    if (!a.axes[i].axis.starts_with(kOptionAxis) && a.axes[i] != b.axes[i]) return false;
  }
  return true;
}

Modes::Modes(const std::vector<BackendModes>& backends, std::vector<AxisSpec> axes)
    : axes_(std::move(axes)) {
  std::erase_if(axes_, [](const AxisSpec& axis) { return axis.values.empty(); });
  std::ranges::sort(axes_, {},
                    [](const AxisSpec& axis) { return StrCat(RankOf(axis.name), axis.name); });
  for (const BackendModes& backend : backends) {
    blocks_.push_back({backend, {}, std::ssize(backend.levels)});
    plain_size_ += std::ssize(backend.levels);
  }
  int64_t variants = 1;
  for (size_t i = 0; i < axes_.size(); ++i) {
    std::vector<int64_t>& starts = starts_.emplace_back(1, 0);
    for (const std::string& value : axes_[i].values) {
      const auto range = RangeIn(value);
      starts.push_back(CheckedCount(static_cast<__uint128_t>(starts.back()) + 1 +
                                    (range ? range->second - range->first : 0)));
    }
    if (!axes_[i].name.starts_with(kOptionAxis)) {
      variant_axes_.push_back(i);
      variants = Times(variants, starts.back());
      continue;
    }
    const std::string key = axes_[i].name.substr(kOptionAxis.size());
    std::vector<std::string> known;
    for (Block& block : blocks_) {
      const std::vector<std::string>& options = block.modes.options;
      known.insert(known.end(), options.begin(), options.end());
      if (std::ranges::find(options, key) == options.end() ||
          std::ranges::count(block.modes.fixed, axes_[i].name, &AxisValue::axis) > 0)
        continue;
      block.option_axes.push_back(i);
      block.size = Times(block.size, starts.back());
    }
    if (std::ranges::find(known, key) == known.end())
      throw InvalidInput("axis ", axes_[i].name, ": ", UnknownName("backend option", key, known));
  }
  for (const Block& block : blocks_) variant_size_ += block.size;
  size_ = Times(variants, variant_size_);
}

AxisValue Modes::ValueAt(size_t axis, int64_t index) const {
  const auto start = std::ranges::upper_bound(starts_[axis], index) - 1;
  const std::string& value = axes_[axis].values[start - starts_[axis].begin()];
  const auto range = RangeIn(value);
  return {axes_[axis].name, range ? StrCat(range->first + (index - *start)) : value};
}

void Modes::AppendValues(const std::vector<size_t>& axes, int64_t index, Mode& mode) const {
  const size_t before = mode.axes.size();
  mode.axes.resize(before + axes.size());
  for (size_t i = axes.size(); i-- > 0;) {
    const int64_t count = starts_[axes[i]].back();
    mode.axes[before + i] = ValueAt(axes[i], index % count);
    index /= count;
  }
}

Mode Modes::operator[](int64_t index) const {
  int64_t rest = index % variant_size_;
  const Block* block = blocks_.data();
  for (; rest >= block->size; ++block) rest -= block->size;
  const std::vector<int>& levels = block->modes.levels;
  Mode mode{block->modes.backend, levels[rest % std::ssize(levels)]};
  AppendValues(variant_axes_, index / variant_size_, mode);
  AppendValues(block->option_axes, rest / std::ssize(levels), mode);
  for (const AxisValue& fixed : block->modes.fixed) {
    auto place = mode.axes.begin() + std::ssize(variant_axes_);
    while (place != mode.axes.end() && place->axis < fixed.axis) ++place;
    mode.axes.insert(place, fixed);
  }
  return mode;
}

std::vector<AxisValue> Modes::FirstValues() const {
  std::vector<AxisValue> values;
  constexpr int64_t kMostValues = 32;
  for (const size_t axis : variant_axes_) {
    for (int64_t i = 0; i < std::min(starts_[axis].back(), kMostValues); ++i)
      values.push_back(ValueAt(axis, i));
  }
  return values;
}

}  // namespace assay
