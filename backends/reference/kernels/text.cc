// Operators on strings and tokens.
#include <algorithm>
#include <map>
#include <set>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/regex.h"
#include "assay/backends/reference/kernels/unicode.h"

namespace assay::reference {
namespace {

using Strings = std::vector<std::string>;

Results StringConcat(const Call& call) {
  return Zip<std::string>(call[0], call[1], DType::kString, std::plus<>());
}

Results RegexFullMatch(const Call& call) {
  return Map<std::string>(call[0], DType::kBool,
                          FullMatcher(call.node().Get<std::string>("pattern", "")));
}

// Without a delimiter, runs of white space separate, and are dropped at both ends.
Strings SplitText(std::string_view text, const std::string& delimiter, int64_t max_splits) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  Strings pieces;
  while (true) {
    if (delimiter.empty()) {
      text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
      text = text.substr(0, text.find_last_not_of(kSpace) + 1);
      if (text.empty()) return pieces;
    }
    size_t end = delimiter.empty() ? text.find_first_of(kSpace) : text.find(delimiter);
    if (std::ssize(pieces) == max_splits) end = std::string_view::npos;
    pieces.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + delimiter.size());
  }
}

Results StringSplit(const Call& call) {
  const auto delimiter = call.node().Get<std::string>("delimiter", "");
  std::vector<Strings> rows;
  Ints counts;
  for (const std::string& text : call[0].strings()) {
    rows.push_back(SplitText(text, delimiter, call.Int("maxsplit", -1)));
    counts.push_back(std::ssize(rows.back()));
  }
  const int64_t width = counts.empty() ? 0 : std::ranges::max(counts);
  Array y(DType::kString, Joined(call[0].dims(), {width}));
  for (size_t i = 0; i < rows.size(); ++i) {
    std::ranges::copy(rows[i], y.mutable_as<std::string>().begin() + i * width);
  }
  return {y, Array::OfInts(call[0].dims(), counts)};
}

Results StringNormalizer(const Call& call) {
  const Array& x = call[0];
  Require(x.rank() == 1 || (x.rank() == 2 && x.dim(0) == 1), x, " is neither [C] nor [1,C]");
  const std::string_view action = call.Choice("case_change_action", {"NONE", "LOWER", "UPPER"});
  // These languages pair the letter i with another capital.
  const auto locale = call.node().Get<std::string>("locale", "");
  if ((locale.starts_with("tr") || locale.starts_with("az")) &&
      (action != "NONE" || !call.Flag("is_case_sensitive")))
    throw Unsupported("changing the case of text in the locale '", locale, "'");
  const auto key = [&](const std::string& word) {
    return call.Flag("is_case_sensitive") ? word : ChangeCase(word, /*upper=*/false);
  };
  std::set<std::string> stopwords;
  for (const std::string& word : call.StringList("stopwords")) stopwords.insert(key(word));
  Strings kept;
  for (const std::string& word : x.strings()) {
    if (stopwords.contains(key(word))) continue;
    kept.push_back(action == "NONE" ? word : ChangeCase(word, action == "UPPER"));
  }
  if (kept.empty()) kept.emplace_back();
  return Array::Widen(Tensor::FromStrings(WithDim(x.dims(), x.rank() - 1, std::ssize(kept)), kept));
}

Strings AsTokens(std::span<const int64_t> numbers) {
  Strings tokens;
  for (const int64_t number : numbers) tokens.push_back(StrCat(number));
  return tokens;
}

// Each n-gram of the pool, with its number.
std::map<Strings, int64_t> ReadPool(const Call& call) {
  const Strings pool = call[0].dtype() == DType::kString ? call.StringList("pool_strings")
                                                         : AsTokens(call.IntList("pool_int64s"));
  const Ints starts = Joined(call.IntList("ngram_counts"), {std::ssize(pool)});
  Require(starts[0] >= 0 && std::ranges::is_sorted(starts), "ngram_counts does not fit the pool");
  std::map<Strings, int64_t> grams;
  int64_t number = 0;
  for (int64_t n = 1; n < std::ssize(starts); ++n) {
    for (int64_t i = starts[n - 1]; i + n <= starts[n]; i += n) {
      grams.emplace(Strings(pool.begin() + i, pool.begin() + i + n), number++);
    }
  }
  Require(number <= std::ssize(call.IntList("ngram_indexes")), "ngram_indexes is too short");
  return grams;
}

// How often each n-gram of the pool occurs, by its number.
std::map<int64_t, int64_t> CountGrams(const Call& call, std::span<const std::string> tokens,
                                      const std::map<Strings, int64_t>& pool) {
  const int64_t size = std::ssize(tokens);
  const int64_t longest = std::min(call.Int("max_gram_length"), size);
  std::map<int64_t, int64_t> counts;
  for (int64_t n = std::max<int64_t>(call.Int("min_gram_length"), 1); n <= longest; ++n) {
    const int64_t skips = n == 1 ? 0 : std::min(call.Int("max_skip_count"), size);
    for (int64_t step = 1; step <= skips + 1; ++step) {
      for (int64_t first = 0; first + (n - 1) * step < size; ++first) {
        Strings gram;
        for (int64_t i = 0; i < n; ++i) gram.push_back(tokens[first + i * step]);
        if (const auto found = pool.find(gram); found != pool.end()) ++counts[found->second];
      }
    }
  }
  return counts;
}

Results TfIdfVectorizer(const Call& call) {
  const Array& x = call[0];
  Require(x.rank() == 1 || x.rank() == 2, x, " is neither [C] nor [N,C]");
  const std::string_view mode = call.Choice("mode", {"TF", "IDF", "TFIDF"});
  const std::map<Strings, int64_t> pool = ReadPool(call);
  const Ints places = call.IntList("ngram_indexes");
  Require(!places.empty() && std::ranges::min(places) >= 0, "ngram_indexes is ", places);
  std::vector<double> weights = call.FloatList("weights");
  if (weights.empty() || mode == "TF") weights.assign(places.size(), 1);
  Require(weights.size() == places.size(), "weights and ngram_indexes differ in length");

  const Strings tokens = x.dtype() == DType::kString
                             ? Strings(x.strings().begin(), x.strings().end())
                             : AsTokens(x.ints());
  const int64_t width = CheckedSum(std::ranges::max(places), 1);
  const int64_t length = x.dim(-1);
  Array y(DType::kFloat32, WithDim(x.dims(), x.rank() - 1, width));
  for (int64_t row = 0; row < y.size() / width; ++row) {
    for (const auto& [gram, count] :
         CountGrams(call, std::span(tokens).subspan(row * length, length), pool)) {
      y.mutable_reals()[row * width + places[gram]] +=
          weights[gram] * (mode == "IDF" ? 1 : static_cast<double>(count));
    }
  }
  return y;
}

constexpr Kernel kTextKernels[] = {
    {"RegexFullMatch", RegexFullMatch},     {"StringConcat", StringConcat},
    {"StringNormalizer", StringNormalizer}, {"StringSplit", StringSplit},
    {"TfIdfVectorizer", TfIdfVectorizer},
};

}  // namespace

std::span<const Kernel> TextKernels() { return kTextKernels; }

}  // namespace assay::reference
