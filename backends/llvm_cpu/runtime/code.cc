#include "assay/backends/llvm_cpu/runtime/code.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "assay/backends/llvm_cpu/transform/transforms.h"
#include "assay/base/files.h"
#include "assay/base/text.h"

namespace assay::llvm_cpu {
namespace {

struct Step {
  const char* name;
  int level;
  // Null for those that are settings of a later stage.
  void (*rewrite)(Module&, const Session&) = nullptr;
};

constexpr Step kReuseBuffers{"reuse-buffers", 2};
constexpr Step kLlvmOptimize{"llvm-optimize", 1};

template <void (*kRewrite)(Module&)>
void OnAnyTarget(Module& module, const Session&) {
  kRewrite(module);
}

template <void (*kRewrite)(Module&, const Target&)>
void OnTarget(Module& module, const Session& session) {
  kRewrite(module, session.jit->target());
}

void OnThreads(Module& module, const Session& session) { Parallelize(module, session.threads); }

constexpr std::array kSteps = {
    Step{"inline-scalars", 1, OnAnyTarget<InlineScalars>},
    Step{"inline-math", 3, OnAnyTarget<InlineMath>},
    Step{"fuse-elementwise", 2, OnAnyTarget<FuseElementwise>},
    Step{"fuse-epilogues", 3, OnAnyTarget<FuseEpilogues>},
    Step{"channels-last", 3, OnAnyTarget<PutChannelsLast>},
    Step{"collapse-loops", 2, OnAnyTarget<CollapseLoops>},
    Step{"split-reductions", 3, OnAnyTarget<SplitReductions>},
    Step{"tile-contractions", 3, OnTarget<TileContractions>},
    Step{"pack-operands", 3, OnAnyTarget<PackOperands>},
    Step{"precompute-constants", 3, OnAnyTarget<PrecomputeConstants>},
    Step{"partition-loops", 3, OnAnyTarget<PartitionLoops>},
    Step{"vectorize", 3, OnTarget<Vectorize>},
    Step{"parallelize", 3, OnThreads},
    kReuseBuffers,
    kLlvmOptimize,
};

bool IsEnabled(const Step& step, const Session& session) {
  return session.level >= step.level && !session.skip_passes.contains(step.name);
}

// The fast register allocator keeps every loop's variables in memory. Where running would take
// far longer than compiling, level 0 borrows the next level's, and still runs no LLVM pipeline.
bool WantsFastCodegen(const Module& module, int level) {
  constexpr double kLongRun = 1e8;
  if (level > 0) return false;
  double iterations = 0;
  for (const Kernel& kernel : module.kernels) iterations += Iterations(kernel.body);
  return iterations <= kLongRun;
}

int64_t TasksOf(const Kernel& kernel) {
  const Statement& outermost = kernel.body.at(0);
  return outermost.mode == LoopMode::kParallel ? outermost.value->integer : 0;
}

// Numbered, so that no module replaces the files of an earlier one.
std::string DumpStem(Host& host) {
  const std::string folder = host.DumpFolder();
  if (folder.empty()) return "";
  for (int number = 0;; ++number) {
    std::string stem = StrCat(folder, "/", kBackendName, ".", number);
    std::error_code unreadable;
    if (!std::filesystem::exists(stem + ".loops", unreadable)) return stem;
  }
}

}  // namespace

class Workers {
 public:
  explicit Workers(int threads) : arena_(threads) {}

  // A kernel with a parallel loop is a map, and so cannot fail. Where its last tile overlaps the
  // one before, two threads may store the same bits to an element, which none of them reads.
  void Share(const MachineCode& code, void* const* buffers, int64_t tasks) {
    using Range = tbb::blocked_range<int64_t>;
    arena_.execute([&] {
      tbb::parallel_for(Range(0, tasks), [&](const Range& part) {
        code.function(buffers, part.begin(), part.end());
      });
    });
  }

 private:
  tbb::task_arena arena_;
};

std::vector<std::string> LoopPassNames(int level) {
  std::vector<std::string> names;
  for (const Step& step : kSteps) {
    if (level >= step.level) names.emplace_back(step.name);
  }
  return names;
}

Code::Code(Module module, Session& session, Host& host) : module_(std::move(module)) {
  RemoveDeadKernels(module_);
  if (module_.kernels.empty()) return;
  for (const Step& step : kSteps) {
    if (step.rewrite == nullptr || !IsEnabled(step, session)) continue;
    const ProfileRange range(host, step.name);
    step.rewrite(module_, session);
  }
  PlanMemory(module_, IsEnabled(kReuseBuffers, session));
  host.Log(LogLevel::kDebug, kBackendName,
           StrCat("compiling ", Counted(std::ssize(module_.kernels), "kernel"), " with ",
                  module_.workspace_bytes, " bytes of workspace"));
  const CodegenOptions options{.fast = WantsFastCodegen(module_, session.level),
                               .optimize = IsEnabled(kLlvmOptimize, session),
                               .dump_stem = DumpStem(host)};
  if (!options.dump_stem.empty()) WriteFile(options.dump_stem + ".loops", ToString(module_));
  const std::vector<MachineCode> code = session.jit->Compile(module_, options, host);

  if (module_.precomputed_bytes > 0) precomputed_ = AllocateBlock(module_.precomputed_bytes);
  std::vector<void*> addresses;
  for (const Buffer& buffer : module_.buffers) {
    addresses.push_back(buffer.kind == Buffer::kTemporary ? nullptr : AddressOf(buffer, session));
  }
  for (size_t i = 0; i < code.size(); ++i) {
    const Kernel& kernel = module_.kernels[i];
    Launch launch{code[i], BuffersUsed(kernel), TasksOf(kernel), kernel.errors};
    const std::vector<int> written = BuffersWritten(kernel);
    if (!written.empty() && module_.buffers[written[0]].kind == Buffer::kPrecomputed) {
      Call(launch, addresses, session);
    } else {
      launches_.push_back(std::move(launch));
    }
  }
  module_.kernels.clear();
}

void* Code::AddressOf(const Buffer& buffer, const Session& session) const {
  if (buffer.kind == Buffer::kConstant) return const_cast<void*>(buffer.constant.data());
  if (buffer.kind == Buffer::kInput || buffer.kind == Buffer::kOutput) return nullptr;
  const auto& block = buffer.kind == Buffer::kTemporary ? session.workspace : precomputed_;
  return static_cast<char*>(block.get()) + buffer.offset;
}

void Code::Call(const Launch& launch, const std::vector<void*>& addresses, Session& session) {
  std::vector<void*> arguments;
  for (const int buffer : launch.buffers) arguments.push_back(addresses[buffer]);
  if (launch.tasks > 0) {
    if (!session.workers) session.workers = std::make_shared<Workers>(session.threads);
    return session.workers->Share(launch.code, arguments.data(), launch.tasks);
  }
  const int32_t status = launch.code.function(arguments.data(), 0, 0);
  if (status != 0) throw Error(launch.errors.at(status - 1));
}

void Code::Run(std::vector<Tensor>& tensors, Session& session) const {
  if (session.workspace_bytes < module_.workspace_bytes) {
    session.workspace = AllocateBlock(module_.workspace_bytes);
    session.workspace_bytes = module_.workspace_bytes;
  }
  const bool recycles = IsEnabled(kReuseBuffers, session);
  std::vector<void*> addresses;
  for (const Buffer& buffer : module_.buffers) {
    Tensor& tensor = tensors[addresses.size()];
    if (buffer.kind == Buffer::kConstant) tensor = buffer.constant;
    if (buffer.kind == Buffer::kOutput) {
      const int64_t bytes = buffer.size * ElementSize(buffer.type);
      tensor = Tensor(buffer.type, {buffer.size},
                      recycles ? session.outputs.Allocate(bytes) : AllocateBlock(bytes));
    }
    const bool is_tensor = buffer.kind == Buffer::kInput || buffer.kind == Buffer::kOutput;
    addresses.push_back(is_tensor ? tensor.mutable_data() : AddressOf(buffer, session));
  }
  for (const Launch& launch : launches_) Call(launch, addresses, session);
}

}  // namespace assay::llvm_cpu
