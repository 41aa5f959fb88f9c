// Judges from a file's size and first bytes whether it holds a tensor, whatever its format is.
#ifndef ASSAY_CASES_FILE_CONTENTS_H_
#define ASSAY_CASES_FILE_CONTENTS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "assay/ir/type.h"

namespace assay {

// How well the amount of data in a file agrees with a tensor's type.
enum class Fit {
  kNone,
  // It agrees for some size of the open dimensions, for another element type, or with a header.
  kPossible,
  kExact
};

class FileContents {
 public:
  // A file that cannot be read holds nothing.
  explicit FileContents(const std::string& path);

  // True for binary data, and for text that is mostly numbers. False for a program.
  bool HoldsNumbers() const;
  // False only for what is plainly something else: a program, a log, prose, a list of files, or
  // JSON with a few plain fields.
  bool MayHoldATensor() const;
  bool IsText() const { return form_ == Form::kText; }
  bool HasNumbersAfter(const std::string& key) const;
  // Among much other text, only the numbers that follow one of the `keys` count. If the file
  // `is_named` as data, they may also lie between words, or be more than the tensor has.
  Fit FitTo(const Type& type, const std::vector<std::string>& keys, bool is_named) const;

 private:
  enum class Form { kNothing, kText, kElements, kContainer };
  // Numbers that no word interrupts.
  struct Run {
    // The word before them.
    std::string key;
    uint64_t count = 0;
    // If the run goes on past the bytes that were read, `count` is an estimate.
    bool is_cut_short = false;

    bool Has(uint64_t n) const {
      return is_cut_short ? count / 2 <= n && n <= count * 2 : count == n;
    }
  };

  void CountNumbers(std::string_view text, double unread_share);
  Fit FitOfText(uint64_t elements, bool is_open, const std::vector<std::string>& keys,
                bool is_named) const;

  Form form_ = Form::kNothing;
  // In bytes, less the header of a .npy file.
  uint64_t size_ = 0;
  bool has_data_extension_ = false;
  bool is_json_ = false;
  // Whether it has a word such as "dtype", or one in Base64.
  bool has_tensor_words_ = false;
  // Whether it has a word such as "epoch", as the heading of a table of measurements does.
  bool has_measurement_words_ = false;
  // Whether its numbers are 0, 1, 2 and so on, as in a list of classes.
  bool counts_up_ = true;
  uint64_t lines_ = 0;
  uint64_t lines_with_a_time_ = 0;
  uint64_t numbers_ = 0;
  uint64_t words_ = 0;
  uint64_t encoded_words_ = 0;
  std::vector<Run> runs_;
  // It counts the numbers with a decimal point, wherever they are. Indices and labels have none.
  Run fractions_;
};

}  // namespace assay

#endif  // ASSAY_CASES_FILE_CONTENTS_H_
