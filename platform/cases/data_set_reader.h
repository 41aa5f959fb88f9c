// Finds the input or output of a model that each data file stands for, and reads it.
#ifndef ASSAY_CASES_DATA_SET_READER_H_
#define ASSAY_CASES_DATA_SET_READER_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/cases/case_data.h"
#include "assay/cases/case_files.h"
#include "assay/onnx/model_file.h"

namespace assay {

struct StoredSet {
  DataSet set;
  // The set gives these values to inputs that have an initializer.
  std::map<std::string, Value> initialized;
};

class DataSetReader {
 public:
  DataSetReader(CaseFiles& files, const Model& model) : files_(files), graph_(model.graph()) {}

  // Each file must belong to an input or an output. Messages call the whole set `where`.
  StoredSet Read(const std::string& where, const std::vector<std::string>& paths);

 private:
  struct Item;
  struct Slot;

  const std::vector<std::string>& NamesOf(bool outputs) const;
  const std::vector<DeclaredPort>& Declared() { return files_.Ports().inputs; }
  void AddArrays(const std::string& path, std::string_view archive, std::vector<Item>& items) const;
  void AddTensors(const std::string& path, std::vector<Item>& items);
  std::optional<Slot> SlotNamed(const std::string& name, bool outputs);
  std::optional<Slot> SlotByName(const Item& item);
  void PlaceByNumber(std::vector<Item>& items, bool outputs);
  void RefuseAnotherInnerName(const Item& item);
  // `sizes` has the values that earlier inputs gave to symbols such as "batch". An input adds to
  // it.
  Value ValueOf(Item& item, std::map<std::string, int64_t>& sizes);
  bool Repeats(const Item& item, const Value& value) const;

  CaseFiles& files_;
  const Graph& graph_;
};

// Data under a name that is not read would leave the user believing that it had judged the cell.
Error NotRead(const std::string& path, std::string_view advice);

inline constexpr char kHowToNameData[] =
    "move it away if it is not this case's data; data is in .pb, .npy, .npz, .safetensors, .bin or "
    ".raw files, named input_K and output_K or after the model's inputs and outputs";

}  // namespace assay

#endif  // ASSAY_CASES_DATA_SET_READER_H_
