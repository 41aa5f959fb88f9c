#include "assay/engine/inputs/size_sweep.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/set_inputs.h"

namespace assay {
namespace {

std::vector<std::string> SymbolsOfInputs(const Graph& graph) {
  std::vector<std::string> symbols;
  for (const std::string& input : graph.inputs) {
    for (const Dim& dim : graph.TypeOf(input).shape.value_or(Shape())) {
      if (!dim.symbol.empty() && std::ranges::count(symbols, dim.symbol) == 0)
        symbols.push_back(dim.symbol);
    }
  }
  return symbols;
}

}  // namespace

std::vector<SizesBySymbol> ShuffledSizes(const SizeSweep& sweep, const Graph& graph,
                                         uint64_t seed) {
  std::vector<SizesBySymbol> combinations(1);
  for (const SweptDim& dim : sweep) {
    const std::vector<std::string> all = SymbolsOfInputs(graph);
    std::vector<std::string> symbols = all;
    std::erase_if(symbols, [&](const std::string& symbol) {
      return symbol != dim.symbol && !MatchesPattern(dim.symbol, symbol);
    });
    if (symbols.empty() && dim.symbol.find('*') != std::string::npos) continue;
    if (all.empty()) throw InvalidInput("--sizes: no input has a named dimension");
    if (symbols.empty()) throw InvalidInput("--sizes: ", UnknownName("dimension", dim.symbol, all));
    for (SizesBySymbol& sizes : std::exchange(combinations, {})) {
      for (const int64_t size : dim.sizes) {
        for (const std::string& symbol : symbols) sizes[symbol] = size;
        combinations.push_back(sizes);
      }
    }
  }
  if (combinations[0].empty()) return {};
  // std::shuffle differs between standard libraries.
  Rng rng(seed);
  for (int64_t i = std::ssize(combinations) - 1; i > 0; --i)
    std::swap(combinations[i], combinations[rng.Int(0, i)]);
  combinations.push_back(combinations.front());
  return combinations;
}

}  // namespace assay
