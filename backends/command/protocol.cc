#include "assay/backends/command/protocol.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "assay/base/text.h"

namespace assay::command {
namespace {

constexpr std::string_view kEnd = "end 0:\n";
constexpr size_t kLongestHead = 4096;
constexpr size_t kMostFields = 1 << 20;
constexpr int kHighestLevel = 63;
constexpr int kLargestCapacity = 1 << 16;

// The ways in which a reply starts, other than "ok".
constexpr std::pair<std::string_view, ErrorKind> kComplaints[] = {
    {"unsupported", ErrorKind::kUnsupported},
    {"error", ErrorKind::kBackendFailure},
    {"crash", ErrorKind::kCrashed}};

std::optional<ErrorKind> ComplaintOf(std::string_view name) {
  for (const auto& [known, kind] : kComplaints) {
    if (name == known) return kind;
  }
  return std::nullopt;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string shown = Printable(text.substr(0, kLongest));
  for (size_t at = 0; (at = shown.find('\n', at)) != std::string::npos;)
    shown.replace(at, 1, "\\n");
  return StrCat("'", shown, text.size() > kLongest ? "...'" : "'");
}

bool FitsAHead(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == ' ';
}

std::string PackStrings(const Tensor& tensor) {
  std::string bytes;
  for (const std::string& text : tensor.elements<std::string>()) {
    const uint64_t size = text.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(text);
  }
  return bytes;
}

Tensor UnpackStrings(const Dims& dims, std::string_view bytes) {
  std::vector<std::string> texts;
  while (!bytes.empty()) {
    uint64_t size = 0;
    if (bytes.size() >= sizeof(size)) std::memcpy(&size, bytes.data(), sizeof(size));
    if (bytes.size() < sizeof(size) || size > bytes.size() - sizeof(size))
      throw InvalidInput("string ", texts.size(), " runs past the end of the data");
    texts.emplace_back(bytes.substr(sizeof(size), size));
    bytes.remove_prefix(sizeof(size) + size);
  }
  return Tensor::FromStrings(dims, texts);
}

Tensor Unpack(DType dtype, const Dims& dims, std::string_view bytes) {
  if (dtype == DType::kString) return UnpackStrings(dims, bytes);
  const int64_t count = NumElements(dims);
  const bool packed = Bits(dtype) < 8;
  const size_t size = packed ? PackedSize(dtype, count) : count * ElementSize(dtype);
  if (bytes.size() != size)
    throw InvalidInput(dtype, dims, " needs ", size, " bytes, but has ", bytes.size());
  if (packed) return UnpackBits(dtype, dims, bytes.data());
  Tensor tensor(dtype, dims);
  if (size > 0) std::memcpy(tensor.mutable_data(), bytes.data(), size);
  if (dtype == DType::kBool) {
    for (uint8_t& flag : tensor.mutable_elements<uint8_t>()) flag = flag != 0;
  }
  return tensor;
}

Tensor ReadTensor(const Field& field) {
  if (field.numbers.empty()) throw Malformed("a tensor has no type");
  try {
    return Unpack(DTypeFromOnnx(field.numbers[0]),
                  Dims(field.numbers.begin() + 1, field.numbers.end()), field.data);
  } catch (const Error& error) {
    throw Malformed(StrCat("tensor: ", error.what()));
  }
}

int NumberOf(const Field& field, size_t index, const char* what, int64_t most) {
  if (index >= field.numbers.size() || field.numbers[index] < 0 || field.numbers[index] > most)
    throw Malformed(StrCat("'", field.name, "' needs ", what, ", from 0 to ", most));
  return static_cast<int>(field.numbers[index]);
}

const std::string& NameIn(const Field& field) {
  if (field.data.empty()) throw Malformed(StrCat("'", field.name, "' needs a name"));
  return field.data;
}

void Absorb(const Field& field, Description& description) {
  BackendTraits& traits = description.traits;
  if (field.name == "version") {
    traits.version = field.data;
  } else if (field.name == "arithmetic") {
    traits.arithmetic = field.data;
  } else if (field.name == "level") {
    const int level = NumberOf(field, 0, "a level", kHighestLevel);
    if (!traits.levels.empty() && level <= traits.levels.back())
      throw Malformed("its levels do not rise");
    traits.levels.push_back(level);
  } else if (field.name == "pass") {
    description.passes[NumberOf(field, 0, "a level", kHighestLevel)].push_back(NameIn(field));
  } else if (field.name == "device") {
    description.devices.push_back({NameIn(field),
                                   NumberOf(field, 0, "a capacity", kLargestCapacity),
                                   NumberOf(field, 1, "whether it is simulated", 1) == 1});
  } else if (field.name == "accepts" && field.data == "weight") {
    description.weights_apart = true;
  }
}

}  // namespace

Request::Request(std::string_view kind, const std::vector<int64_t>& numbers) { Add(kind, numbers); }

Request Request::Describe() { return Request("describe", {kProtocolVersion}); }
Request Request::Release() { return Request("release"); }

Request Request::Compile(const Model& model, const CompileOptions& options,
                         const std::string& device, bool weights_apart) {
  Request request("compile");
  request.Add("level", {options.level});
  request.Add("device", {options.device}, device);
  request.Add("threads", {options.threads});
  for (const std::string& pass : options.skip_passes) request.Add("skip", {}, pass);
  if (!weights_apart && !model.weights().empty()) {
    request.Add("model", {}, model.SelfContainedBytes());
    return request;
  }
  request.AddViewed("model", {}, model.bytes());
  for (const auto& [name, tensor] : model.weights()) {
    request.Add("weight", {}, name);
    request.AddTensor(tensor);
  }
  return request;
}

Request Request::Rewrite(const Model& model) {
  Request request("rewrite");
  request.Add("model", {}, model.SelfContainedBytes());
  return request;
}

Request Request::Run(std::span<const Value> inputs) {
  Request request("run");
  for (const Value& input : inputs) {
    if (input.is_none()) {
      request.Add("none", {});
    } else if (input.is_tensor()) {
      request.AddTensor(input.tensor());
    } else {
      request.Add("sequence", {std::ssize(input.sequence())});
      for (const Tensor& item : input.sequence()) request.AddTensor(item);
    }
  }
  return request;
}

std::vector<std::string_view> Request::Pieces() const {
  std::vector<std::string_view> pieces;
  for (const Part& part : parts_) {
    pieces.emplace_back(part.own);
    if (!part.viewed.empty()) pieces.push_back(part.viewed);
  }
  pieces.push_back(kEnd);
  return pieces;
}

void Request::AddHead(std::string_view name, const std::vector<int64_t>& numbers, size_t size) {
  std::string& text = parts_.back().own;
  text += name;
  for (const int64_t number : numbers) text += StrCat(" ", number);
  text += StrCat(" ", size, ":");
}

void Request::Add(std::string_view name, const std::vector<int64_t>& numbers,
                  std::string_view data) {
  AddHead(name, numbers, data.size());
  parts_.back().own.append(data) += '\n';
}

void Request::AddViewed(std::string_view name, const std::vector<int64_t>& numbers,
                        std::string_view data) {
  constexpr size_t kWorthAWrite = 1 << 14;
  if (data.size() < kWorthAWrite) return Add(name, numbers, data);
  AddHead(name, numbers, data.size());
  parts_.back().viewed = data;
  parts_.push_back({"\n"});
}

void Request::AddTensor(const Tensor& tensor) {
  Dims numbers = tensor.dims();
  numbers.insert(numbers.begin(), static_cast<int>(tensor.dtype()));
  if (tensor.dtype() == DType::kString) return Add("tensor", numbers, PackStrings(tensor));
  if (Bits(tensor.dtype()) < 8) return Add("tensor", numbers, PackBits(tensor));
  AddViewed("tensor", numbers, {static_cast<const char*>(tensor.data()), tensor.byte_size()});
}

Error Malformed(std::string_view fault) { return BackendFailure("a malformed reply: ", fault); }

std::optional<Reply> ReplyParser::Feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (missing_ > 0) {
      const std::string_view data = bytes.substr(0, *missing_);
      fields_.back().data += data;
      *missing_ -= data.size();
      bytes.remove_prefix(data.size());
    } else if (missing_) {
      if (bytes[0] != '\n') {
        throw Malformed(StrCat("the ", fields_.back().data.size(), " bytes of '",
                               fields_.back().name, "' are followed by ", Quoted(bytes),
                               " and not by a newline"));
      }
      bytes.remove_prefix(1);
      missing_.reset();
      if (fields_.back().name != "end") continue;
      if (!bytes.empty()) throw Malformed(Quoted(bytes) + " follows its end");
      fields_.pop_back();
      return std::exchange(fields_, {});
    } else if (bytes[0] == ':') {
      bytes.remove_prefix(1);
      StartField();
    } else if (FitsAHead(bytes[0]) && head_.size() < kLongestHead) {
      head_ += bytes[0];
      bytes.remove_prefix(1);
    } else {
      throw Malformed(Quoted(head_.append(bytes)) + " does not start with NAME [NUMBER...] SIZE:");
    }
  }
  return std::nullopt;
}

void ReplyParser::StartField() {
  const std::string head = std::exchange(head_, "");
  const std::vector<std::string> words = Split(head, ' ');
  Field field;
  for (size_t i = 1; i < words.size(); ++i) {
    if (const auto number = ParseNumber<int64_t>(words[i])) field.numbers.push_back(*number);
  }
  if (words.size() < 2 || words[0].empty() || field.numbers.size() != words.size() - 1 ||
      field.numbers.back() < 0) {
    throw Malformed(Quoted(head + ":") + " is not NAME [NUMBER...] SIZE:");
  }
  field.name = words[0];
  if (fields_.empty() && field.name != "ok" && !ComplaintOf(field.name)) {
    throw Malformed(StrCat("it starts with ", Quoted(field.name),
                           " and not with ok, unsupported, error or crash"));
  }
  if (!fields_.empty() && ComplaintOf(field.name))
    throw Malformed(StrCat(Quoted(field.name), " must be its first field"));
  if (fields_.size() == kMostFields)
    throw Malformed(StrCat("it has more than ", kMostFields, " fields"));
  missing_ = field.numbers.back();
  field.numbers.pop_back();
  fields_.push_back(std::move(field));
}

std::string ReplyParser::Place() const {
  if (!head_.empty()) return "in the head " + Quoted(head_);
  const Field& last = fields_.back();
  if (!missing_) return StrCat("after '", last.name, "', with no 'end'");
  if (*missing_ == 0) return StrCat("before the newline of '", last.name, "'");
  return StrCat("after ", last.data.size(), " of the ", last.data.size() + *missing_, " bytes of '",
                last.name, "'");
}

void RequireOk(const Reply& reply) {
  const Field& status = reply.at(0);
  const std::optional<ErrorKind> kind = ComplaintOf(status.name);
  if (!kind) return;
  if (OneLine(status.data).empty())
    throw Malformed(StrCat("'", status.name, "' comes without a reason"));
  throw Error(*kind, status.data.substr(0, status.data.find_last_not_of('\n') + 1));
}

Description ReadDescription(const Reply& reply) {
  RequireOk(reply);
  const auto protocol = std::ranges::find(reply, "protocol", &Field::name);
  if (protocol == reply.end() || protocol->numbers.empty())
    throw Malformed("it does not say which protocol it speaks");
  if (protocol->numbers[0] != kProtocolVersion) {
    throw Unavailable("it speaks protocol ", protocol->numbers[0], ", and this Assay only ",
                      kProtocolVersion);
  }
  Description description;
  for (const Field& field : reply) Absorb(field, description);
  const std::vector<int>& levels = description.traits.levels;
  for (const auto& [level, passes] : description.passes) {
    if (levels.empty() ? level != 0 : std::ranges::count(levels, level) == 0)
      throw Malformed(
          StrCat("pass ", Quoted(passes[0]), " is of level ", level, ", which it lacks"));
  }
  if (description.devices.empty()) description.devices.push_back({.name = "cpu"});
  return description;
}

std::vector<Value> ReadValues(const Reply& reply) {
  RequireOk(reply);
  std::vector<Value> values;
  for (auto field = reply.begin(); field != reply.end(); ++field) {
    if (field->name == "none") values.emplace_back();
    if (field->name == "tensor") values.emplace_back(ReadTensor(*field));
    if (field->name != "sequence") continue;
    const size_t length = NumberOf(*field, 0, "a length", kMostFields);
    TensorList items;
    while (items.size() < length) {
      if (++field == reply.end() || field->name != "tensor")
        throw Malformed(StrCat("a sequence of ", length, " ends after ", items.size()));
      items.push_back(ReadTensor(*field));
    }
    values.emplace_back(std::move(items));
  }
  return values;
}

Model ReadModel(const Reply& reply) {
  RequireOk(reply);
  const auto field = std::ranges::find(reply, "model", &Field::name);
  if (field == reply.end()) throw Malformed("it has no model");
  return Model::FromBytes(field->data);
}

void RepeatInputChanges(const Reply& reply, std::span<const Value> inputs) {
  // A copy of a tensor shares its elements.
  TensorList tensors;
  for (const Value& input : inputs) {
    if (input.is_tensor()) tensors.push_back(input.tensor());
    if (input.is_sequence())
      tensors.insert(tensors.end(), input.sequence().begin(), input.sequence().end());
  }
  for (const Field& field : reply) {
    if (field.name != "changed") continue;
    Tensor& tensor =
        tensors[NumberOf(field, 0, "an input tensor's index", std::ssize(tensors) - 1)];
    if (tensor.dtype() == DType::kString) throw Malformed("'changed' cannot be about strings");
    Field contents{"tensor", tensor.dims(), field.data};
    contents.numbers.insert(contents.numbers.begin(), static_cast<int>(tensor.dtype()));
    const Tensor changed = ReadTensor(contents);
    if (changed.size() > 0) std::memcpy(tensor.mutable_data(), changed.data(), changed.byte_size());
  }
}

}  // namespace assay::command
