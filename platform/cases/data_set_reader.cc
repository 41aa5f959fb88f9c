#include "assay/cases/data_set_reader.h"

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include "assay/base/text.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/data_recognizer.h"
#include "assay/cases/npy.h"
#include "assay/cases/raw_tensor.h"
#include "assay/cases/safetensors.h"
#include "assay/cases/user_files.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

const char* RoleOf(bool output) { return output ? "output" : "input"; }

// The name of a file that holds several tensors gives their role. NumPy's keys for arrays without a
// name give their position.
StemParts PartsOfKey(const StemParts& of_file, const std::string& key) {
  StemParts parts = PartsOf(key);
  if (!of_file.output || of_file.output == parts.output) return parts;
  parts = {of_file.output, key, NumberIn(key, "arr_", "")};
  if (parts.number) *parts.number += of_file.number.value_or(0);
  return parts;
}

std::vector<Tensor> Unstack(Tensor stack, size_t count) {
  if (stack.rank() == 0 || std::cmp_not_equal(stack.dims()[0], count))
    throw InvalidInput("it holds ", Type::Of(stack), ", which is not a stack of ", count);
  const Dims dims(stack.dims().begin() + 1, stack.dims().end());
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < count; ++i) {
    char* start = static_cast<char*>(stack.mutable_data()) + i * (stack.byte_size() / count);
    tensors.push_back(Tensor(stack.dtype(), dims, {std::shared_ptr<void>(), start}).Clone());
  }
  return tensors;
}

}  // namespace

struct DataSetReader::Slot {
  bool output;
  std::string name;
  // The index is into the graph's inputs or outputs. An input with an initializer has none.
  std::optional<size_t> index;

  bool operator==(const Slot&) const = default;
};

// An item is one stored value.
struct DataSetReader::Item {
  std::string where;
  // The name is the file's stem, or the array's key.
  std::string name;
  StemParts parts;
  // It is one of these: a whole file, an array of an archive, or a tensor that is already read.
  std::string bytes;
  std::optional<ZipMember> array;
  std::optional<Tensor> tensor;
  bool is_protobuf = false;
  bool is_raw = false;
  // This is true if `name` is a key inside a file.
  bool is_key = false;

  std::optional<Slot> slot;
};

Error NotRead(const std::string& path, std::string_view advice) {
  return InvalidInput(path, ": this would not be read; ", advice);
}

const std::vector<std::string>& DataSetReader::NamesOf(bool outputs) const {
  return outputs ? graph_.outputs : graph_.inputs;
}

void DataSetReader::AddArrays(const std::string& path, std::string_view archive,
                              std::vector<Item>& items) const {
  const StemParts own = PartsOf(DataRecognizer(files_).NameOf(path));
  for (const ZipMember& array : InContext(path, [&] { return ArraysIn(archive); })) {
    Item item{StrCat(path, ": array '", array.name, "'"), array.name, PartsOf(array.name)};
    StemParts& parts = item.parts;
    // ONNX's first layout had all inputs in one array, and all outputs in another.
    if (DataSetNumber(path.substr(path.rfind('/') + 1)) &&
        (array.name == "inputs" || array.name == "outputs")) {
      const size_t count = NamesOf(*parts.output).size();
      parts.number = 0;
      for (const Tensor& tensor :
           InContext(item.where, [&] { return Unstack(ParseNpy(array), count); })) {
        items.emplace_back(item).tensor = tensor;
        ++*parts.number;
      }
      continue;
    }
    parts = PartsOfKey(own, array.name);
    item.is_key = true;
    items.emplace_back(std::move(item)).array = array;
  }
}

void DataSetReader::AddTensors(const std::string& path, std::vector<Item>& items) {
  const std::string bytes = files_.Read(path);
  const auto tensors = InContext(path, [&] { return ParseSafetensors(bytes); });
  if (tensors.empty()) throw InvalidInput(path, ": it holds no tensor");
  DataRecognizer recognizer(files_);
  const std::string name = recognizer.NameOf(path);
  for (const auto& [key, tensor] : tensors) {
    // The format needs a key even for one tensor, and then the file's name may be what counts.
    const bool by_key = tensors.size() > 1 || recognizer.RolesOfName(key).exact;
    items.push_back({.where = StrCat(path, ": tensor '", key, "'"),
                     .name = by_key ? key : name,
                     .parts = by_key ? PartsOfKey(PartsOf(name), key) : PartsOf(name),
                     .tensor = tensor,
                     .is_key = by_key});
  }
}

std::optional<DataSetReader::Slot> DataSetReader::SlotNamed(const std::string& name, bool outputs) {
  const std::vector<std::string>& names = NamesOf(outputs);
  if (const auto found = std::ranges::find(names, name); found != names.end())
    return Slot{outputs, name, found - names.begin()};
  if (!outputs && graph_.constants.contains(name) &&
      std::ranges::count(Declared(), name, &DeclaredPort::name) > 0)
    return Slot{false, name, std::nullopt};
  return std::nullopt;
}

std::optional<DataSetReader::Slot> DataSetReader::SlotByName(const Item& item) {
  const StemParts& parts = item.parts;
  // If an input is also an output, its name means the input unless it says otherwise.
  const bool first = parts.output.value_or(false);
  for (const bool outputs : {first, !first}) {
    if (auto slot = SlotNamed(item.name, outputs)) return slot;
  }
  if (parts.output) {
    if (parts.rest.empty() && NamesOf(first).size() == 1) return Slot{first, NamesOf(first)[0], 0};
    if (auto slot = SlotNamed(parts.rest, first)) return slot;
  }
  std::optional<Slot> found;
  for (const bool outputs : {first, !first}) {
    for (const std::string& name : NamesOf(outputs)) {
      const bool fits = Folded(name) == Folded(item.name) ||
                        (parts.output == outputs && Folded(name) == Folded(parts.rest));
      if (!fits || (found && found->name == name)) continue;
      if (found)
        throw InvalidInput(item.where, ": it could be '", found->name, "' or '", name, "'");
      found = SlotNamed(name, outputs);
    }
  }
  return found;
}

// "input_1" is a position among the inputs that are fed, or among all that are declared, or it is
// the very name of one. All the numbered items of a role go by one reading.
void DataSetReader::PlaceByNumber(std::vector<Item>& items, bool outputs) {
  const std::vector<std::string>& names = NamesOf(outputs);
  std::vector<Item*> open;
  bool positions_fit = true;
  for (Item& item : items) {
    if (item.parts.output != outputs || !item.parts.number) continue;
    const uint32_t number = *item.parts.number;
    positions_fit &= number < names.size();
    // The name in a .pb file comes first. Two outputs may share one.
    const std::string inner(item.is_protobuf ? NameOfSerializedValue(item.bytes) : "");
    if (number < names.size() && names[number] == inner) {
      item.slot = Slot{outputs, inner, number};
    } else if (!inner.empty()) {
      item.slot = SlotNamed(inner, outputs);
    }
    if (!item.slot) open.push_back(&item);
  }
  const bool names_fit = std::ranges::all_of(
      open, [&](const Item* item) { return SlotNamed(item->name, outputs).has_value(); });

  for (Item* item : open) {
    const uint32_t number = *item->parts.number;
    // A key is a name, and ONNX's layout says that the number of a .pb file is a position.
    if (names_fit && (!positions_fit || item->is_key)) {
      item->slot = SlotNamed(item->name, outputs);
    } else if (!positions_fit && !outputs && number < Declared().size()) {
      item->slot = SlotNamed(Declared()[number].name, false);
    } else if (number >= names.size()) {
      throw InvalidInput(item->where, ": the model has only ",
                         Counted(std::ssize(names), RoleOf(outputs)), ", and they count from 0");
    } else if (names_fit && !item->is_protobuf && names[number] != item->name) {
      throw InvalidInput(item->where, ": it could be '", item->name, "' by name, or '",
                         names[number], "' by position; name it ", RoleOf(outputs), "_NAME");
    } else {
      item->slot = Slot{outputs, names[number], number};
    }
  }
}

void DataSetReader::RefuseAnotherInnerName(const Item& item) {
  if (!item.slot || !item.is_protobuf) return;
  const std::string inner(NameOfSerializedValue(item.bytes));
  if (inner != item.slot->name && SlotNamed(inner, item.slot->output)) {
    throw InvalidInput(item.where, ": it could be '", item.slot->name, "' by its name, or '", inner,
                       "' by the name inside it");
  }
}

Value DataSetReader::ValueOf(Item& item, std::map<std::string, int64_t>& sizes) {
  const Slot& slot = *item.slot;
  Type type = slot.index ? graph_.TypeOf(slot.name)
                         : std::ranges::find(Declared(), slot.name, &DeclaredPort::name)->type;
  // An output's shape is for the checkers to compare, but raw data has no other.
  if (slot.output && !item.is_raw) type.shape.reset();
  // Otherwise raw data of the wrong element type would pass for a batch of another size.
  for (size_t axis = 0; item.is_raw && type.shape && axis < type.shape->size(); ++axis) {
    Dim& dim = (*type.shape)[axis];
    if (sizes.contains(dim.symbol)) dim = sizes.at(dim.symbol);
  }
  const std::string bytes = std::move(item.bytes);
  return InContext(item.where, [&] {
    Value value;
    if (item.is_protobuf) {
      if (bytes.empty() && type.is_tensor()) throw InvalidInput("the file is empty");
      value = ParseValue(bytes, type);
    } else if (item.is_raw) {
      value = ParseRawTensor(bytes, type);
    } else {
      if (item.tensor && slot.output && type.known() &&
          (type.sequence || item.tensor->dtype() != type.dtype))
        throw InvalidInput("it holds ", Type::Of(*item.tensor), ", not ", type);
      value = item.tensor  ? *item.tensor
              : item.array ? ParseNpy(*item.array, type)
                           : ParseNpy(bytes, type);
    }
    if (!slot.output && !Conforms(value, type))
      throw InvalidInput("it holds ", TypeOf(value), ", but input '", slot.name, "' is ", type);
    for (size_t axis = 0; value.is_tensor() && type.shape && axis < type.shape->size(); ++axis) {
      const std::string& symbol = (*type.shape)[axis].symbol;
      if (!slot.output && !symbol.empty()) sizes.emplace(symbol, value.tensor().dims()[axis]);
    }
    return value;
  });
}

// A tensor that was converted for a vendor's tool often lies beside its original.
bool DataSetReader::Repeats(const Item& item, const Value& value) const {
  if (!value.is_tensor()) return false;
  if (!item.is_raw) return item.tensor == value.tensor();
  const Type type = Type::Of(value.tensor());
  return HasRawSize(type, item.bytes.size()) && ParseRawTensor(item.bytes, type) == value.tensor();
}

StoredSet DataSetReader::Read(const std::string& where, const std::vector<std::string>& paths) {
  std::deque<std::string> archives;
  std::vector<Item> items;
  items.reserve(paths.size());
  for (const std::string& path : paths) {
    const std::string extension = ExtensionOf(path);
    if (!IsReadAsData(path)) throw NotRead(path, kHowToNameData);
    if (extension == ".npz") {
      AddArrays(path, archives.emplace_back(files_.Read(path)), items);
      continue;
    }
    if (extension == ".safetensors") {
      AddTensors(path, items);
      continue;
    }
    const std::string name = DataRecognizer(files_).NameOf(path);
    items.push_back({.where = path,
                     .name = name,
                     .parts = PartsOf(name),
                     .bytes = files_.Read(path),
                     .is_protobuf = extension == ".pb",
                     .is_raw = HasRawExtension(path)});
  }
  for (const bool outputs : {false, true}) PlaceByNumber(items, outputs);
  for (Item& item : items) {
    if (!item.slot) {
      item.slot = SlotByName(item);
      RefuseAnotherInnerName(item);
    }
    if (!item.slot) {
      throw NotRead(item.where, StrCat(kHowToNameData, ": ", StrJoin(graph_.inputs, ", "), " -> ",
                                       StrJoin(graph_.outputs, ", ")));
    }
  }
  // An item comes last if it may repeat another, or needs the sizes of another.
  std::ranges::stable_sort(items, {}, [&](const Item& item) {
    if (!item.is_raw) return std::tuple(item.tensor ? 1 : 0, false, ptrdiff_t{0});
    const Shape shape = graph_.TypeOf(item.slot->name).shape.value_or(Shape());
    return std::tuple(2, item.slot->output, std::ranges::count(shape, false, &Dim::known));
  });

  StoredSet stored;
  std::vector<std::optional<Value>>& inputs = stored.set.inputs;
  inputs.resize(graph_.inputs.size());
  std::vector<std::optional<Value>> outputs(graph_.outputs.size());
  std::map<std::string, int64_t> sizes;
  for (Item& item : items) {
    const auto& [output, name, index] = *item.slot;
    std::optional<Value>* place = index ? &(output ? outputs : inputs)[*index] : nullptr;
    if (place ? place->has_value() : stored.initialized.contains(name)) {
      if (Repeats(item, place ? **place : stored.initialized.at(name))) continue;
      throw InvalidInput(std::ranges::find(items, item.slot, &Item::slot)->where, " and ",
                         item.where, " both stand for ", RoleOf(output), " '", name, "'");
    }
    (place ? place->emplace() : stored.initialized[name]) = ValueOf(item, sizes);
  }
  if (std::ranges::none_of(outputs, &std::optional<Value>::has_value)) return stored;

  // Stored outputs mean nothing for faked inputs, and passing over them could hide a wrong result.
  for (const bool output : {false, true}) {
    const std::vector<std::optional<Value>>& values = output ? outputs : inputs;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i]) continue;
      throw InvalidInput(where, ": it stores outputs, but lacks ", RoleOf(output), "_", i, ", '",
                         NamesOf(output)[i], "'");
    }
  }
  stored.set.outputs.emplace();
  for (std::optional<Value>& output : outputs) stored.set.outputs->push_back(std::move(*output));
  return stored;
}

}  // namespace assay
