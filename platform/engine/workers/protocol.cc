#include "assay/engine/workers/protocol.h"

#include <type_traits>
#include <utility>

#include "assay/base/error.h"
#include "assay/cases/case_data.h"

namespace assay {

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
  // No worker gets a program.
  auto& [name, model_path, suite, bytes, owns_folder, named_alone, digest, program] = x;
  io(name, model_path, suite, bytes, owns_folder, named_alone, digest);
}
void Fields(auto& io, Is<AxisSpec> auto& x) {
  auto& [name, values] = x;
  io(name, values);
}
void Fields(auto& io, Is<Override> auto& x) {
  // Only the runner names an override.
  auto& [where, overridden, origin] = x;
  auto& [cells, operators, dtypes, axes] = where;
  auto& [skip_reason, timeout, rtol, atol] = overridden;
  io(cells, operators, dtypes, axes, skip_reason, timeout, rtol, atol);
}
void Fields(auto& io, Is<InputSetting> auto& x) {
  auto& [name, shape, range, values] = x;
  io(name, shape, range, values);
}
void Fields(auto& io, Is<SweptDim> auto& x) {
  auto& [symbol, sizes] = x;
  io(symbol, sizes);
}
void Fields(auto& io, Is<FeedRule> auto& x) {
  auto& [input, output] = x;
  io(input, output);
}
void Fields(auto& io, Is<CellSpec> auto& x) {
#define ASSAY_INTERNAL_FIELD(Type, name, ...) io(x.name);
  ASSAY_CELL_OPTIONS(ASSAY_INTERNAL_FIELD)
#undef ASSAY_INTERNAL_FIELD
}

void Fields(auto& io, Is<RunSettings> auto& x) {
  auto& [spec, executable, folders, inventor, overrides, filters, threads, out, rerun] = x;
  auto& [program, cases, target] = rerun;
  io(spec, executable, folders, inventor, overrides, filters, threads, out, program, cases, target);
}

void Fields(auto& io, Is<Tolerance> auto& x) {
  auto& [rtol, atol, ulps] = x;
  io(rtol, atol, ulps);
}

void Fields(auto& io, Is<FedInput> auto& x) {
  auto& [input, output] = x;
  io(input, output);
}

void Fields(auto& io, Is<DataSet> auto& x) {
  auto& [name, inputs, outputs, fed] = x;
  io(name, inputs, outputs, fed);
}

void Fields(WireWriter& io, const std::shared_ptr<const Case>& x) {
  if (!x) return io(false);
  const auto& [model, data_sets, tolerance] = *x;
  io(std::optional(model), data_sets, tolerance);
}

void Fields(WireReader& io, std::shared_ptr<const Case>& x) {
  auto model = io.Next<std::optional<Model>>();
  if (!model) return;
  Case data{std::move(*model)};
  io(data.data_sets, data.tolerance);
  x = std::make_shared<const Case>(std::move(data));
}

void Fields(auto& io, Is<Invention> auto& x) {
  auto& [seed, base, options] = x;
  io(seed, base, options.values);
}

void Fields(auto& io, Is<CaseJob> auto& x) {
  auto& [source, in_memory, invention, cells, options, first_values, oracle_failure, reuses] = x;
  auto& [returns, runs_backend, judges, validates, saves_failures, timeout, without_passes] =
      options;
  io(source, in_memory, invention, cells, first_values, oracle_failure, reuses, returns,
     runs_backend, judges, validates, saves_failures, timeout, without_passes);
}

void Fields(auto& io, Is<DetailedResult> auto& x) {
  auto& [result, case_at_fault, data, oracle_outputs, outputs, rewritten] = x;
  io(result, case_at_fault, data, oracle_outputs, outputs, rewritten);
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
void Fields(auto& io, Is<Accuracy> auto& x) {
  auto& [value, op, is_layer, worst_error, cosine, signal_to_noise, bound] = x;
  io(value, op, is_layer, worst_error, cosine, signal_to_noise, bound);
}
void Fields(auto& io, Is<Timing> auto& x) {
  auto& [repeats, fastest, median, slowest] = x;
  io(repeats, fastest, median, slowest);
}
void Fields(auto& io, Is<Result> auto& x) {
  // Only the runner deals with retries, rules, builds and programs, so their fields stay here.
  auto& [cell, case_name, status, message, seconds, compile, run, faked_inputs, folder, rerun,
         facts, device, simulated, attempts, observed, reason, absent_dims, after, contents,
         judged_by, open_by_nature, deviation, accuracy, wrong_value, timing, used_code, build,
         program, source_line, properties, saved_options] = x;
  io(cell, case_name, status, message, seconds, compile, run, faked_inputs, folder, rerun, facts,
     device, simulated, absent_dims, after, contents, judged_by, open_by_nature, deviation,
     accuracy, wrong_value, timing, used_code, properties);
}
void Fields(auto& io, Is<CatalogRequest> auto& x) {
  auto& [everything, backends, axes, passes_at_level] = x;
  io(everything, backends, axes, passes_at_level);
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
  auto& [options, levels, version, passes] = x;
  io(options, levels, version, passes);
}
void Fields(auto& io, Is<CatalogEntry> auto& x) {
  auto& [listing, devices, problem, needs_options, variants, files] = x;
  auto& [kind, info, origin] = listing;
  io(kind, info, origin, devices, problem, needs_options, variants, files);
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
void Fields(auto& io, Is<MemoryRequest> auto& x) { io(x.bytes); }

void Fields(auto& io, Is<Done> auto& x) { io(x.goes_on); }
void Fields(auto& io, Is<ExecutionRequest> auto& x) {
  auto& [step, inputs, timeout, model, backend, level, threads, skip_passes, keeps_model,
         fed_sets] = x;
  io(step, inputs, timeout, model, backend, level, threads, skip_passes, keeps_model, fed_sets);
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
         arithmetic, used_code, without_reference, device, seconds, compile, run, timing] = x;
  io(status, message, compiled, outputs, changed_inputs, log, attachments, arithmetic, used_code,
     without_reference, device, seconds, compile, run, timing);
}

// These give the largest value of each type that has fewer values than bit patterns.
int Largest(Status /*tag*/) { return std::size(kAllStatuses) - 1; }
int Largest(ComponentKind /*tag*/) { return std::size(kAllComponentKinds); }
int Largest(ErrorKind /*tag*/) { return static_cast<int>(ErrorKind::kCrashed); }
int Largest(JobOptions::Returns /*tag*/) { return JobOptions::kAllData; }
int Largest(ExecutionRequest::Step /*tag*/) {
  return static_cast<int>(ExecutionRequest::Step::kRelease);
}
int Largest(LogLevel /*tag*/) { return static_cast<int>(LogLevel::kError); }

namespace {

template <size_t kIndex = 0>
Message ReadAlternative(WireReader& reader, size_t index) {
  if constexpr (kIndex + 1 < std::variant_size_v<Message>) {
    if (index != kIndex) return ReadAlternative<kIndex + 1>(reader, index);
  }
  WireReader::Require(index == kIndex);
  return reader.Next<std::variant_alternative_t<kIndex, Message>>();
}

}  // namespace

std::string Encode(const Message& message, std::vector<OutgoingPart>* parts) {
  // A backend may have written to its mapping of a weight, and then returned that as an output.
  WireWriter writer(parts, /*shares_regions=*/!std::holds_alternative<Execution>(message));
  std::visit([&](const auto& content) { writer(message.index(), content); }, message);
  return std::move(writer.bytes);
}

Message Decode(std::string_view bytes, std::vector<IncomingPart> parts) {
  WireReader reader(bytes, std::move(parts));
  Message message = ReadAlternative(reader, reader.Next<size_t>());
  WireReader::Require(reader.finished());
  return message;
}

}  // namespace assay
