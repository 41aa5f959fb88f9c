#include "assay/tests/parsers/mutator.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <tuple>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"
#include "assay/base/text.h"

namespace assay {
namespace {

constexpr int64_t kDefaultRounds = 5000;
constexpr size_t kMostKept = 500;
constexpr size_t kMostGrowth = 4096;

// The ends of the integer and float types, as text and as bits.
constexpr const char* kEdgeNumbers =
    "0 -0 -1 1.5 255 65536 2147483647 2147483648 4294967297 9223372036854775807 "
    "-9223372036854775808 18446744073709551615 18446744073709551616 1e-40 1e-999 1e39 1e308 1e999";
constexpr uint64_t kEdgeBits[] = {0,         1,          0x7f,       0x80,      0xff,       0xffff,
                                  INT32_MAX, 1ULL << 31, UINT32_MAX, INT64_MAX, 1ULL << 63, ~0ULL};

int64_t Setting(const char* variable, int64_t fallback) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return fallback;
  if (const std::optional<int64_t> number = ParseNumber<int64_t>(text)) return *number;
  throw InvalidInput(variable, " must be a whole number");
}

class Mutator {
 public:
  Mutator(const Corpus& corpus, uint64_t seed) : corpus_(corpus), kept_(corpus.seeds), rng_(seed) {}

  std::string Next() {
    std::string bytes = Pick(Below(2) == 0 ? corpus_.seeds : kept_);
    const size_t longest = bytes.size() + kMostGrowth;
    do {
      Damage(bytes);
    } while (Below(2) == 0);
    // A copy has no spare room, in which AddressSanitizer would miss a read.
    return bytes.substr(0, longest);
  }

  // Later mutants may start from it.
  void Keep(const std::string& bytes) {
    if (bytes.size() > 4 * kMostGrowth) return;
    (kept_.size() < kMostKept ? kept_.emplace_back() : kept_[Below(kept_.size())]) = bytes;
  }

 private:
  size_t Below(size_t end) { return rng_.Int(0, static_cast<int64_t>(end) - 1); }
  const std::string& Pick(const std::vector<std::string>& texts) {
    return texts[Below(texts.size())];
  }

  std::string Word() {
    if (!corpus_.words.empty() && Below(3) > 0) return Pick(corpus_.words);
    const std::string& other = Pick(kept_);
    return other.substr(Below(other.size() + 1), 1 + Below(24));
  }

  void ReplaceNumber(std::string& bytes, size_t from) {
    const size_t start = std::min(bytes.find_first_of("0123456789", from), bytes.size());
    bytes.replace(start, bytes.find_first_not_of("0123456789.", start) - start, Pick(numbers_));
  }

  void Damage(std::string& bytes) {
    const size_t at = Below(bytes.size() + 1);
    const size_t length = 1 + Below(8);
    switch (Below(9)) {
      case 0:
        bytes.replace(at, Below(2), 1, static_cast<char>(rng_.Next()));
        break;
      case 1:
        if (at < bytes.size()) bytes[at] = static_cast<char>(bytes[at] ^ (1 << Below(8)));
        break;
      case 2:
        bytes.erase(at, Below(8) == 0 ? std::string::npos : length);
        break;
      case 3:
        bytes.insert(at, Word());
        break;
      case 4: {
        const std::string word = Word();
        bytes.replace(at, word.size(), word);
        break;
      }
      case 5: {
        const std::string piece = Below(2) == 0 ? Word() : bytes.substr(at, length);
        for (size_t times = size_t{1} << Below(8); times > 0; --times) bytes.insert(at, piece);
        break;
      }
      case 6: {
        const size_t width = size_t{1} << Below(4);
        const uint64_t bits = kEdgeBits[Below(std::size(kEdgeBits))];
        bytes.replace(at, width, reinterpret_cast<const char*>(&bits), width);
        break;
      }
      case 7:
        ReplaceNumber(bytes, at);
        break;
      default: {
        const std::string& other = Pick(kept_);
        bytes.replace(at, std::string::npos, other, Below(other.size() + 1));
      }
    }
  }

  const Corpus& corpus_;
  const std::vector<std::string> numbers_ = Split(kEdgeNumbers, ' ');
  std::vector<std::string> kept_;
  Rng rng_;
};

// A file that holds the latest input, and that stays unless the test passes.
class LatestInput {
 public:
  explicit LatestInput(const std::string& test) {
    const char* folder = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
    if (folder == nullptr) return;
    path_ = StrCat(folder, "/", test, ".input");
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  }
  ~LatestInput() {
    if (!::testing::Test::HasFailure()) unlink(path_.c_str());
  }

  void Set(const std::string& bytes) const {
    if (file_.get() < 0) return;
    std::ignore = pwrite(file_.get(), bytes.data(), bytes.size(), 0);
    std::ignore = ftruncate(file_.get(), std::ssize(bytes));
  }

 private:
  std::string path_;
  Descriptor file_;
};

// Nothing if it accepts the bytes.
std::optional<std::string> RefusalOf(const std::function<void(const std::string&)>& parse,
                                     const std::string& bytes) {
  try {
    parse(bytes);
    return std::nullopt;
  } catch (...) {
    const Error error = CurrentError();
    if (error.kind() != ErrorKind::kInvalidInput && error.kind() != ErrorKind::kUnsupported)
      ADD_FAILURE() << "it threw: " << Printable(error.what());
    return error.what();
  }
}

// Stands in for coverage: a refusal in other words has come from another place in the parser.
std::string Wording(const std::string& refusal) {
  std::string wording;
  bool quoted = false;
  for (const char c : refusal) {
    quoted ^= c == '\'';
    if (!quoted && c >= 'a' && c <= 'z') wording += c;
  }
  return wording.substr(0, 100);
}

}  // namespace

void FuzzParser(const Corpus& corpus, const std::function<void(const std::string&)>& parse) {
  const ::testing::TestInfo& info = *::testing::UnitTest::GetInstance()->current_test_info();
  const std::string test = StrCat(info.test_suite_name(), ".", info.name());
  const LatestInput latest(test);
  ASSERT_FALSE(corpus.seeds.empty());
  for (const std::string& seed : corpus.seeds) {
    latest.Set(seed);
    const std::optional<std::string> refusal = RefusalOf(parse, seed);
    ASSERT_FALSE(refusal || ::testing::Test::HasFailure())
        << refusal.value_or("it failed") << ", for the seed " << Printable(seed);
  }

  Mutator mutator(corpus, DeriveSeed(Setting("PARSER_SEED", 0), test));
  const int64_t rounds = Setting("PARSER_ROUNDS", kDefaultRounds) / corpus.cost;
  std::set<std::string> wordings;
  int64_t accepted = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    const std::string bytes = mutator.Next();
    latest.Set(bytes);
    const std::optional<std::string> refusal = RefusalOf(parse, bytes);
    ASSERT_FALSE(::testing::Test::HasFailure()) << "round " << round << ": " << Printable(bytes);
    if (!refusal || wordings.insert(Wording(*refusal)).second) mutator.Keep(bytes);
    if (!refusal && std::ranges::find(corpus.seeds, bytes) == corpus.seeds.end()) ++accepted;
  }
  ::testing::Test::RecordProperty("accepted", StrCat(accepted, " of ", rounds));
  EXPECT_GT(accepted, 0) << "no mutant got past the parser's first checks";
}

}  // namespace assay
