#include "assay/faker/input_sizes.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/faker/dry_run.h"
#include "assay/faker/grouped_attention.h"

namespace assay {
namespace {

constexpr int64_t kDefaultTokens = 16;
constexpr int64_t kDefaultImageSide = 32;
constexpr int64_t kLargestStride = 32;
// The search gives no input more elements than this.
constexpr double kMostSearchedElements = 1 << 22;
// A limit of time would make the sizes differ by machine.
constexpr int64_t kMostNodesInAllRuns = 200'000;
constexpr int64_t kUsualSizes[] = {1,  2,  4,   7,   8,   12,  14,  16,  24,  28,   32,   48,   56,
                                   64, 96, 112, 128, 224, 256, 299, 384, 512, 1024, 4096, 16000};

using Sizes = std::map<std::string, int64_t>;

// Returns the value of a symbol such as "past + 2*new", if it has that form and all its names have
// sizes.
std::optional<int64_t> ValueOfSum(const std::string& symbol, const Sizes& sizes) {
  if (symbol.find_first_of("+*") == std::string::npos) return std::nullopt;
  double sum = 0;
  for (const std::string& term : Split(symbol, '+')) {
    double product = 1;
    for (std::string factor : Split(term, '*')) {
      std::erase(factor, ' ');
      const std::optional<int64_t> size =
          sizes.contains(factor) ? sizes.at(factor) : ParseNumber<int64_t>(factor);
      if (!size) return std::nullopt;
      product *= static_cast<double>(*size);
    }
    sum += product;
  }
  if (sum < 0 || sum > 0x1p53) return std::nullopt;
  return static_cast<int64_t>(sum);
}

class SizeSearch {
 public:
  SizeSearch(const Graph& graph, const std::vector<std::optional<Value>>& given,
             const InputRoles& roles, Host& host)
      : graph_(graph), roles_(roles), host_(host) {
    for (size_t i = 0; i < given.size(); ++i) {
      const std::string& input = graph.inputs[i];
      Type& type = types_[input] = graph.TypeOf(input);
      if (given[i] && given[i]->is_tensor()) Settle(input, given[i]->tensor());
      for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
        Dim& dim = (*type.shape)[axis];
        if (!dim.known() && dim.symbol.empty()) dim.symbol = StrCat("axis ", axis, " of ", input);
      }
    }
  }

  // Returns the types of the inputs, and of the values that follow from them.
  std::map<std::string, Type> Run(std::optional<int64_t> size) {
    Guess(size);
    if (const auto attention = GroupedAttention::Find(graph_))
      ChooseStepOrPrompt(*attention, size.has_value());
    const auto is_open = [&](const std::string& name) { return !graph_.TypeOf(name).is_static(); };
    if (std::ranges::none_of(graph_.inputs, is_open)) return types_;
    const std::optional<Sizes> total = WithTotalLength();
    if (!total || !TakeIfItFits(*total)) run_ = RunWith(sizes_);
    while (!run_.fits && Repair()) {
    }
    if (run_.fits && !size) GrowImages();
    return run_.types;
  }

 private:
  // A move gives some symbols one new size.
  struct Move {
    std::vector<std::string> symbols;
    int64_t size;
  };

  void Settle(const std::string& input, const Tensor& tensor) {
    Type& type = types_.at(input);
    for (int axis = 0;
         type.shape && std::ssize(*type.shape) == tensor.rank() && axis < tensor.rank(); ++axis) {
      const std::string& symbol = (*type.shape)[axis].symbol;
      if (!symbol.empty()) sizes_.emplace(symbol, tensor.dims()[axis]);
    }
    type.shape = Type::Of(tensor).shape;
    if (!type.optional) known_[input] = tensor;
  }

  void Guess(std::optional<int64_t> stated) {
    for (const auto& [input, type] : types_) {
      const InputRole::Kind kind = roles_.at(input).kind;
      for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
        const Dim& dim = (*type.shape)[axis];
        if (dim.known() || (sizes_.contains(dim.symbol) && !free_.contains(dim.symbol))) continue;
        int64_t size = kDefaultSize;
        if (axis > 0 && kind == InputRole::kImage) {
          size = type.shape->size() > 4 ? kDefaultImageSide / 2 : kDefaultImageSide;
          sides_.insert(dim.symbol);
        } else if (axis > 0 && axis + 1 == type.shape->size() && kind != InputRole::kPlain &&
                   kind != InputRole::kCache) {
          size = kDefaultTokens;
        }
        free_.insert(dim.symbol);
        sizes_[dim.symbol] = stated.value_or(std::max(size, sizes_[dim.symbol]));
      }
    }
    for (const auto& [symbol, size] : Sizes(sizes_)) {
      if (ValueOfSum(symbol, sizes_) && free_.erase(symbol) > 0) sizes_.erase(symbol);
    }
  }

  static int64_t SizeOf(const Dim& dim, const Sizes& sizes) {
    if (dim.known()) return dim.size;
    return sizes.contains(dim.symbol) ? sizes.at(dim.symbol)
                                      : ValueOfSum(dim.symbol, sizes).value_or(kDefaultSize);
  }

  // Returns the axis that counts tokens in the first input of one of these kinds.
  std::optional<Dim> LengthOf(std::initializer_list<InputRole::Kind> kinds) const {
    for (const std::string& input : graph_.inputs) {
      const InputRole& role = roles_.at(input);
      if (std::ranges::count(kinds, role.kind) == 0) continue;
      const Shape& shape = *types_.at(input).shape;
      return role.kind == InputRole::kCache ? shape.at(role.past_axis) : shape.back();
    }
    return std::nullopt;
  }

  // GroupQueryAttention takes a batch either as one token after a past, or as a prompt without any.
  void ChooseStepOrPrompt(const GroupedAttention& attention, bool is_stated) {
    const std::optional<Dim> past = LengthOf({InputRole::kCache});
    const Dim fresh =
        LengthOf({InputRole::kTokens, InputRole::kPositions}).value_or(attention.NewTokens());
    if (!past) return;
    if (free_.contains(fresh.symbol) && !is_stated) sizes_[fresh.symbol] = 1;
    if (!free_.contains(past->symbol)) return;
    if (SizeOf(fresh, sizes_) > 1) {
      sizes_[past->symbol] = 0;
    } else if (!is_stated) {
      sizes_[past->symbol] = kDefaultTokens - 1;
    }
  }

  // A mask covers the past tokens and the new ones. Many graphs would ignore the end of a longer
  // one, and with that its padding.
  std::optional<Sizes> WithTotalLength() const {
    const std::optional<Dim> total = LengthOf({InputRole::kMask});
    const std::optional<Dim> past = LengthOf({InputRole::kCache});
    const std::optional<Dim> fresh = LengthOf({InputRole::kTokens, InputRole::kPositions});
    if (!total || !past || !fresh || total == past || total == fresh) return std::nullopt;
    int64_t cached = SizeOf(*past, sizes_);
    if (const auto attention = GroupedAttention::Find(graph_);
        attention && attention->HasFixedCache())
      cached = SizeOf(*fresh, sizes_) > 1 ? 0 : cached / 2;
    const int64_t spare = SizeOf(*total, sizes_) - cached - SizeOf(*fresh, sizes_);
    for (const auto& [dim, change] : {std::pair(*total, -spare), {*past, spare}, {*fresh, spare}}) {
      if (!free_.contains(dim.symbol) || sizes_.at(dim.symbol) + change < 1) continue;
      Sizes sizes = sizes_;
      sizes[dim.symbol] += change;
      return sizes;
    }
    return std::nullopt;
  }

  DryRun RunWith(const Sizes& sizes) {
    std::map<std::string, Type> types = types_;
    for (auto& [input, type] : types) {
      if (!type.shape) continue;
      for (Dim& dim : *type.shape) dim = SizeOf(dim, sizes);
    }
    DryRun run = RunDry(graph_, std::move(types), known_, host_);
    nodes_left_ -= 10 + std::ssize(graph_.constants) / 10 + static_cast<int64_t>(run.fitting_nodes);
    return run;
  }

  bool TakeIfItFits(const Sizes& sizes) {
    DryRun run = RunWith(sizes);
    if (!run.fits) return false;
    sizes_ = sizes;
    run_ = std::move(run);
    return true;
  }

  bool MakesAnInputTooLarge(const Sizes& sizes) const {
    return std::ranges::any_of(types_, [&](const auto& entry) {
      double before = 1;
      double after = 1;
      for (const Dim& dim : entry.second.shape.value_or(Shape())) {
        before *= static_cast<double>(SizeOf(dim, sizes_));
        after *= static_cast<double>(SizeOf(dim, sizes));
      }
      return after > std::max(before, kMostSearchedElements);
    });
  }

  // The smallest changes come first. A size of 1 comes last, since it broadcasts to anything.
  std::vector<Move> Moves() const {
    std::set<int64_t> wanted(std::begin(kUsualSizes), std::end(kUsualSizes));
    // Strides may lie between an input and the node that wants a certain size.
    for (const int64_t size : run_.misfit_sizes) {
      for (int64_t stride = 1; stride <= kLargestStride && size <= kMostSearchedElements;
           stride *= 2)
        wanted.insert(size * stride);
    }
    std::map<int64_t, std::vector<std::string>> alike;
    for (const auto& [symbol, size] : sizes_) {
      if (free_.contains(symbol)) alike[size].push_back(symbol);
      for (const auto& [other, more] : sizes_) wanted.insert({size + more, size - more});
      for (const int64_t step : {1, 8, 32}) wanted.insert((size / step + 1) * step);
      wanted.insert(size);
    }
    std::vector<Move> moves;
    for (const int64_t size : wanted) {
      for (const auto& [present, symbols] : alike) {
        if (size < 1 || size == present) continue;
        for (const std::string& symbol : symbols) moves.push_back({{symbol}, size});
        if (symbols.size() > 1) moves.push_back({symbols, size});
        // The sides of an image move together, and its batch stays.
        std::vector<std::string> sides = symbols;
        std::erase_if(sides, [&](const std::string& symbol) { return !sides_.contains(symbol); });
        if (sides.size() > 1 && sides != symbols) moves.push_back({sides, size});
      }
    }
    std::ranges::stable_sort(moves, {}, [&](const Move& move) {
      const auto [less, more] = std::minmax(move.size, sizes_.at(move.symbols[0]));
      return std::tuple(move.size == 1, (1.0 + more) / (1.0 + less), move.symbols.size());
    });
    return moves;
  }

  // Takes the move that suits the most nodes. Returns false if none suits more than now.
  bool Repair() {
    const Sizes start = sizes_;
    std::optional<Move> best;
    for (const Move& move : Moves()) {
      if (run_.fits || nodes_left_ < 0) break;
      Sizes sizes = start;
      for (const std::string& symbol : move.symbols) sizes[symbol] = move.size;
      if (MakesAnInputTooLarge(sizes)) continue;
      DryRun run = RunWith(sizes);
      if (!run.fits && run.fitting_nodes <= run_.fitting_nodes) continue;
      sizes_ = std::move(sizes);
      run_ = std::move(run);
      best = move;
    }
    // What had to change alone is no side of an image, but its channels, say.
    if (best && best->symbols.size() == 1 && sides_.size() > 1) sides_.erase(best->symbols[0]);
    return best.has_value();
  }

  void GrowImages() {
    Sizes sizes = sizes_;
    while (run_.shrinks_to_a_point && !sides_.empty()) {
      for (const std::string& symbol : sides_) {
        if (free_.contains(symbol)) sizes[symbol] *= 2;
      }
      if (sizes == sizes_ || MakesAnInputTooLarge(sizes) || nodes_left_ < 0) return;
      DryRun run = RunWith(sizes);
      if (!run.fits) return;
      if (!run.shrinks_to_a_point) run_ = std::move(run);
    }
  }

  const Graph& graph_;
  const InputRoles& roles_;
  Host& host_;
  // In these types of the inputs, every open dimension has a symbol.
  std::map<std::string, Type> types_;
  std::map<std::string, Tensor> known_;
  Sizes sizes_;
  // The search may change these symbols.
  std::set<std::string> free_;
  std::set<std::string> sides_;
  DryRun run_;
  int64_t nodes_left_ = kMostNodesInAllRuns;
};

}  // namespace

void ChooseInputSizes(Graph& graph, const std::vector<std::optional<Value>>& given,
                      const InputRoles& roles, std::optional<int64_t> size, Host& host) {
  for (auto& [name, type] : SizeSearch(graph, given, roles, host).Run(size)) {
    if (type.shape) graph.types[name] = std::move(type);
  }
}

}  // namespace assay
