#include "assay/cases/data_recognizer.h"

#include <algorithm>
#include <cctype>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/folder_files.h"
#include "assay/cases/npy.h"
#include "assay/cases/safetensors.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

bool IsAGenericName(std::string_view name) {
  return IsAmong(Folded(name), {"data", "test_data", "testdata"});
}

// Whether it has a word for what models take or give, such as "logits".
bool NamesModelData(std::string_view name) {
  return HasAWordOf(name, {"embedding", "embeddings", "features", "image", "logit", "logits",
                           "pred", "prediction", "predictions", "preds", "prob", "probabilities",
                           "probs", "sample", "score", "scores", "target", "targets", "tensor"});
}

bool NamesAnotherPurpose(const std::string& path) {
  return IsAmong(Lowercase(StemOf(path)), {"best", "last", "weights"}) ||
         HasAWordOf(path, {"calib", "calibration", "checkpoint", "checkpoints", "ckpt", "commit",
                           "latency", "nohup", "optimizer", "revision", "scaler", "scheduler",
                           "slurm", "tfevents", "tokenizer", "vocab"});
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
  std::string stem(StemOf(path));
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
      const bool is_a_weight = key.find_first_of("./") != key.npos || RolesOfPort(key).any() ||
                               HasAWordOf(key, {"bias", "weight"});
      roles.Add(port.any() || is_a_weight ? port : RolesOfName(key));
    }
  } catch (const Error& error) {
    // A clone without Git LFS has pointers in the place of the weights that the model came from.
    if (ExtensionOf(path) == ".npz" || IsAGenericName(StemOf(path))) throw error.In(path);
  }
  return roles;
}

Roles DataRecognizer::RolesOf(const std::string& path) {
  const std::string name = NameOf(path);
  const std::string extension = ExtensionOf(path);
  Roles roles = RolesOfName(name);
  if (HoldsSeveralTensors(path)) {
    roles.Add(RolesOfArrays(path));
  } else {
    roles.inputs |= !roles.any() && IsAGenericName(name);
  }
  const bool is_golden = HasAWordOf(name + extension, {"expected", "golden"});
  roles.outputs |= is_golden;
  if (!roles.any() || files_.IsPartOfAModel(path)) return {};
  if (HasDataExtension(path) || HoldsSeveralTensors(path)) return roles;
  if (HasRawExtension(path) && (roles.exact || PartsOf(name).output == true)) return roles;

  // A name such as fusion_result.json has the word by chance, and y_0.txt or golden.txt has not.
  const bool exact = roles.exact || RolesOfName(name.substr(0, name.find_first_of(". "))).exact;
  const FileContents contents(path);
  const bool by_name =
      ((exact || is_golden) && contents.MayHoldATensor()) ||
      ((is_golden || (roles.outputs && !NamesARole(name))) && contents.HoldsNumbers());
  return by_name || FitToAPort(path) != Fit::kNone ? roles : Roles();
}

bool DataRecognizer::LooksLikeData(const std::string& path, bool has_inputs) {
  if (RolesOf(path).any()) return true;
  if (FitToAPort(path) != Fit::kExact) return has_inputs && FitToAnOutput(path) == Fit::kPossible;
  if (has_inputs) return true;
  // It cannot be the outputs for stored inputs, and many a list has as many numbers as a tensor.
  const FileContents contents(path);
  const auto is_a_key = [&](const DeclaredPort& port) {
    return contents.HasNumbersAfter(port.name);
  };
  if (!contents.IsText()) return !HasAWordOf(StemOf(path), {"anchors", "labels", "mean", "std"});
  return NamesModelData(StemOf(path)) || std::ranges::any_of(files_.Ports().outputs, is_a_key) ||
         contents.HasNumbersAfter("expected") || contents.HasNumbersAfter("golden") ||
         contents.HasNumbersAfter("output") || contents.HasNumbersAfter("outputs");
}

bool DataRecognizer::MayBeShared(const std::string& path) {
  try {
    // Numbers under the name of an output say as much as a file's name does.
    return RolesOf(path).any() ||
           (ExtensionOf(path) == ".json" && FitToAnOutput(path) == Fit::kExact);
  } catch (const Error&) {
    return false;  // A damaged archive need not be for any of them.
  }
}

Fit DataRecognizer::FitTo(const std::vector<DeclaredPort>& ports, const std::string& path) {
  const std::string below = path.substr(std::min(files_.model_folder().size(), path.size()));
  const bool is_named = NamesARole(below.substr(0, below.size() - ExtensionOf(path).size())) ||
                        NamesModelData(StemOf(path)) || RolesOfName(NameOf(path)).any();
  if (!is_named && NamesAnotherPurpose(below)) return Fit::kNone;
  const FileContents contents(path);
  Fit best = Fit::kNone;
  for (const DeclaredPort& port : ports) {
    if (port.has_initializer) continue;
    // Numbers under the name of an input are more often its shape.
    std::vector<std::string> keys;
    if (&ports == &files_.Ports().outputs)
      keys = {port.name, "expected", "golden", "output", "outputs"};
    best = std::max(best, contents.FitTo(port.type, keys, is_named));
  }
  // The weights of a small model take as little room as a tensor with a header does.
  const std::string stem = Lowercase(StemOf(path));
  const bool is_the_model = stem == "model" || stem == Lowercase(StemOf(files_.model_path()));
  if (best == Fit::kNone || (best == Fit::kPossible && is_the_model)) return Fit::kNone;
  return files_.IsPartOfAModel(path) ? Fit::kNone : best;
}

}  // namespace assay
