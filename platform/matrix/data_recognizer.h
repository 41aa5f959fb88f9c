// Decides whether a file looks like data for one model. docs/cases.md lists the rules.
#ifndef ASSAY_MATRIX_DATA_RECOGNIZER_H_
#define ASSAY_MATRIX_DATA_RECOGNIZER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/case_files.h"

namespace assay {

// What a stem such as "input_3", "outputs", "Output-logits" or "golden" says.
struct StemParts {
  // Absent if it starts with no such word.
  std::optional<bool> output;
  std::string rest;
  std::optional<uint32_t> number;
};
StemParts PartsOf(std::string_view stem);

// In lower case, and with '_' for punctuation: a value's name may hold '/', and a file's may not.
std::string Folded(std::string_view name);

// What a file seems to hold.
struct Roles {
  bool inputs = false;
  bool outputs = false;
  // Whether it names the very input or output, as x.bin does and input_image.npy does not.
  bool exact = false;

  bool any() const { return inputs || outputs; }
  void Add(Roles more) {
    inputs |= more.inputs;
    outputs |= more.outputs;
    exact |= more.exact;
  }
};

class DataRecognizer {
 public:
  explicit DataRecognizer(CaseFiles& files) : files_(files) {}

  // The file's stem, less what tools add to the name of an input or output: "x" for net_x.npy or
  // x_gm.bin, and "output_0" for image_output_0.bin.
  std::string NameOf(const std::string& path);

  // From the name of a file or an array alone.
  Roles RolesOfName(const std::string& name);
  // From the file's name and the names inside it. The external data of a model has no role.
  Roles RolesOf(const std::string& path);
  // False if the file belongs to a model, or if its name says that it is something else.
  bool MayBeATensor(const std::string& path);
  // Whether it has just as many bytes as an input or an output, or as many numbers in text.
  bool HasSizeOfAPort(const std::string& path);
  bool LooksLikeData(const std::string& path) {
    return RolesOf(path).any() || HasSizeOfAPort(path);
  }
  // Whether a file among several models looks like this one's data. A size alone does not count.
  bool MayBeShared(const std::string& path);

 private:
  Roles RolesOfPort(const std::string& name, bool with_initialized = true);
  Roles RolesOfArrays(const std::string& path);
  Roles RolesOfJsonKeys(const std::string& path);
  Roles RolesOfOtherFormat(const std::string& path, const std::string& name);

  CaseFiles& files_;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_DATA_RECOGNIZER_H_
