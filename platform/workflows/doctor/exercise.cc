#include "assay/workflows/doctor/exercise.h"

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

uint64_t DigestOf(const Answer& answer, uint64_t digest = 0) {
  for (const Value& value : answer.values) {
    if (value.is_tensor()) digest = DigestOf(value.tensor(), digest);
    if (!value.is_sequence()) continue;
    for (const Tensor& tensor : value.sequence()) digest = DigestOf(tensor, digest);
  }
  return answer.model ? DeriveSeed(digest, answer.model->SelfContainedBytes()) : digest;
}

void RequireValues(const Answer& answer, const Graph& graph, const std::vector<std::string>& names,
                   const Probe& probe) {
  if (answer.values.size() != names.size()) {
    probe.Fail(StrCat("it returned ", Counted(std::ssize(answer.values), "value"), " instead of ",
                      names.size()));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (Conforms(answer.values[i], graph.TypeOf(names[i]))) continue;
    probe.Fail(StrCat("it returned ", TypeOf(answer.values[i]), " for '", names[i], "', which is ",
                      graph.TypeOf(names[i])));
  }
}

const Graph& RequireModel(const Answer& answer, const Probe& probe) {
  if (!answer.model) probe.Fail("it returned no model");
  try {
    Verify(answer.model->graph());
  } catch (const Error& error) {
    probe.Fail(StrCat("it returned a model that is not valid: ", error.what()));
  }
  return answer.model->graph();
}

const Graph& RequireReplacement(const Answer& answer, const Graph& original, const Probe& probe) {
  const Graph& graph = RequireModel(answer, probe);
  if (graph.inputs.size() != original.inputs.size() ||
      graph.outputs.size() != original.outputs.size()) {
    probe.Fail("it returned a model with other inputs or outputs");
  }
  return graph;
}

uint64_t RunBackend(const Exercise& exercise, const Round& round, void* executable, Probe& probe) {
  const auto table = probe.table<AssayBackend>();
  // A host may leave it out.
  if (table.prepare && &round == &exercise.rounds.front()) {
    probe.Ask("prepare", [&](const AssayCall* call) {
      return table.prepare(call, executable, probe.Give(round.inputs, "input"));
    });
  }
  const Answer answer = probe.Ask("run", [&](const AssayCall* call) {
    return table.run(call, executable, probe.Give(round.inputs, "input"));
  });
  if (round.valid)
    RequireValues(answer, exercise.model.graph(), exercise.model.graph().outputs, probe);
  return DigestOf(answer);
}

uint64_t RunFaker(const Exercise& exercise, const Round& round, Probe& probe) {
  const auto table = probe.table<AssayFaker>();
  const std::vector<AssayValue*> lacking(round.inputs.size());
  const auto fake = [&](const char* name, decltype(table.fake_inputs) function) {
    return probe.Ask(name, [&](const AssayCall* call) {
      const AssayFakeArgs args{sizeof(AssayFakeArgs),
                               probe.Give(exercise.model),
                               {lacking.data(), lacking.size()},
                               round.seed};
      return function(call, &args);
    });
  };
  uint64_t digest = 0;
  if (table.fake_model) {
    const Answer answer = fake("fake_model", table.fake_model);
    if (answer.model && round.valid) RequireReplacement(answer, exercise.model.graph(), probe);
    if (round.valid) digest = DigestOf(answer);
  }
  if (table.fake_inputs) {
    const Answer answer = fake("fake_inputs", table.fake_inputs);
    if (round.valid)
      RequireValues(answer, exercise.model.graph(), exercise.model.graph().inputs, probe);
    digest = DigestOf(answer, digest);
  }
  if (table.invent) {
    const Answer answer = probe.Ask("invent", [&](const AssayCall* call) {
      AssayInventArgs args{.struct_size = sizeof(AssayInventArgs),
                           .seed = round.seed,
                           .evaluator = exercise.evaluator};
      if (round.seed % 2 == 0) {
        args.base = probe.Give(exercise.model);
        args.base_inputs = probe.Give(round.inputs, "input");
      }
      return table.invent(call, &args);
    });
    if (!round.valid) return digest;
    const Graph& graph = RequireModel(answer, probe);
    RequireValues(answer, graph, graph.inputs, probe);
    digest = DigestOf(answer, digest);
  }
  return digest;
}

// As a backend might.
void UseHost(const Exercise& exercise, const Round& round, Host& host, const Probe& probe) {
  const ProfileRange range(host, "doctor");
  host.Log(LogLevel::kWarning, "doctor", "a warning");
  if (round.valid && host.WantsSnapshot("import")) host.Snapshot("import", exercise.model.graph());
  for (const Value& value : round.inputs) host.Expose("value", value);
  host.DumpFolder();
  host.FindOperator("Relu");
  if (reinterpret_cast<uintptr_t>(host.Allocate(100).get()) % 64 != 0)
    probe.Fail("its memory is not aligned to 64 bytes");
  if (host.Intercept("no_such_function", &host) == nullptr) probe.Fail("intercept returned null");
}

uint64_t RunStub(const Exercise& exercise, const Round& round, Probe& probe) {
  const auto table = probe.table<AssayStub>();
  const AssayHost* beneath = nullptr;
  const AssayHost* stand_in = nullptr;
  probe.Ask("enter", [&](const AssayCall* call) {
    beneath = call->host;
    return table.enter(call, &stand_in);
  });
  if (stand_in == nullptr) probe.Fail("it made no host");
  if (stand_in->struct_size != sizeof(AssayHost)) {
    probe.Fail(StrCat("the struct_size of its host is ", stand_in->struct_size, ", not ",
                      sizeof(AssayHost)));
  }
  probe.Announce("a function of its host");
  ForeignHost host(stand_in, beneath, PluginFloatMode::Of(probe.component()));
  UseHost(exercise, round, host, probe);
  const Answer answer =
      probe.Ask("leave", [&](const AssayCall* call) { return table.leave(call, stand_in); });
  for (const auto& [name, text] : answer.texts) {
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos)
      probe.Fail(StrCat("it attached '", name, "', which is no plain file name"));
  }
  return 0;  // Attachments may hold times.
}

uint64_t RunChecker(const Exercise& exercise, const Round& round, Probe& probe) {
  const std::vector<Value>& inputs = exercise.rounds.back().inputs;
  const auto run = [&](const Graph&, std::span<const Value>, Host&) { return round.inputs; };
  const OperatorTable run_again("run_again",
                                std::make_shared<const Operator>(Operator{.kernel = run}));
  AssayCheckArgs args{.struct_size = sizeof(AssayCheckArgs), .run_again = &run_again.component()};
  probe.Ask("check", [&](const AssayCall* call) {
    args.model = probe.Give(exercise.model);
    args.inputs = probe.Give(inputs, "input");
    args.inputs_after = probe.Give(inputs, "input");
    args.actual = probe.Give(round.inputs, "actual output");
    // A case may have none.
    if (round.seed % 2 == 1) {
      args.expected = probe.Give(inputs, "expected output");
      args.expected_source = ASSAY_EXPECTED_STORED;
    }
    return probe.table<AssayChecker>().check(call, &args);
  });
  if (args.verdict < ASSAY_VERDICT_PASS || args.verdict > ASSAY_VERDICT_INCONCLUSIVE)
    probe.Fail("it gave no verdict");
  return args.verdict;
}

uint64_t RunRewrite(const Exercise& exercise, const Round& round, Probe& probe) {
  const auto table = probe.table<AssayPass>();
  const Answer answer = probe.Ask("rewrite", [&](const AssayCall* call) {
    const AssayPassArgs args{sizeof(AssayPassArgs), probe.Give(exercise.model),
                             static_cast<int32_t>(table.level),
                             round.seed % 2 == 1 ? exercise.evaluator : nullptr};
    return table.rewrite(call, &args);
  });
  if (!round.valid) return 0;
  if (answer.model) RequireReplacement(answer, exercise.model.graph(), probe);
  return DigestOf(answer);
}

uint64_t RunOperator(const Exercise& exercise, const Round& round, Probe& probe) {
  const auto table = probe.table<AssayOperator>();
  Model typed = exercise.model;
  uint64_t digest = 0;
  for (const auto& [name, function] :
       {std::pair{"infer", table.infer}, {"convert", table.convert}}) {
    if (function == nullptr) continue;
    const Answer answer = probe.Ask(
        name, [&](const AssayCall* call) { return function(call, probe.Give(exercise.model)); });
    if (!round.valid) continue;
    const Graph& graph = RequireReplacement(answer, exercise.model.graph(), probe);
    if (name == std::string_view("infer")) typed = graph;
    digest = DigestOf(answer, digest);
  }
  if (table.run == nullptr) return digest;
  const Answer answer = probe.Ask("run", [&](const AssayCall* call) {
    return table.run(call, probe.Give(exercise.model), probe.Give(round.inputs, "input"));
  });
  if (round.valid) RequireValues(answer, typed.graph(), typed.graph().outputs, probe);
  return DigestOf(answer, digest);
}

std::vector<RoundResult> EachRound(const Exercise& exercise,
                                   const std::function<uint64_t(const Round&)>& run) {
  std::vector<RoundResult> results;
  for (const Round& round : exercise.rounds) {
    try {
      results.push_back({.digest = run(round)});
    } catch (const Error& error) {
      results.push_back({error});
    }
  }
  return results;
}

std::vector<RoundResult> CompileAndRun(const Exercise& exercise, Probe& probe) {
  const auto table = probe.table<AssayBackend>();
  AssayCompileArgs args{sizeof(AssayCompileArgs), nullptr, exercise.level,
                        exercise.device,          1,       exercise.expose_values};
  try {
    probe.Ask("compile", [&](const AssayCall* call) {
      args.model = probe.Give(exercise.model);
      return table.compile(call, &args);
    });
  } catch (const Error& error) {
    return std::vector(exercise.rounds.size(), RoundResult{error});
  }
  if (exercise.once_compiled) exercise.once_compiled();
  std::vector<RoundResult> results = EachRound(exercise, [&](const Round& round) {
    return RunBackend(exercise, round, args.executable, probe);
  });
  probe.Announce("destroy");
  try {
    InFloatModeOf(probe.component(), [&] { table.destroy(args.executable); });
  } catch (...) {
    probe.Fail(StrCat("it let an exception out: ", CurrentError().what()));
  }
  return results;
}

}  // namespace

std::vector<RoundResult> Perform(const Exercise& exercise, Probe& probe) {
  probe.SetOccasion(exercise.occasion);
  const int32_t kind = probe.component().kind;
  if (kind == ASSAY_BACKEND) return CompileAndRun(exercise, probe);
  constexpr decltype(&RunFaker) kByKind[] = {RunFaker, RunStub, RunChecker, RunRewrite,
                                             RunOperator};
  return EachRound(exercise, [&](const Round& round) {
    return kByKind[kind - ASSAY_FAKER](exercise, round, probe);
  });
}

}  // namespace assay::doctor
