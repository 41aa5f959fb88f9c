#include "assay/cases/file_contents.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "assay/base/text.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/model_forms.h"
#include "assay/cases/raw_tensor.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

constexpr size_t kBytesToLookAt = 65536;
constexpr std::string_view kSeparators = " \t\r\n,;|=\"'()[]{}";

// Whether it is UTF-8 without control characters. The last character may be cut short.
bool IsPlainText(std::string_view bytes) {
  int continuing = 0;
  for (const unsigned char c : bytes) {
    const int ones = std::countl_one(c);
    if ((ones == 1) != (continuing > 0) || ones > 4) return false;
    if (c < ' ' && std::string_view("\t\n\r\f\b\x1b").find(static_cast<char>(c)) == bytes.npos)
      return false;
    continuing = ones == 1 ? continuing - 1 : std::max(ones - 1, 0);
  }
  return true;
}

bool IsDigit(unsigned char c) { return std::isdigit(c) != 0; }
bool IsHex(std::string_view word) {
  return word.find_first_not_of("0123456789abcdefABCDEF") == word.npos;
}

bool IsANumber(const std::string& word) {
  char* end = nullptr;
  std::strtod(word.c_str(), &end);
  // C marks a float with f, and Python an imaginary part with j. A dump has an element's bits.
  return (end != word.c_str() && (IsAmong(end, {"", "f"}) || word.ends_with('j'))) ||
         IsAmong(Lowercase(word), {"true", "false"}) ||
         (IsHex(word) && (word.size() == 4 || word.size() == 8 || word.size() == 16));
}

// A checksum has letters of one case only, and a name has no digits or is shorter.
bool IsBase64(std::string_view word) {
  constexpr size_t kShortest = 20;
  const auto has = [&](auto test) { return std::ranges::any_of(word, test); };
  return word.size() >= kShortest && !word.starts_with('/') && has(IsDigit) &&
         has([](unsigned char c) { return std::isupper(c) != 0; }) &&
         has([](unsigned char c) { return std::islower(c) != 0; }) &&
         !has([](unsigned char c) { return std::isalnum(c) == 0 && c != '+' && c != '/'; });
}

bool HasATime(std::string_view line) {
  std::string pattern(line);
  std::ranges::replace_if(pattern, IsDigit, '0');
  return pattern.find("0:00:00") != pattern.npos || pattern.find("0000-00-00") != pattern.npos;
}

// Whether the word could be numbers in a notation that is not known, such as "0:1.5" or "be".
bool IsEncoded(std::string_view word) {
  const std::string extension = ExtensionOf(word);
  if (extension.size() > 3 && std::isalpha(static_cast<uint8_t>(extension[1])) != 0) return false;
  return IsHex(word) || IsBase64(word) ||
         2 * std::ranges::count_if(word, IsDigit) >= std::ssize(word);
}

}  // namespace

FileContents::FileContents(const std::string& path)
    : has_data_extension_(IsReadAsData(path) || HasForeignDataExtension(path)) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  std::string bytes = error ? "" : StartOfFile(path, kBytesToLookAt);
  if (bytes.empty() || bytes.starts_with("\177ELF")) return;
  const double unread_share = 1 - static_cast<double>(bytes.size()) / static_cast<double>(size_);
  // PowerShell saves what a command prints as UTF-16.
  if (!has_data_extension_ && bytes.starts_with("\xff\xfe") && bytes.find('\0') == 3)
    std::erase(bytes.erase(0, 2), '\0');

  constexpr size_t kNpyPreamble = 10;
  if (bytes.starts_with("\x93NUMPY\1") && bytes.size() >= kNpyPreamble) {
    const size_t header = static_cast<uint8_t>(bytes[8]) | static_cast<uint8_t>(bytes[9]) << 8;
    size_ -= std::min(size_, kNpyPreamble + header);
    form_ = Form::kElements;
  } else if (IsLfsPointer(bytes)) {
    // Its own size says nothing of the file that it stands for.
    size_ = 0;
    form_ = Form::kContainer;
  } else if (!AdviceForContents(bytes).empty()) {
    form_ = Form::kContainer;
  } else if (HasRawExtension(path)) {
    form_ = Form::kElements;
  } else if (IsPlainText(bytes)) {
    form_ = Form::kText;
    CountNumbers(bytes, unread_share);
    for (const std::string& line : Split(bytes, '\n')) {
      lines_ += line.find_first_not_of(kSeparators) != line.npos;
      lines_with_a_time_ += HasATime(line);
    }
  } else {
    form_ = has_data_extension_ && ExtensionOf(path) != ".dat" ? Form::kContainer : Form::kElements;
  }
}

void FileContents::CountNumbers(std::string_view text, double unread_share) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (unread_share > 0) text = text.substr(0, text.find_last_of(kSeparators));
  is_json_ = text.starts_with('{') || text.starts_with('[');
  Run run;
  size_t run_start = 0;
  for (size_t at = 0, end = 0; (at = text.find_first_not_of(kSeparators, end)) != text.npos;) {
    end = text.find_first_of(kSeparators, at);
    std::string word(text.substr(at, end - at));
    // A colon inside a word is part of it, as in a time of day. YAML starts an item with a dash.
    if (word.starts_with(':')) word.erase(0, 1);
    if (word.ends_with(':')) word.pop_back();
    if (word.empty() || word == "-") continue;
    if (IsANumber(word)) {
      counts_up_ = counts_up_ && word == std::to_string(run.count);
      fractions_.count += word.find('.') != word.npos;
      ++numbers_;
      if (run.count++ == 0) run_start = at;
      continue;
    }
    ++words_;
    encoded_words_ += IsEncoded(word);
    const std::string lower = Lowercase(word);
    has_tensor_words_ |= IsBase64(word) || IsAmong(lower, {"array", "b64", "base64", "data_type",
                                                           "datatype", "dtype", "raw_data"});
    has_measurement_words_ |= IsAmong(
        lower, {"acc", "accuracy", "epoch", "iter", "iteration", "latency", "loss", "step"});
    if (run.count > 0) runs_.push_back(run);
    run = {.key = std::move(word)};
  }
  const auto add_unread = [&](Run& cut, size_t start) {
    const double unread = static_cast<double>(text.size()) * unread_share / (1 - unread_share);
    cut.count += static_cast<uint64_t>(static_cast<double>(cut.count) * unread /
                                       static_cast<double>(text.size() - start));
    cut.is_cut_short = unread_share > 0;
  };
  if (fractions_.count > 0) add_unread(fractions_, 0);
  if (run.count > 0) add_unread(runs_.emplace_back(run), run_start);
}

bool FileContents::MayHoldATensor() const {
  if (form_ != Form::kText) return form_ != Form::kNothing;
  // A log's lines may start with a bracket too.
  if (!has_data_extension_ && lines_ > 1 && 2 * lines_with_a_time_ > lines_) return false;
  // A list of labels with their scores has about one score in a line.
  const bool has_scores = fractions_.count > std::max<uint64_t>(1, lines_ / 2);
  if (HoldsNumbers() || (has_scores && !has_measurement_words_)) return true;
  if (is_json_ || (has_data_extension_ && has_tensor_words_)) return has_tensor_words_;
  // Prose has more than two plain words for each number.
  const uint64_t numbers = numbers_ + encoded_words_;
  return lines_with_a_time_ == 0 && numbers > 0 && 2 * numbers >= words_ - encoded_words_;
}

bool FileContents::HasNumbersAfter(const std::string& key) const {
  return std::ranges::count(runs_, key, &Run::key) > 0;
}

bool FileContents::HoldsNumbers() const {
  if (form_ != Form::kText) return form_ != Form::kNothing;
  return (numbers_ > 0 && numbers_ >= words_) || (is_json_ && numbers_ > runs_.size());
}

Fit FileContents::FitOfText(uint64_t elements, bool is_open, const std::vector<std::string>& keys,
                            bool is_named) const {
  // With a longer heading, a file is more often a table of measurements.
  const bool is_bare = words_ <= 2;
  const auto has_rows = [&](const Run& run) {
    return run.count > 1 && (run.Has(elements) || (is_open && run.count % elements == 0));
  };
  bool possible = false;
  for (const Run& run : runs_) {
    const bool has_the_key = std::ranges::count(keys, run.key) > 0;
    const bool lists_classes = counts_up_ && run.count > 2;
    if (!has_the_key && (run.count < words_ || has_measurement_words_ || lists_classes)) continue;
    // Too many files hold a single number.
    if (run.Has(elements) && (has_the_key || (run.count > 1 && !is_open))) return Fit::kExact;
    possible |= run.Has(elements) ? words_ == 0 || run.count > 1
                                  : has_rows(run) && (has_the_key || is_bare);
    // The rest may be the numbers of rows and columns, or other tensors.
    possible |= is_bare && run.count > elements && (is_named || (is_open && run.is_cut_short));
  }
  // Each element may have an index or a label of its own.
  if (elements > 1 && !has_measurement_words_ && lines_with_a_time_ == 0) {
    possible |= has_rows(fractions_) && (is_named || (is_bare && fractions_.count > words_));
    possible |= is_named && elements > 2 && runs_.size() == elements;
  }
  return possible ? Fit::kPossible : Fit::kNone;
}

Fit FileContents::FitTo(const Type& type, const std::vector<std::string>& keys,
                        bool is_named) const {
  if (form_ == Form::kNothing || !type.known()) return Fit::kNone;
  const bool is_open = !type.is_static();
  // These are the counts for open dimensions of size 1.
  uint64_t elements = 1;
  uint64_t bytes = 0;
  for (const Dim& dim : type.shape.value_or(Shape())) {
    if (dim.known() && __builtin_mul_overflow(elements, dim.size, &elements)) return Fit::kNone;
  }
  const size_t width = type.dtype == DType::kString ? 1 : ElementSize(type.dtype);
  if (elements == 0 || __builtin_mul_overflow(elements, width, &bytes)) return Fit::kNone;

  if (form_ == Form::kText) return FitOfText(elements, is_open, keys, is_named);
  bool possible = false;
  if (form_ == Form::kContainer) {
    // The limit on rows keeps a large file of weights from fitting by chance.
    constexpr uint64_t kLargestHeader = 16384;
    constexpr uint64_t kMostRows = 64;
    const uint64_t rows = std::min(size_ / bytes, is_open ? kMostRows : 1);
    possible = rows > 0 && size_ - rows * bytes <= kLargestHeader;
  } else if (is_open) {
    possible = size_ % bytes == 0 && (has_data_extension_ || elements > 1);
  } else {
    if (HasRawSize(type, size_)) return Fit::kExact;
    possible = size_ % elements == 0 && std::has_single_bit(size_ / elements) &&
               size_ / elements <= sizeof(double);
  }
  return possible ? Fit::kPossible : Fit::kNone;
}

}  // namespace assay
