// Decides whether a file looks like data for one model. docs/cases.md lists the rules.
#ifndef ASSAY_CASES_DATA_RECOGNIZER_H_
#define ASSAY_CASES_DATA_RECOGNIZER_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/cases/case_files.h"
#include "assay/cases/file_contents.h"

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
  // From the file's name, as far as its contents agree. The external data of a model has no role.
  Roles RolesOf(const std::string& path);
  // From the contents alone. Nothing fits that belongs to a model.
  Fit FitToAnOutput(const std::string& path) { return FitTo(files_.Ports().outputs, path); }
  Fit FitToAPort(const std::string& path) {
    return std::max(FitTo(files_.Ports().inputs, path), FitToAnOutput(path));
  }
  // For a case without stored outputs. Beside stored inputs, less is enough.
  bool LooksLikeData(const std::string& path, bool has_inputs);
  // Whether a file among several models looks like this one's data. A size alone does not count.
  bool MayBeShared(const std::string& path);

 private:
  Roles RolesOfPort(const std::string& name, bool with_initialized = true);
  Roles RolesOfArrays(const std::string& path);
  Fit FitTo(const std::vector<DeclaredPort>& ports, const std::string& path);

  CaseFiles& files_;
};

}  // namespace assay

#endif  // ASSAY_CASES_DATA_RECOGNIZER_H_
