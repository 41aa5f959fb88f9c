#include "assay/matrix/data_recognizer.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/case_layout.h"
#include "assay/matrix/folder_files.h"
#include "assay/matrix/npy.h"
#include "assay/matrix/raw_tensor.h"
#include "assay/matrix/safetensors.h"
#include "assay/matrix/user_files.h"

namespace assay {
namespace {

constexpr size_t kBytesToLookAt = 65536;

// Such a file describes the model or belongs to it, as input_shapes.json and output_weights.bin do.
bool NamesSomethingElse(std::string_view name) {
  return HasAWordOf(
      name,
      {"args",     "requirements", "timings", "version", "calibration", "config",   "configuration",
       "failures", "info",         "licence", "license", "log",         "metadata", "names",
       "notes",    "params",       "readme",  "schema",  "shape",       "shapes",   "spec",
       "tiling",   "tokenizer",    "weight",  "weights", "workspace"});
}

bool IsAGenericName(std::string_view name) {
  return IsAmong(Folded(name), {"data", "test_data", "testdata"});
}

// Such a file is as often a list of words, or what some command has printed.
bool IsOftenText(std::string_view name) {
  return NamesSomethingElse(name) || IsAGenericName(name) ||
         IsAmong(Lowercase(name), {"classes", "labels", "merges", "tokens", "vocab", "out",
                                   "output", "result", "results"});
}

// Binary bytes count as numbers, and so does text with many more digits than letters.
bool HoldsNumbers(std::string_view bytes) {
  if (bytes.starts_with("\177ELF")) return false;
  if (bytes.find('\0') != bytes.npos) return true;
  const auto digits = std::ranges::count_if(bytes, [](unsigned char c) { return std::isdigit(c); });
  const auto letters = std::ranges::count_if(bytes, [](unsigned char c) {
    return c >= 0x80 || (std::isalpha(c) && std::tolower(c) != 'e');
  });
  constexpr int kLettersOfAHeading = 8;
  return digits > 0 && 4 * (letters - kLettersOfAHeading) <= digits;
}

// Whether the text has a number for each element of the type. Where it is cut short, or the type
// has open dimensions, the count need only be possible.
bool HasNumbersFor(const Type& type, std::string_view text) {
  if (!type.is_tensor() || !type.shape) return false;
  Dims known;
  for (const Dim& dim : *type.shape) {
    if (dim.known()) known.push_back(dim.size);
  }
  const int64_t elements = NumElements(known);
  int64_t count = 0;
  for (size_t at = 0; (at = text.find_first_of("0123456789", at)) != text.npos; ++count)
    at = text.find_first_not_of("0123456789.eE+-", at);
  if (text.size() == kBytesToLookAt) return !type.is_static() || elements >= count;
  return type.is_static() ? count == elements : count > 1 && elements > 0 && count % elements == 0;
}

bool HasNumbersUnderKey(const std::string& json, const std::string& key) {
  for (const char* before : {"{", ","}) {
    const std::string start = StrCat(before, WithoutQuotesAndSpace(key), "[");
    const size_t at = json.find(start);
    if (at == json.npos) continue;
    const size_t first = json.find_first_not_of("[-", at + start.size());
    if (first != json.npos && std::isdigit(static_cast<unsigned char>(json[first]))) return true;
  }
  return false;
}

}  // namespace

StemParts PartsOf(std::string_view stem) {
  const std::string lower = Lowercase(stem);
  for (const std::string_view word :
       {"inputs", "input", "outputs", "output", "expected_outputs", "expected_output", "expected",
        "golden_outputs", "golden_output", "golden"}) {
    if (!lower.starts_with(word)) continue;
    stem.remove_prefix(word.size());
    if (stem.starts_with('_') || stem.starts_with('-')) stem.remove_prefix(1);
    return {word[0] != 'i', std::string(stem), ParseNumber<uint32_t>(stem)};
  }
  return {};
}

std::string Folded(std::string_view name) {
  std::string folded = Lowercase(name);
  std::ranges::replace_if(
      folded, [](unsigned char c) { return c < 0x80 && !std::isalnum(c); }, '_');
  return folded;
}

Roles DataRecognizer::RolesOfPort(const std::string& name, bool with_initialized) {
  const std::string folded = Folded(name);
  const auto is_named = [&](const DeclaredPort& port) {
    return (with_initialized || !port.has_initializer) && Folded(port.name) == folded;
  };
  if (std::ranges::any_of(files_.Ports().inputs, is_named)) return {.inputs = true, .exact = true};
  if (std::ranges::any_of(files_.Ports().outputs, is_named))
    return {.outputs = true, .exact = true};
  return {};
}

std::string DataRecognizer::NameOf(const std::string& path) {
  const std::string stem(StemOf(path));
  const std::string lower = Lowercase(stem);
  std::vector<std::string> shorter;
  const size_t own = StemOf(files_.model_path()).size();
  if (stem.size() > own && IsNamedAfter(files_.model_path(), path.substr(path.rfind('/') + 1)))
    shorter.push_back(stem.substr(own + 1));
  const size_t last = lower.rfind('_');
  const std::string_view suffix = last == lower.npos ? "" : std::string_view(lower).substr(last);
  // Ascend C's samples name a tensor in global memory so.
  if (suffix == "_gm") shorter.push_back(stem.substr(0, last));
  if (suffix == "_golden" || suffix == "_expected")
    shorter.push_back("golden_" + stem.substr(0, last));
  // msame starts the name of an output with that of the compiled model, or of the input's file.
  if (const size_t at = lower.rfind("_output_"); at != lower.npos && HasRawExtension(path))
    shorter.push_back(stem.substr(at + 1));

  if (shorter.empty() || RolesOfName(stem).exact) return stem;
  const auto found = std::ranges::find_if(
      shorter, [&](const std::string& name) { return RolesOfName(name).exact; });
  return found == shorter.end() ? stem : *found;
}

Roles DataRecognizer::RolesOfName(const std::string& name) {
  if (const Roles roles = RolesOfPort(name); roles.any()) return roles;
  const StemParts parts = PartsOf(name);
  if (parts.output && (parts.rest.empty() || parts.number || RolesOfPort(parts.rest).any()))
    return {!*parts.output, *parts.output, true};
  if (NamesARole(name)) {
    const bool input = Lowercase(name).find("input") != name.npos || HasAWordOf(name, {"in"});
    return {input, !input};
  }
  // As in y_0.bin, "y (1).bin" and y.bin.gz.
  for (const size_t end : {name.find_last_not_of("0123456789_-() ") + 1, name.find('.')}) {
    const Roles roles = RolesOfPort(name.substr(0, end), /*with_initialized=*/false);
    if (roles.any()) return {roles.inputs, roles.outputs};
  }
  return {};
}

Roles DataRecognizer::RolesOfArrays(const std::string& path) {
  const MappedFile file(path);
  const bool is_the_models = Lowercase(StemOf(path)) == Lowercase(StemOf(files_.model_path()));
  Roles roles;
  try {
    RefuseLfsPointer(file.bytes());
    if (ExtensionOf(path) == ".npz") {
      for (const ZipMember& array : ArraysIn(file.bytes())) {
        roles.Add(RolesOfName(array.name));
        roles.outputs |= is_the_models && array.name == "arr_0";
      }
      return roles;
    }
    for (const std::string& key : SafetensorsNames(file.bytes())) {
      // Weights have names such as "layer.0.output.dense.bias", or those of initializers.
      const Roles port = RolesOfPort(key, /*with_initialized=*/false);
      const bool is_a_weight =
          key.find_first_of("./") != key.npos || RolesOfPort(key).any() || NamesSomethingElse(key);
      roles.Add(port.any() || is_a_weight ? port : RolesOfName(key));
    }
  } catch (const Error& error) {
    // A clone without Git LFS has pointers in the place of the weights that the model came from.
    if (ExtensionOf(path) == ".npz" || IsAGenericName(StemOf(path))) throw error.In(path);
  }
  return roles;
}

Roles DataRecognizer::RolesOfJsonKeys(const std::string& path) {
  const std::string json = WithoutQuotesAndSpace(StartOfFile(path, kBytesToLookAt));
  if (json.find('[') == json.npos) return {};
  std::vector<std::string> keys = {"expected", "golden", "output", "outputs"};
  for (const DeclaredPort& port : files_.Ports().outputs) keys.push_back(port.name);
  const auto has_numbers = [&](const std::string& key) { return HasNumbersUnderKey(json, key); };
  if (std::ranges::any_of(keys, has_numbers)) return {.outputs = true};
  // Elsewhere, numbers under the name of an input are more often its shape.
  return {.inputs = IsAGenericName(StemOf(path)) &&
                    std::ranges::any_of(files_.Ports().inputs, has_numbers, &DeclaredPort::name)};
}

Roles DataRecognizer::RolesOfOtherFormat(const std::string& path, const std::string& name) {
  const std::string extension = ExtensionOf(path);
  if (extension == ".json" && IsAGenericName(name)) return RolesOfJsonKeys(path);
  Roles roles = RolesOfName(name);
  if (!roles.exact && NamesSomethingElse(name)) return {};
  roles.outputs |= IsAmong(extension, {".expected", ".golden"});
  roles.inputs |= !roles.any() && IsAGenericName(name);
  if (!roles.any()) return extension == ".json" ? RolesOfJsonKeys(path) : roles;
  if (!IsOftenText(name) || HasForeignDataExtension(path)) return roles;
  if (extension == ".json" && Lowercase(name) == "output") return roles;
  if (HoldsNumbers(StartOfFile(path, kBytesToLookAt))) return roles;
  return extension == ".json" && !NamesSomethingElse(name) ? RolesOfJsonKeys(path) : Roles();
}

Roles DataRecognizer::RolesOf(const std::string& path) {
  const std::string name = NameOf(path);
  Roles roles;
  if (!IsReadAsData(path)) {
    roles = RolesOfOtherFormat(path, name);
  } else {
    roles = RolesOfName(name);
    if (!roles.exact && !HasDataExtension(path) && NamesSomethingElse(name)) return {};
    if (HoldsSeveralTensors(path)) {
      roles.Add(RolesOfArrays(path));
    } else {
      roles.inputs |= !roles.any() && IsAGenericName(name);
    }
  }
  return roles.any() && !files_.IsPartOfAModel(path) ? roles : Roles();
}

bool DataRecognizer::MayBeShared(const std::string& path) {
  try {
    return RolesOf(path).any();
  } catch (const Error&) {
    return false;  // A damaged archive need not be for any of them.
  }
}

bool DataRecognizer::MayBeATensor(const std::string& path) {
  const std::string_view stem = StemOf(path);
  return !NamesSomethingElse(stem) && !HasAWordOf(stem, {"model"}) && !files_.IsPartOfAModel(path);
}

bool DataRecognizer::HasSizeOfAPort(const std::string& path) {
  const auto any_port = [&](const auto& fits) {
    const auto is_fed_and_fits = [&](const DeclaredPort& port) {
      return !port.has_initializer && fits(port.type);
    };
    return (std::ranges::any_of(files_.Ports().inputs, is_fed_and_fits) ||
            std::ranges::any_of(files_.Ports().outputs, is_fed_and_fits)) &&
           MayBeATensor(path);
  };
  if (HasRawExtension(path) || ExtensionOf(path) == ".dat") {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (!error && size > 0 && any_port([&](const Type& type) { return HasRawSize(type, size); }))
      return true;
  }
  if (IsReadAsData(path) || Lowercase(path).ends_with(StrCat("/", kOnnxToleranceFile)))
    return false;
  const std::string text = StartOfFile(path, kBytesToLookAt);
  return text.find('\0') == text.npos && HoldsNumbers(text) &&
         any_port([&](const Type& type) { return HasNumbersFor(type, text); });
}

}  // namespace assay
