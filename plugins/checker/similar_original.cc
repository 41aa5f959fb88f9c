#include "assay/checker/similar_original.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/onnx/model_file.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// The path is real, and never leads out of the model's folder.
std::string ExternalDataPath(const fs::path& model, const std::string& location) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(model).parent_path());
  const fs::path data = fs::weakly_canonical(folder / location);
  if (std::ranges::mismatch(folder, data).in1 != folder.end())
    throw InvalidInput("its external data '", location, "' is outside its folder");
  return data;
}

Model ReadOriginal(fs::path path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    path /= fs::exists(path / "model.onnxtxt", ignored) && !fs::exists(path / "model.onnx", ignored)
                ? "model.onnxtxt"
                : "model.onnx";
  std::string bytes = ReadFile(path);
  try {
    const bool has_external_data = MayHaveExternalData(bytes);
    Model model = path.extension() == ".onnxtxt" || path.extension() == ".onnxtext"
                      ? Model::FromText(bytes)
                      : Model::FromBytes(std::move(bytes));
    if (has_external_data) {
      model = ReadExternalData(
          model, [&](const std::string& location) { return ExternalDataPath(path, location); });
    }
    // A fault in the model shows at first use, and should name the file.
    model.graph();
    return model;
  } catch (const Error& error) {
    throw error.In(path.string());
  }
}

// A model that was converted to float16 may take its inputs in that type too.
Value InTypeOf(const Value& input, const Type& type) {
  if (!input.is_tensor() || !IsFloat(input.tensor().dtype()) || !IsFloat(type.dtype) ||
      input.tensor().dtype() == type.dtype)
    return input;
  return Tensor::FromDoubles(type.dtype, input.tensor().dims(), input.tensor().ToDoubles());
}

}  // namespace

OriginalModel::OriginalModel(const std::string& path, const Evidence& evidence, Host& host)
    : model_(path.empty() ? evidence.model : ReadOriginal(path)), host_(host) {
  const std::vector<std::string>& names = evidence.model.graph().inputs;
  for (const std::string& name : graph().inputs) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw Unavailable("the case lacks the original's input '", name, "'");
    const Type type = graph().TypeOf(name);
    inputs_.push_back(InTypeOf(evidence.inputs.at(found - names.begin()), type));
    if (!Conforms(inputs_.back(), type)) {
      throw Unavailable("the original's input '", name, "' is ", type, ", and the case's is ",
                        TypeOf(inputs_.back()));
    }
  }
}

std::vector<Value> OriginalModel::Compute(const std::vector<std::string>& names) const {
  Graph open = graph();
  open.outputs = names;
  try {
    return reference::Interpreter(std::move(open), host_).Run(inputs_, host_);
  } catch (const Error& error) {
    throw error.In("the original");
  }
}

}  // namespace assay
