#include "assay/backends/llvm_cpu/codegen/jit.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/TargetParser/X86TargetParser.h>
#include <mutex>
#include <type_traits>
#include <utility>

#include "assay/backends/llvm_cpu/codegen/emitter.h"
#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"

namespace assay::llvm_cpu {
namespace {

template <auto Dispose>
struct Disposer {
  void operator()(auto* handle) const { Dispose(handle); }
};

template <typename Handle, auto Dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Disposer<Dispose>>;

void DisposeJit(LLVMOrcLLJITRef jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }

void Unload(LLVMOrcResourceTrackerRef tracker) {
  LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
  LLVMOrcReleaseResourceTracker(tracker);
}

using OwnedModule = Owned<LLVMModuleRef, LLVMDisposeModule>;
using OwnedBuffer = Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer>;

std::string TakeMessage(char* message) {
  const Owned<char*, LLVMDisposeMessage> owned(message);
  return message == nullptr ? "" : message;
}

void ThrowIfFailed(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*, LLVMDisposeErrorMessage> message(LLVMGetErrorMessage(error));
  throw BackendFailure("LLVM: ", std::string_view(message.get()));
}

void InitializeLlvm() {
  static const bool kReady =
      LLVMInitializeNativeTarget() == 0 && LLVMInitializeNativeAsmPrinter() == 0;
  if (!kReady) throw Unavailable("LLVM has no target for this machine");
}

// As "+avx". LLVM ends the process on a name that it cannot use, and so would an unknown
// instruction.
std::vector<std::string> RunnableFeatures(const std::string& cpu, const std::string& triple,
                                          const std::vector<std::string>& here) {
  if (!triple.starts_with("x86_64")) throw Unsupported("option cpu on ", triple);
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
    throw InvalidInput(UnknownName("cpu", cpu, {names.begin(), names.end()}));
  }
  llvm::SmallVector<llvm::StringRef> needed;
  llvm::X86::getFeaturesForCPU(cpu, needed);
  std::vector<std::string> features;
  for (const llvm::StringRef feature : needed) {
    if (std::ranges::count(here, "-" + feature.str()) > 0) {
      throw Unavailable("cpu '", cpu, "' needs ", feature.str(), ", which this machine lacks");
    }
    features.push_back("+" + feature.str());
  }
  return features;
}

Target TargetOf(const std::string& triple, const std::vector<std::string>& features) {
  if (triple.starts_with("aarch64")) return {.vector_registers = 32, .has_fma = true};
  const auto has = [&](const char* feature) { return std::ranges::count(features, feature) > 0; };
  if (has("+avx512f")) return {.vector_bytes = 64, .vector_registers = 32, .has_fma = true};
  return {.vector_bytes = has("+avx") ? 32 : 16, .has_fma = has("+fma")};
}

// The loop IR has already hoisted, unrolled and vectorised, which is most of LLVM's own pipelines.
void Optimize(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> tuning(
      LLVMCreatePassBuilderOptions());
  ThrowIfFailed(LLVMRunPasses(module, "function(early-cse,instcombine<no-verify-fixpoint>)",
                              machine, tuning.get()));
}

OwnedBuffer Generate(LLVMModuleRef module, LLVMTargetMachineRef machine, LLVMCodeGenFileType type) {
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &buffer) != 0) {
    throw BackendFailure("LLVM: ", TakeMessage(message));
  }
  return OwnedBuffer(buffer);
}

void Dump(LLVMModuleRef module, LLVMTargetMachineRef machine, const std::string& stem) {
  WriteFile(stem + ".ll", TakeMessage(LLVMPrintModuleToString(module)));
  // Generating code changes the module.
  const OwnedModule copy(LLVMCloneModule(module));
  const OwnedBuffer text = Generate(copy.get(), machine, LLVMAssemblyFile);
  WriteFile(stem + ".s", {LLVMGetBufferStart(text.get()), LLVMGetBufferSize(text.get())});
}

void VerifyIr(LLVMModuleRef module) {
  char* message = nullptr;
  const bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message) != 0;
  const std::string reason = TakeMessage(message);
  if (broken) throw InternalError("invalid LLVM IR: ", reason);
}

std::string CodeKey(const Module& module, const Kernel& kernel, const CodegenOptions& options) {
  std::string key = StrCat(options.fast ? "fast " : "", options.optimize ? "optimized " : "");
  for (const int buffer : BuffersUsed(kernel)) key += ToString(module.buffers[buffer].type);
  return key + CanonicalText(kernel);
}

}  // namespace

// LLVM's objects are made at first use, since many graphs need no code.
class Toolchain {
 public:
  explicit Toolchain(const std::string& cpu) : name_(cpu), cpu_(cpu) {
    InitializeLlvm();
    triple_ = TakeMessage(LLVMGetDefaultTargetTriple());
    const std::string host_features = TakeMessage(LLVMGetHostCPUFeatures());
    const std::vector<std::string> here = Split(host_features, ',');
    target_ = TargetOf(triple_, cpu == "host" ? here : RunnableFeatures(cpu, triple_, here));
    if (cpu != "host") return;
    cpu_ = TakeMessage(LLVMGetHostCPUName());
    features_ = host_features;
  }

  const std::string& name() const { return name_; }
  const std::string& triple() const { return triple_; }
  const Target& target() const { return target_; }

  // The linker never forgets a name, so a toolchain is not kept for ever.
  bool IsWornOut() const { return symbols_ > 1 << 14; }
  std::string NewSymbol(const std::string& stem) {
    return StrCat("kernel.", stem, ".", symbols_++);
  }

  LLVMTargetMachineRef Machine(bool fast) {
    auto& machine = machines_.at(fast ? 0 : 1);
    if (machine) return machine.get();
    LLVMTargetRef target = nullptr;
    char* message = nullptr;
    if (LLVMGetTargetFromTriple(triple_.c_str(), &target, &message) != 0) {
      throw Unavailable("LLVM: ", TakeMessage(message));
    }
    machine.reset(LLVMCreateTargetMachine(target, triple_.c_str(), cpu_.c_str(), features_.c_str(),
                                          fast ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess,
                                          LLVMRelocPIC, LLVMCodeModelSmall));
    return machine.get();
  }

  LLVMOrcLLJITRef Linker() {
    if (!linker_) {
      LLVMOrcLLJITRef made = nullptr;
      ThrowIfFailed(LLVMOrcCreateLLJIT(&made, nullptr));
      linker_.reset(made);
    }
    return linker_.get();
  }

 private:
  std::string name_;
  std::string triple_;
  std::string cpu_;
  std::string features_;
  Target target_;
  std::array<Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>, 2> machines_;
  Owned<LLVMOrcLLJITRef, DisposeJit> linker_;
  int64_t symbols_ = 0;
};

struct ToolchainPool::Idle {
  std::shared_ptr<Toolchain> Take(const std::string& cpu) {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find(toolchains, cpu, &Toolchain::name);
    if (found == toolchains.end()) return std::make_shared<Toolchain>(cpu);
    std::shared_ptr<Toolchain> toolchain = std::move(*found);
    toolchains.erase(found);
    return toolchain;
  }

  void Put(std::shared_ptr<Toolchain> toolchain) {
    constexpr size_t kMostIdle = 4;
    if (toolchain->IsWornOut()) return;
    const std::scoped_lock lock(mutex);
    if (toolchains.size() == kMostIdle) toolchains.erase(toolchains.begin());
    toolchains.push_back(std::move(toolchain));
  }

  std::mutex mutex;
  std::vector<std::shared_ptr<Toolchain>> toolchains;
};

ToolchainPool::ToolchainPool() : idle_(std::make_shared<Idle>()) {}

std::shared_ptr<Toolchain> ToolchainPool::Borrow(const std::string& cpu) {
  std::shared_ptr<Toolchain> toolchain = idle_->Take(cpu);
  return {toolchain.get(),
          [toolchain, idle = idle_](Toolchain*) mutable { idle->Put(std::move(toolchain)); }};
}

Jit::Jit(std::shared_ptr<Toolchain> toolchain) : toolchain_(std::move(toolchain)) {}

const Target& Jit::target() const { return toolchain_->target(); }

std::vector<MachineCode> Jit::Compile(const Module& module, const CodegenOptions& options,
                                      Host& host) {
  // This bounds the memory of a loop whose shapes change in every iteration.
  constexpr size_t kMostRemembered = 1024;
  if (compiled_.size() > kMostRemembered) compiled_.clear();
  std::vector<std::string> keys;
  // By key.
  std::map<std::string, const Kernel*> fresh;
  for (const Kernel& kernel : module.kernels) {
    keys.push_back(CodeKey(module, kernel, options));
    if (!compiled_.contains(keys.back())) fresh.emplace(keys.back(), &kernel);
  }
  if (!fresh.empty()) Add(fresh, options, host);
  std::vector<MachineCode> code;
  for (const std::string& key : keys) code.push_back(compiled_.at(key));
  return code;
}

void Jit::Add(const std::map<std::string, const Kernel*>& kernels, const CodegenOptions& options,
              Host& host) {
  LLVMTargetMachineRef machine = toolchain_->Machine(options.fast);
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  const OwnedModule ir(LLVMModuleCreateWithNameInContext("llvm_cpu", context.get()));
  // By key.
  std::map<std::string, std::string> symbols;
  {
    const ProfileRange range(host, "emit-llvm-ir");
    const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
        LLVMCreateTargetDataLayout(machine));
    LLVMSetTarget(ir.get(), toolchain_->triple().c_str());
    LLVMSetModuleDataLayout(ir.get(), layout.get());
    Instructions instructions(ir.get(), target());
    for (const auto& [key, kernel] : kernels) {
      EmitKernel(*kernel, symbols[key] = toolchain_->NewSymbol(kernel->name), instructions);
    }
    VerifyIr(ir.get());
  }
  if (options.optimize) {
    const ProfileRange range(host, "llvm-optimize");
    Optimize(ir.get(), machine);
  }
  if (!options.dump_stem.empty()) Dump(ir.get(), machine, options.dump_stem);

  const ProfileRange range(host, "generate-code");
  LLVMOrcLLJITRef linker = toolchain_->Linker();
  // The deleter keeps the linker for as long as the code.
  const std::shared_ptr<LLVMOrcOpaqueResourceTracker> tracker(
      LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker)),
      [toolchain = toolchain_](LLVMOrcResourceTrackerRef code) { Unload(code); });
  ThrowIfFailed(LLVMOrcLLJITAddObjectFileWithRT(
      linker, tracker.get(), Generate(ir.get(), machine, LLVMObjectFile).release()));
  for (const auto& [key, symbol] : symbols) {
    LLVMOrcExecutorAddress address = 0;
    ThrowIfFailed(LLVMOrcLLJITLookup(linker, &address, symbol.c_str()));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC gives addresses as integers.
    compiled_[key] = {reinterpret_cast<decltype(MachineCode::function)>(address), tracker};
  }
}

}  // namespace assay::llvm_cpu
