#include "assay/workflows/doctor/call_sequence.h"

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/onnx/schema.h"

namespace assay::doctor {
namespace {

uint64_t DigestOf(const Tensor& tensor, uint64_t digest) {
  digest = DeriveSeed(digest, ToString(Type::Of(tensor)));
  if (tensor.dtype() != DType::kString)
    return DeriveSeed(digest, {static_cast<const char*>(tensor.data()), tensor.byte_size()});
  for (const std::string& text : tensor.elements<std::string>()) digest = DeriveSeed(digest, text);
  return digest;
}

uint64_t DigestOf(const CallOutputs& outputs, uint64_t digest = 0) {
  for (const Value& value : outputs.values) {
    if (value.is_tensor()) digest = DigestOf(value.tensor(), digest);
    if (!value.is_sequence()) continue;
    for (const Tensor& tensor : value.sequence()) digest = DigestOf(tensor, digest);
  }
  return outputs.model ? DeriveSeed(digest, outputs.model->SelfContainedBytes()) : digest;
}

void RequireValues(const CallOutputs& outputs, const Graph& graph,
                   const std::vector<std::string>& names, const AbiCaller& caller) {
  if (outputs.values.size() != names.size()) {
    caller.Fail(StrCat("it returned ", Counted(std::ssize(outputs.values), "value"), " instead of ",
                       names.size()));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (Conforms(outputs.values[i], graph.TypeOf(names[i]))) continue;
    caller.Fail(StrCat("it returned ", TypeOf(outputs.values[i]), " for '", names[i],
                       "', which is ", graph.TypeOf(names[i])));
  }
}

const Graph& RequireModel(const CallOutputs& outputs, const AbiCaller& caller) {
  if (!outputs.model) caller.Fail("it returned no model");
  try {
    Verify(outputs.model->graph());
  } catch (const Error& error) {
    caller.Fail(StrCat("it returned a model that is not valid: ", error.what()));
  }
  return outputs.model->graph();
}

const Graph& RequireReplacement(const CallOutputs& outputs, const Graph& original,
                                const AbiCaller& caller) {
  const Graph& graph = RequireModel(outputs, caller);
  if (graph.inputs.size() != original.inputs.size() ||
      graph.outputs.size() != original.outputs.size()) {
    caller.Fail("it returned a model with other inputs or outputs");
  }
  return graph;
}

uint64_t RunBackend(const CallSequence& sequence, const Round& round, void* executable,
                    AbiCaller& caller) {
  const auto table = caller.table<AssayBackend>();
  // A host need not call prepare, so only the first round does.
  if (table.prepare && &round == &sequence.rounds.front()) {
    caller.Invoke("prepare", [&](const AssayCall* call) {
      return table.prepare(call, executable, caller.Give(round.inputs, "input"));
    });
  }
  const CallOutputs outputs = caller.Invoke("run", [&](const AssayCall* call) {
    return table.run(call, executable, caller.Give(round.inputs, "input"));
  });
  if (round.valid)
    RequireValues(outputs, sequence.model.graph(), sequence.model.graph().outputs, caller);
  return DigestOf(outputs);
}

uint64_t RunFaker(const CallSequence& sequence, const Round& round, AbiCaller& caller) {
  const auto table = caller.table<AssayFaker>();
  const std::vector<AssayValue*> lacking(round.inputs.size());
  const auto fake = [&](const char* name, decltype(table.fake_inputs) function) {
    return caller.Invoke(name, [&](const AssayCall* call) {
      const AssayFakeArgs args{sizeof(AssayFakeArgs),
                               caller.Give(sequence.model),
                               {lacking.data(), lacking.size()},
                               round.seed};
      return function(call, &args);
    });
  };
  uint64_t digest = 0;
  if (table.fake_model) {
    const CallOutputs outputs = fake("fake_model", table.fake_model);
    if (outputs.model && round.valid) RequireReplacement(outputs, sequence.model.graph(), caller);
    if (round.valid) digest = DigestOf(outputs);
  }
  if (table.fake_inputs) {
    const CallOutputs outputs = fake("fake_inputs", table.fake_inputs);
    if (round.valid)
      RequireValues(outputs, sequence.model.graph(), sequence.model.graph().inputs, caller);
    digest = DigestOf(outputs, digest);
  }
  if (table.invent) {
    const CallOutputs outputs = caller.Invoke("invent", [&](const AssayCall* call) {
      AssayInventArgs args{.struct_size = sizeof(AssayInventArgs),
                           .seed = round.seed,
                           .evaluator = sequence.evaluator};
      if (round.seed % 2 == 0) {
        args.base = caller.Give(sequence.model);
        args.base_inputs = caller.Give(round.inputs, "input");
      }
      return table.invent(call, &args);
    });
    if (!round.valid) return digest;
    const Graph& graph = RequireModel(outputs, caller);
    RequireValues(outputs, graph, graph.inputs, caller);
    digest = DigestOf(outputs, digest);
  }
  return digest;
}

// Calls the host as a backend might.
void UseHost(const CallSequence& sequence, const Round& round, Host& host,
             const AbiCaller& caller) {
  const ProfileRange range(host, "doctor");
  host.Log(LogLevel::kWarning, "doctor", "a warning");
  if (round.valid && host.WantsSnapshot("import")) host.Snapshot("import", sequence.model.graph());
  for (const Value& value : round.inputs) host.Expose("value", value);
  host.DumpFolder();
  host.FindOperator("Relu");
  if (reinterpret_cast<uintptr_t>(host.Allocate(100).get()) % 64 != 0)
    caller.Fail("its memory is not aligned to 64 bytes");
  if (host.Intercept("no_such_function", &host) == nullptr) caller.Fail("intercept returned null");
}

uint64_t RunStub(const CallSequence& sequence, const Round& round, AbiCaller& caller) {
  const auto table = caller.table<AssayStub>();
  const AssayHost* beneath = nullptr;
  const AssayHost* stand_in = nullptr;
  caller.Invoke("enter", [&](const AssayCall* call) {
    beneath = call->host;
    return table.enter(call, &stand_in);
  });
  if (stand_in == nullptr) caller.Fail("it made no host");
  if (stand_in->struct_size != sizeof(AssayHost)) {
    caller.Fail(StrCat("the struct_size of its host is ", stand_in->struct_size, ", not ",
                       sizeof(AssayHost)));
  }
  caller.Announce("a function of its host");
  ForeignHost host(stand_in, beneath, PluginFloatMode::Of(caller.component()));
  UseHost(sequence, round, host, caller);
  const CallOutputs outputs =
      caller.Invoke("leave", [&](const AssayCall* call) { return table.leave(call, stand_in); });
  for (const auto& [name, text] : outputs.texts) {
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos)
      caller.Fail(StrCat("it attached '", name, "', which is no plain file name"));
  }
  return 0;  // Attachments may hold times.
}

uint64_t RunChecker(const CallSequence& sequence, const Round& round, AbiCaller& caller) {
  const std::vector<Value>& inputs = sequence.rounds.back().inputs;
  const auto run = [&](const Graph&, std::span<const Value>, Host&) { return round.inputs; };
  const OperatorTable run_again("run_again",
                                std::make_shared<const Operator>(Operator{.kernel = run}));
  AssayCheckArgs args{.struct_size = sizeof(AssayCheckArgs), .run_again = &run_again.component()};
  caller.Invoke("check", [&](const AssayCall* call) {
    args.model = caller.Give(sequence.model);
    args.inputs = caller.Give(inputs, "input");
    args.inputs_after = caller.Give(inputs, "input");
    args.actual = caller.Give(round.inputs, "actual output");
    // A case may have no expected outputs.
    if (round.seed % 2 == 1) {
      args.expected = caller.Give(inputs, "expected output");
      args.expected_source = ASSAY_EXPECTED_STORED;
    }
    return caller.table<AssayChecker>().check(call, &args);
  });
  if (args.verdict < ASSAY_VERDICT_PASS || args.verdict > ASSAY_VERDICT_INCONCLUSIVE)
    caller.Fail("it gave no verdict");
  return args.verdict;
}

uint64_t RunRewrite(const CallSequence& sequence, const Round& round, AbiCaller& caller) {
  const auto table = caller.table<AssayPass>();
  const CallOutputs outputs = caller.Invoke("rewrite", [&](const AssayCall* call) {
    const AssayPassArgs args{sizeof(AssayPassArgs), caller.Give(sequence.model),
                             static_cast<int32_t>(table.level),
                             round.seed % 2 == 1 ? sequence.evaluator : nullptr};
    return table.rewrite(call, &args);
  });
  if (!round.valid) return 0;
  if (outputs.model) RequireReplacement(outputs, sequence.model.graph(), caller);
  return DigestOf(outputs);
}

uint64_t RunOperator(const CallSequence& sequence, const Round& round, AbiCaller& caller) {
  const auto table = caller.table<AssayOperator>();
  Model typed = sequence.model;
  uint64_t digest = 0;
  for (const auto& [name, function] : {std::pair{"infer", table.infer},
                                       {"convert", table.convert},
                                       {"reference_graph", table.reference_graph}}) {
    if (function == nullptr) continue;
    const CallOutputs outputs = caller.Invoke(
        name, [&](const AssayCall* call) { return function(call, caller.Give(sequence.model)); });
    if (!round.valid) continue;
    const Graph& graph = RequireReplacement(outputs, sequence.model.graph(), caller);
    if (name == std::string_view("infer")) typed = graph;
    digest = DigestOf(outputs, digest);
  }
  for (const auto& [name, function] :
       {std::pair{"run", table.run}, {"reference", table.reference}}) {
    if (function == nullptr) continue;
    const CallOutputs outputs = caller.Invoke(name, [&](const AssayCall* call) {
      return function(call, caller.Give(sequence.model), caller.Give(round.inputs, "input"));
    });
    if (round.valid) RequireValues(outputs, typed.graph(), typed.graph().outputs, caller);
    digest = DigestOf(outputs, digest);
  }
  if (table.run_block == nullptr) return digest;
  // Blocks need their tiling and their memory, so they run as in a cell, and with its checks.
  caller.Announce("its block kernel");
  const Operator op = ForeignOperator(&caller.component());
  return DigestOf({.values = op.kernel(sequence.model.graph(), round.inputs, caller.host())},
                  digest);
}

std::vector<RoundResult> EachRound(const CallSequence& sequence,
                                   const std::function<uint64_t(const Round&)>& run) {
  std::vector<RoundResult> results;
  for (const Round& round : sequence.rounds) {
    try {
      results.push_back({.digest = run(round)});
    } catch (const Error& error) {
      results.push_back({error});
    }
  }
  return results;
}

std::vector<RoundResult> CompileAndRun(const CallSequence& sequence, AbiCaller& caller) {
  const auto table = caller.table<AssayBackend>();
  AssayCompileArgs args{sizeof(AssayCompileArgs), nullptr, sequence.level,
                        sequence.device,          1,       sequence.expose_values};
  try {
    caller.Invoke("compile", [&](const AssayCall* call) {
      args.model = caller.Give(sequence.model);
      return table.compile(call, &args);
    });
  } catch (const Error& error) {
    return std::vector(sequence.rounds.size(), RoundResult{error});
  }
  if (sequence.once_compiled) sequence.once_compiled();
  std::vector<RoundResult> results = EachRound(sequence, [&](const Round& round) {
    return RunBackend(sequence, round, args.executable, caller);
  });
  caller.Announce("destroy");
  try {
    InFloatModeOf(caller.component(), [&] { table.destroy(args.executable); });
  } catch (...) {
    caller.Fail(StrCat("it let an exception out: ", CurrentError().what()));
  }
  return results;
}

}  // namespace

std::vector<RoundResult> RunSequence(const CallSequence& sequence, AbiCaller& caller) {
  caller.SetDescription(sequence.description);
  const int32_t kind = caller.component().kind;
  if (kind == ASSAY_BACKEND) return CompileAndRun(sequence, caller);
  constexpr decltype(&RunFaker) kByKind[] = {RunFaker, RunStub, RunChecker, RunRewrite,
                                             RunOperator};
  return EachRound(sequence, [&](const Round& round) {
    return kByKind[kind - ASSAY_FAKER](sequence, round, caller);
  });
}

}  // namespace assay::doctor
