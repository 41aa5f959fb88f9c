#include "assay/cases/file_contents.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <filesystem>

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

bool IsANumber(const std::string& word) {
  char* end = nullptr;
  std::strtod(word.c_str(), &end);
  // C marks a float with f, and Python an imaginary part with j.
  return (end != word.c_str() && (IsAmong(end, {"", "f"}) || word.ends_with('j'))) ||
         IsAmong(Lowercase(word), {"true", "false"});
}

bool IsDigit(unsigned char c) { return std::isdigit(c) != 0; }
bool IsLetter(unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; }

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

bool IsALineOfWords(std::string_view line) {
  constexpr int kWordsOfASentence = 3;
  int words = 0;
  for (size_t at = 0, end = 0; (at = line.find_first_not_of(kSeparators, end)) != line.npos;) {
    end = line.find_first_of(kSeparators, at);
    std::string_view word = line.substr(at, end - at);
    if (word.ends_with(':') || word.ends_with('.')) word.remove_suffix(1);
    const std::string extension = ExtensionOf(word);
    if (extension.size() > 3 && std::ranges::all_of(extension.substr(1), IsLetter)) return true;
    // Bytes in hexadecimal, such as "be ef", are no words.
    words +=
        std::ranges::all_of(word, IsLetter) && word.find_first_not_of("abcdefABCDEF") != word.npos;
  }
  return words >= kWordsOfASentence || (words > 0 && std::ranges::none_of(line, IsDigit));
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
    CountLines(bytes);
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
      if (run.count++ == 0) run_start = at;
      continue;
    }
    ++words_;
    const std::string lower = Lowercase(word);
    has_tensor_words_ |= IsBase64(word) || IsAmong(lower, {"array", "b64", "base64", "data_type",
                                                           "datatype", "dtype", "raw_data"});
    has_measurement_words_ |= IsAmong(
        lower, {"acc", "accuracy", "epoch", "iter", "iteration", "latency", "loss", "step"});
    if (run.count > 0) runs_.push_back(run);
    run = {.key = std::move(word)};
  }
  if (run.count == 0) return;
  if (unread_share > 0) {
    const double unread = static_cast<double>(text.size()) * unread_share / (1 - unread_share);
    run.count += static_cast<uint64_t>(static_cast<double>(run.count) * unread /
                                       static_cast<double>(text.size() - run_start));
    run.is_cut_short = true;
  }
  runs_.push_back(run);
}

void FileContents::CountLines(std::string_view text) {
  for (size_t at = 0, end = 0; (at = text.find_first_not_of(kSeparators, end)) != text.npos;) {
    end = text.find('\n', at);
    const std::string_view line = text.substr(at, end - at);
    ++lines_;
    lines_with_a_time_ += HasATime(line);
    lines_of_words_ += IsALineOfWords(line);
  }
}

bool FileContents::MayHoldATensor() const {
  if (form_ != Form::kText) return form_ != Form::kNothing;
  // A log's lines may start with a bracket too.
  if (!has_data_extension_ && lines_ > 1 && 2 * lines_with_a_time_ > lines_) return false;
  if (HoldsNumbers()) return true;
  if (is_json_ || (has_data_extension_ && has_tensor_words_)) return has_tensor_words_;
  return 2 * std::max(lines_of_words_, lines_with_a_time_) < lines_;
}

bool FileContents::HasNumbersAfter(const std::string& key) const {
  return std::ranges::count(runs_, key, &Run::key) > 0;
}

bool FileContents::HoldsNumbers() const {
  if (form_ != Form::kText) return form_ != Form::kNothing;
  uint64_t numbers = 0;
  for (const Run& run : runs_) {
    if (is_json_ && run.count > 1) return true;
    numbers += run.count;
  }
  return numbers > 0 && numbers >= words_;
}

Fit FileContents::FitOfRun(const Run& run, uint64_t elements, bool is_open,
                           bool has_the_key) const {
  const bool lists_classes = counts_up_ && run.count > 2;
  if (!has_the_key && (run.count < words_ || has_measurement_words_ || lists_classes))
    return Fit::kNone;
  const bool agrees = run.is_cut_short ? run.count / 2 <= elements && elements <= run.count * 2
                                       : run.count == elements;
  // Too many files hold a single number.
  if (agrees && (has_the_key || (run.count > 1 && !is_open))) return Fit::kExact;
  if (agrees && words_ == 0) return Fit::kPossible;
  if (run.count < std::max<uint64_t>(elements, 2)) return Fit::kNone;
  // The rest may be the numbers of rows and columns, or other tensors. With a heading, it is more
  // often a table of measurements.
  constexpr int kWordsAroundATensor = 2;
  const bool has_rows = is_open && run.count % elements == 0;
  return agrees || words_ <= kWordsAroundATensor || (has_rows && has_the_key) ? Fit::kPossible
                                                                              : Fit::kNone;
}

Fit FileContents::FitTo(const Type& type, const std::vector<std::string>& keys) const {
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

  if (form_ == Form::kText) {
    Fit best = Fit::kNone;
    for (const Run& run : runs_)
      best = std::max(best, FitOfRun(run, elements, is_open, std::ranges::count(keys, run.key)));
    return best;
  }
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
