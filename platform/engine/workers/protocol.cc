#include "assay/engine/workers/protocol.h"

#include <type_traits>
#include <utility>

#include "assay/base/error.h"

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
  auto& [name, model_path, suite, bytes, owns_folder, named_alone, digest] = x;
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

// The largest value of each type that has fewer values than bit patterns.
int Largest(Status /*tag*/) { return std::size(kAllStatuses) - 1; }
int Largest(ComponentKind /*tag*/) { return std::size(kAllComponentKinds); }
int Largest(ErrorKind /*tag*/) { return static_cast<int>(ErrorKind::kCrashed); }
int Largest(Errand::Task /*tag*/) { return static_cast<int>(Errand::Task::kTry); }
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
