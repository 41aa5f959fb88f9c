#include "assay/sched/protocol.h"

#include <type_traits>
#include <utility>

#include "assay/base/error.h"

namespace assay {
namespace {

template <typename T, typename Struct>
concept Is = std::is_same_v<std::remove_const_t<T>, Struct>;

// Each struct lists its fields once, for both directions. A structured binding stops compiling
// when a field is added, so none can be forgotten.
void Fields(auto& io, Is<Options> auto& x) {
  auto& [values] = x;
  io(values);
}
void Fields(auto& io, Is<ComponentSpec> auto& x) {
  auto& [name, options] = x;
  io(name, options);
}
void Fields(auto& io, Is<AxisValue> auto& x) {
  auto& [axis, value] = x;
  io(axis, value);
}
void Fields(auto& io, Is<Mode> auto& x) {
  auto& [backend, level, axes] = x;
  io(backend, level, axes);
}
void Fields(auto& io, Is<CaseFacts> auto& x) {
  auto& [operators, dtypes, opset] = x;
  io(operators, dtypes, opset);
}
void Fields(auto& io, Is<Cell> auto& x) {
  auto& [name, mode] = x;
  io(name, mode);
}
void Fields(auto& io, Is<CaseSource> auto& x) {
  auto& [name, model_path, suite, bytes, owns_folder, named_alone, digest] = x;
  io(name, model_path, suite, bytes, owns_folder, named_alone, digest);
}
void Fields(auto& io, Is<AxisSpec> auto& x) {
  auto& [name, values] = x;
  io(name, values);
}
void Fields(auto& io, Is<Override> auto& x) {
  // Only the runner names an override.
  auto& [where, treatment, origin] = x;
  auto& [cells, operators, dtypes, axes] = where;
  auto& [skip_reason, timeout, rtol, atol] = treatment;
  io(cells, operators, dtypes, axes, skip_reason, timeout, rtol, atol);
}
void Fields(auto& io, Is<RunSettings> auto& x) {
  auto& [folders, plugins, seed, faker, inventor, oracle, stubs, checkers, passes, skip_passes,
         overrides, filters, threads, in_order, memory_limit, devices, require_hardware, out,
         program, cases, flags, target] = x;
  io(folders, plugins, seed, faker, inventor, oracle, stubs, checkers, passes, skip_passes,
     overrides, filters, threads, in_order, memory_limit, devices, require_hardware, out, program,
     cases, flags, target);
}
void Fields(auto& io, Is<CaseJob> auto& x) {
  auto& [source, cells, first_values, oracle_failure, unsaved_failure] = x;
  io(source, cells, first_values, oracle_failure, unsaved_failure);
}
void Fields(auto& io, Is<OutputDeviation> auto& x) {
  auto& [name, wrong_shape, constant, elements, wrong_elements, non_finite, error, mean_error,
         zeros_error, shuffled_error] = x;
  io(name, wrong_shape, constant, elements, wrong_elements, non_finite, error, mean_error,
     zeros_error, shuffled_error);
}
void Fields(auto& io, Is<Deviation> auto& x) {
  auto& [measured, outputs] = x;
  io(measured, outputs);
}
void Fields(auto& io, Is<Result> auto& x) {
  // Retries, rules and builds are the runner's business, and stay there.
  auto& [cell, case_name, status, message, seconds, compile, run, faked_inputs, folder, rerun,
         facts, device, simulated, attempts, observed, reason, absent_dims, after, contents,
         judged_by, open_by_nature, deviation, used_code, build] = x;
  io(cell, case_name, status, message, seconds, compile, run, faked_inputs, folder, rerun, facts,
     device, simulated, absent_dims, after, contents, judged_by, open_by_nature, deviation,
     used_code);
}
void Fields(auto& io, Is<CatalogRequest> auto& x) {
  auto& [everything, backends, axes] = x;
  io(everything, backends, axes);
}
void Fields(auto& io, Is<OptionInfo> auto& x) {
  auto& [name, summary] = x;
  io(name, summary);
}
void Fields(auto& io, Is<ComponentInfo> auto& x) {
  auto& [name, summary, version, options] = x;
  io(name, summary, version, options);
}
void Fields(auto& io, Is<Device> auto& x) {
  auto& [name, capacity, simulated, details] = x;
  io(name, capacity, simulated, details);
}
void Fields(auto& io, Is<BackendVariant> auto& x) {
  auto& [options, levels, version] = x;
  io(options, levels, version);
}
void Fields(auto& io, Is<CatalogEntry> auto& x) {
  auto& [listing, devices, problem, needs_options, variants, files] = x;
  auto& [kind, info, origin] = listing;
  io(kind, info, origin, devices, problem, needs_options, variants, files);
}
void Fields(auto& io, Is<PackedSpecimen> auto& x) {
  auto& [model, inputs, outputs, rtol, atol, weights] = x;
  io(model, inputs, outputs, rtol, atol, weights);
}
void Fields(auto& io, Is<Errand> auto& x) {
  auto& [task, specimen, source, cell, seed, timeout, skip_passes, validate, observe, diagnose] = x;
  io(task, specimen, source, cell, seed, timeout, skip_passes, validate, observe, diagnose);
}
void Fields(auto& io, Is<Answer> auto& x) {
  auto& [result, specimens, passes, actual, expected] = x;
  io(result, specimens, passes, actual, expected);
}
void Fields(auto& io, Is<Refusal> auto& x) {
  auto& [reason, kind] = x;
  io(reason, kind);
}
void Fields(auto& io, Is<Batch> auto& x) {
  auto& [jobs, threads] = x;
  io(jobs, threads);
}
void Fields(auto& io, Is<UnsavedFailure> auto& x) { io(x.result); }
void Fields(auto& io, Is<Done> auto& x) { io(x.goes_on); }
void Fields(auto& io, Is<ExecutionRequest> auto& x) {
  auto& [step, inputs, timeout, model, backend, level, threads, skip_passes, keeps_model] = x;
  io(step, inputs, timeout, model, backend, level, threads, skip_passes, keeps_model);
}
void Fields(auto& io, Is<ChangedInput> auto& x) {
  auto& [set, index, value] = x;
  io(set, index, value);
}
void Fields(auto& io, Is<LogRecord> auto& x) {
  auto& [level, source, message] = x;
  io(level, source, message);
}
void Fields(auto& io, Is<Execution> auto& x) {
  // Only the worker can tell that a process exceeded the limit.
  auto& [status, message, over_memory, compiled, outputs, changed_inputs, log, attachments,
         arithmetic, used_code, device, seconds, compile, run] = x;
  io(status, message, compiled, outputs, changed_inputs, log, attachments, arithmetic, used_code,
     device, seconds, compile, run);
}

// Anything smaller is quicker to copy than to send by itself.
constexpr size_t kSmallestPart = 1 << 16;
// This bit of a size says that the bytes are in the next part.
constexpr size_t kInPart = size_t{1} << 63;

enum class ValueKind { kNone, kTensor, kSequence };

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  explicit Writer(std::vector<OutgoingPart>* parts) : parts_(parts) {}

  void operator()(const auto&... fields) { (Write(fields), ...); }

  std::string bytes;

 private:
  void WriteBytes(OutgoingPart part) {
    const bool apart = parts_ != nullptr && part.bytes.size() >= kSmallestPart;
    Write(part.bytes.size() | (apart ? kInPart : 0));
    if (apart) {
      parts_->push_back(part);
    } else {
      bytes += part.bytes;
    }
  }
  void Write(const std::string& text) { WriteBytes({text}); }
  void Write(const Tensor& tensor) {
    (*this)(tensor.dtype(), tensor.dims());
    if (tensor.dtype() == DType::kString) {
      for (const std::string& text : tensor.elements<std::string>()) Write(text);
    } else {
      WriteBytes({{static_cast<const char*>(tensor.data()), tensor.byte_size()}, true});
    }
  }
  void Write(const Value& value) {
    if (value.is_none()) Write(ValueKind::kNone);
    if (value.is_tensor()) (*this)(ValueKind::kTensor, value.tensor());
    if (value.is_sequence()) (*this)(ValueKind::kSequence, value.sequence());
  }
  void Write(const Model& model) { (*this)(model.bytes(), model.weights()); }
  template <typename T>
  void Write(const std::optional<T>& item) {
    Write(item.has_value());
    if (item) Write(*item);
  }
  template <typename T>
  void Write(const std::map<std::string, T>& pairs) {
    Write(pairs.size());
    for (const auto& [key, value] : pairs) (*this)(key, value);
  }
  template <typename T>
  void Write(const std::vector<T>& items) {
    Write(items.size());
    for (const T& item : items) Write(item);
  }
  template <typename T>
  void Write(const T& field) {
    if constexpr (Scalar<T>) {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof(field));
    } else {
      Fields(*this, field);
    }
  }

  std::vector<OutgoingPart>* parts_;
};

// The largest value of each type that has fewer values than bit patterns.
int Largest(bool /*tag*/) { return 1; }
int Largest(Status /*tag*/) { return std::size(kAllStatuses) - 1; }
int Largest(ComponentKind /*tag*/) { return std::size(kAllComponentKinds); }
int Largest(ErrorKind /*tag*/) { return static_cast<int>(ErrorKind::kCrashed); }
int Largest(Errand::Task /*tag*/) { return static_cast<int>(Errand::Task::kTry); }
int Largest(ExecutionRequest::Step /*tag*/) {
  return static_cast<int>(ExecutionRequest::Step::kRelease);
}
int Largest(LogLevel /*tag*/) { return static_cast<int>(LogLevel::kError); }
int Largest(DType /*tag*/) { return static_cast<int>(AllDTypes().size()); }
int Largest(ValueKind /*tag*/) { return static_cast<int>(ValueKind::kSequence); }

// A plugin can write anything to the channel, so nothing is taken on trust.
class Reader {
 public:
  Reader(std::string_view bytes, std::deque<IncomingPart> parts)
      : rest_(bytes), parts_(std::move(parts)) {}

  void operator()(auto&... fields) { (Read(fields), ...); }

  template <typename T>
  T Next() {
    T field{};
    Read(field);
    return field;
  }

  static void Require(bool condition) {
    if (!condition) throw InvalidInput("a garbled message");
  }
  bool finished() const { return rest_.empty() && parts_.empty(); }

 private:
  std::string_view Take(size_t size) {
    Require(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename T>
  T TakePart() {
    Require(!parts_.empty() && std::holds_alternative<T>(parts_.front()));
    T part = std::get<T>(std::move(parts_.front()));
    parts_.pop_front();
    return part;
  }

  void Read(std::string& text) {
    const auto size = Next<size_t>();
    text = size >= kInPart ? TakePart<std::string>() : std::string(Take(size));
  }
  void Read(Tensor& tensor) {
    const auto dtype = Next<DType>();
    const auto dims = Next<Dims>();
    const auto count = static_cast<size_t>(NumElements(dims));
    if (dtype == DType::kString) {
      Require(count <= rest_.size());
      tensor = Tensor(dtype, dims);
      for (std::string& text : tensor.mutable_elements<std::string>()) Read(text);
      return;
    }
    const size_t size = count * ElementSize(dtype);
    if (const auto stated = Next<size_t>(); stated == size) {
      const std::string_view bytes = Take(size);
      tensor = Tensor(dtype, dims);
      bytes.copy(static_cast<char*>(tensor.mutable_data()), size);
    } else {
      const auto part = std::make_shared<Tensor>(TakePart<Tensor>());
      Require(stated == (size | kInPart) && part->byte_size() == size);
      tensor = Tensor(dtype, dims, {part, part->mutable_data()});
    }
  }
  void Read(Value& value) {
    const auto kind = Next<ValueKind>();
    if (kind == ValueKind::kTensor) value = Next<Tensor>();
    if (kind == ValueKind::kSequence) value = Next<TensorList>();
  }
  void Read(std::optional<Model>& model) {
    if (!Next<bool>()) return;
    auto bytes = Next<std::string>();
    model = Model::FromBytes(std::move(bytes), Next<Model::Weights>());
  }
  template <typename T>
  void Read(std::optional<T>& item) {
    if (Next<bool>()) Read(item.emplace());
  }
  template <typename T>
  void Read(std::map<std::string, T>& pairs) {
    for (auto count = Next<size_t>(); count > 0; --count) Read(pairs[Next<std::string>()]);
  }
  template <typename T>
  void Read(std::vector<T>& items) {
    for (auto count = Next<size_t>(); count > 0; --count) Read(items.emplace_back());
  }
  template <typename T>
  void Read(T& field) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      int number = 0;
      Take(sizeof(T)).copy(reinterpret_cast<char*>(&number), sizeof(T));
      constexpr int kSmallest = std::is_same_v<T, ComponentKind> || std::is_same_v<T, ErrorKind> ||
                                        std::is_same_v<T, DType>
                                    ? 1
                                    : 0;
      Require(number >= kSmallest && number <= Largest(static_cast<T>(1)));
      field = static_cast<T>(number);
    } else if constexpr (Scalar<T>) {
      Take(sizeof(T)).copy(reinterpret_cast<char*>(&field), sizeof(T));
    } else {
      Fields(*this, field);
    }
  }

  std::string_view rest_;
  std::deque<IncomingPart> parts_;
};

template <size_t kIndex = 0>
Message ReadAlternative(Reader& reader, size_t index) {
  if constexpr (kIndex + 1 < std::variant_size_v<Message>) {
    if (index != kIndex) return ReadAlternative<kIndex + 1>(reader, index);
  }
  Reader::Require(index == kIndex);
  return reader.Next<std::variant_alternative_t<kIndex, Message>>();
}

}  // namespace

std::string Encode(const Message& message, std::vector<OutgoingPart>* parts) {
  Writer writer(parts);
  std::visit([&](const auto& content) { writer(message.index(), content); }, message);
  return std::move(writer.bytes);
}

Message Decode(std::string_view bytes, std::deque<IncomingPart> parts) {
  Reader reader(bytes, std::move(parts));
  Message message = ReadAlternative(reader, reader.Next<size_t>());
  Reader::Require(reader.finished());
  return message;
}

}  // namespace assay
