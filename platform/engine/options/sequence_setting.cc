#include "assay/engine/options/sequence_setting.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/axes.h"

namespace assay {

SizeSweep ParseSizeSweep(const std::string& text) {
  SizeSweep sweep;
  int64_t combinations = 1;
  for (const std::string& item : Split(text, ':')) {
    const size_t equals = item.rfind('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == item.size())
      throw InvalidInput("'", item, "' is not such as batch=1,8 or tokens=1..64");
    SweptDim dim{item.substr(0, equals)};
    if (std::ranges::count(sweep, dim.symbol, &SweptDim::symbol) > 0)
      throw InvalidInput("'", dim.symbol, "' is named twice");
    for (const std::string& value : Split(item.substr(equals + 1), ',')) {
      const auto range = ParseRange(value);
      if (!range || range->first > range->second || range->second > INT32_MAX)
        throw InvalidInput("'", value, "' is not a size, or a range such as 1..8");
      for (uint64_t size = range->first; size <= range->second; ++size) {
        dim.sizes.push_back(static_cast<int64_t>(size));
        if (combinations * std::ssize(dim.sizes) > kMostMadeDataSets)
          throw InvalidInput("it has more than ", kMostMadeDataSets, " combinations of sizes");
      }
    }
    combinations *= std::ssize(dim.sizes);
    sweep.push_back(std::move(dim));
  }
  return sweep;
}

std::string ToString(const SizeSweep& sweep) {
  std::vector<std::string> items;
  for (const auto& [symbol, sizes] : sweep) {
    std::vector<std::string> ranges;
    for (size_t first = 0, last = 0; first < sizes.size(); first = ++last) {
      while (last + 1 < sizes.size() && sizes[last + 1] == sizes[last] + 1) ++last;
      ranges.push_back(first == last ? StrCat(sizes[first])
                                     : StrCat(sizes[first], "..", sizes[last]));
    }
    items.push_back(StrCat(symbol, "=", StrJoin(ranges, ",")));
  }
  return StrJoin(items, ":");
}

FeedRules ParseFeedRules(const std::string& text) {
  FeedRules rules;
  for (const std::string& item : SplitList(text)) {
    const std::vector<std::string> names = Split(item, '=');
    if (names.size() != 2 || names[0].empty() || names[1].empty())
      throw InvalidInput("'", item, "' is not INPUT=OUTPUT");
    const auto stars = std::ranges::count(names[0], '*');
    if (stars > 1 || stars != std::ranges::count(names[1], '*'))
      throw InvalidInput("in '", item, "', both names must have one '*', or neither");
    rules.push_back({names[0], names[1]});
  }
  return rules;
}

std::string ToString(const FeedRules& rules) {
  std::vector<std::string> items;
  for (const auto& [input, output] : rules) items.push_back(StrCat(input, "=", output));
  return JoinList(items);
}

}  // namespace assay
