#include "assay/backends/llvm_cpu/runtime/code.h"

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
  void (*rewrite)(Module&) = nullptr;
};

constexpr Step kReuseBuffers{"reuse-buffers", 2};
constexpr Step kLlvmOptimize{"llvm-optimize", 1};
constexpr Step kLlvmVectorize{"llvm-vectorize", 3};

constexpr std::array kSteps = {
    Step{"inline-scalars", 1, InlineScalars},
    Step{"fuse-elementwise", 2, FuseElementwise},
    Step{"fuse-epilogues", 3, FuseEpilogues},
    Step{"collapse-loops", 2, CollapseLoops},
    Step{"vectorize-reductions", 3, VectorizeReductions},
    kReuseBuffers,
    kLlvmOptimize,
    kLlvmVectorize,
};

bool IsEnabled(const Step& step, const Session& session) {
  return session.level >= step.level && !session.skip_passes.contains(step.name);
}

// The fast register allocator keeps every loop's variables in memory. Where running would take
// far longer than compiling, level 0 borrows the next level's, and still runs no LLVM pipeline.
int CodegenLevel(const Module& module, int level) {
  constexpr double kLongRun = 1e8;
  if (level > 0) return level;
  double iterations = 0;
  for (const Kernel& kernel : module.kernels) iterations += Iterations(kernel.body);
  return iterations > kLongRun ? 1 : 0;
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
    step.rewrite(module_);
  }
  PlanMemory(module_, IsEnabled(kReuseBuffers, session));
  host.Log(LogLevel::kDebug, kBackendName,
           StrCat("compiling ", Counted(std::ssize(module_.kernels), "kernel"), " with ",
                  module_.workspace_bytes, " bytes of workspace"));
  const CodegenOptions options{.level = CodegenLevel(module_, session.level),
                               .optimize = IsEnabled(kLlvmOptimize, session),
                               .vectorize = IsEnabled(kLlvmVectorize, session),
                               .dump_stem = DumpStem(host)};
  if (!options.dump_stem.empty()) WriteFile(options.dump_stem + ".loops", ToString(module_));
  entry_ = session.jit->Compile(module_, options, host);
  module_.kernels.clear();
}

void Code::Run(std::vector<Tensor>& tensors, Session& session) const {
  if (session.workspace.size() < module_.workspace_bytes) {
    session.workspace = Tensor(DType::kUint8, {module_.workspace_bytes});
  }
  std::vector<void*> addresses;
  for (const Buffer& buffer : module_.buffers) {
    Tensor& tensor = tensors[addresses.size()];
    if (buffer.kind == Buffer::kConstant) tensor = buffer.constant;
    if (buffer.kind == Buffer::kOutput) tensor = Tensor(buffer.type, {buffer.size});
    addresses.push_back(buffer.kind == Buffer::kTemporary
                            ? static_cast<char*>(session.workspace.mutable_data()) + buffer.offset
                            : tensor.mutable_data());
  }
  const int32_t status = entry_ ? entry_(addresses.data()) : 0;
  if (status != 0) throw Error(module_.errors.at(status - 1));
}

}  // namespace assay::llvm_cpu
