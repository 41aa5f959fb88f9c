// Finds the input or output of a model that each data file stands for, and reads it.
#ifndef ASSAY_MATRIX_DATA_SET_READER_H_
#define ASSAY_MATRIX_DATA_SET_READER_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/matrix/case_data.h"
#include "assay/matrix/case_files.h"
#include "assay/onnx/model_file.h"

namespace assay {

struct StoredSet {
  DataSet set;
  // What it gives for inputs that have an initializer.
  std::map<std::string, Value> initialized;
};

struct Roles {
  bool inputs = false;
  bool outputs = false;

  bool any() const { return inputs || outputs; }
  void Add(Roles more) {
    inputs |= more.inputs;
    outputs |= more.outputs;
  }
};

class DataSetReader {
 public:
  DataSetReader(CaseFiles& files, const Model& model)
      : files_(files), model_(model), graph_(model.graph()) {}

  // Of the .pb, .npy and .npz files at `paths`, each of which must have its place. `where` stands
  // for them all in a message.
  StoredSet Read(const std::string& where, const std::vector<std::string>& paths);

  // What the name of the file says that it holds for this model, and those of its arrays.
  Roles RolesOf(const std::string& path, bool opens_archive = true);

 private:
  struct Item;
  struct Slot;

  const std::vector<std::string>& NamesOf(bool outputs) const;
  const std::vector<DeclaredInput>& Declared();
  void AddArrays(const std::string& path, std::string_view archive, std::vector<Item>& items) const;
  std::optional<Slot> SlotNamed(const std::string& name, bool outputs);
  std::optional<Slot> SlotByName(const Item& item);
  void PlaceByNumber(std::vector<Item>& items, bool outputs);
  void RefuseAnotherInnerName(const Item& item);
  Value ValueOf(Item& item);

  CaseFiles& files_;
  const Model& model_;
  const Graph& graph_;
  // Few cases need them, and they cost a second parse.
  std::optional<std::vector<DeclaredInput>> declared_;
};

// Data under a name that is not read would leave the user believing that it had judged the cell.
Error NotRead(const std::string& path, std::string_view advice);

inline constexpr char kHowToNameData[] =
    "data is in .pb, .npy or .npz files, named input_K and output_K or after the model's inputs "
    "and outputs";

}  // namespace assay

#endif  // ASSAY_MATRIX_DATA_SET_READER_H_
