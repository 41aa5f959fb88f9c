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
#include <type_traits>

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

// LLVM ends the process on a name that it cannot use, and so would an unknown instruction.
void CheckRunnable(const std::string& cpu, const std::string& triple) {
  if (!triple.starts_with("x86_64")) throw Unsupported("option cpu on ", triple);
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
    throw InvalidInput(UnknownName("cpu", cpu, {names.begin(), names.end()}));
  }
  const std::vector<std::string> here = Split(TakeMessage(LLVMGetHostCPUFeatures()), ',');
  llvm::SmallVector<llvm::StringRef> needed;
  llvm::X86::getFeaturesForCPU(cpu, needed);
  for (const llvm::StringRef feature : needed) {
    if (std::ranges::count(here, "-" + feature.str()) > 0) {
      throw Unavailable("cpu '", cpu, "' needs ", feature.str(), ", which this machine lacks");
    }
  }
}

void Optimize(LLVMModuleRef module, LLVMTargetMachineRef machine, const CodegenOptions& options) {
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> tuning(
      LLVMCreatePassBuilderOptions());
  LLVMPassBuilderOptionsSetLoopVectorization(tuning.get(), options.vectorize ? 1 : 0);
  LLVMPassBuilderOptionsSetLoopInterleaving(tuning.get(), options.vectorize ? 1 : 0);
  LLVMPassBuilderOptionsSetSLPVectorization(tuning.get(), 0);
  // Every extent is a constant, so LLVM would unroll whole nests, at a great cost in time.
  LLVMPassBuilderOptionsSetLoopUnrolling(tuning.get(), 0);
  const std::string pipeline = StrCat("default<O", options.level, ">");
  ThrowIfFailed(LLVMRunPasses(module, pipeline.c_str(), machine, tuning.get()));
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

}  // namespace

// LLVM's objects are made at first use, since many graphs need no code.
struct Jit::State {
  LLVMTargetMachineRef Machine(int level) {
    auto& machine = machines.at(level);
    if (machine) return machine.get();
    LLVMTargetRef target = nullptr;
    char* message = nullptr;
    if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message) != 0) {
      throw Unavailable("LLVM: ", TakeMessage(message));
    }
    machine.reset(LLVMCreateTargetMachine(target, triple.c_str(), cpu.c_str(), features.c_str(),
                                          static_cast<LLVMCodeGenOptLevel>(level), LLVMRelocPIC,
                                          LLVMCodeModelSmall));
    return machine.get();
  }

  LLVMOrcLLJITRef Linker() {
    if (!linker) {
      LLVMOrcLLJITRef made = nullptr;
      ThrowIfFailed(LLVMOrcCreateLLJIT(&made, nullptr));
      linker.reset(made);
    }
    return linker.get();
  }

  std::string triple;
  std::string cpu;
  std::string features;
  std::array<Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>, 4> machines;
  Owned<LLVMOrcLLJITRef, DisposeJit> linker;
  int64_t modules = 0;
};

Jit::Jit(const std::string& cpu) : state_(std::make_shared<State>()) {
  InitializeLlvm();
  state_->triple = TakeMessage(LLVMGetDefaultTargetTriple());
  if (cpu == "host") {
    state_->cpu = TakeMessage(LLVMGetHostCPUName());
    state_->features = TakeMessage(LLVMGetHostCPUFeatures());
  } else {
    CheckRunnable(cpu, state_->triple);
    state_->cpu = cpu;
  }
}

EntryPoint Jit::Compile(const Module& module, const CodegenOptions& options, Host& host) {
  LLVMTargetMachineRef machine = state_->Machine(options.level);
  const std::string entry = StrCat("run", state_->modules++);
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  const OwnedModule ir(LLVMModuleCreateWithNameInContext("llvm_cpu", context.get()));
  {
    const ProfileRange range(host, "emit-llvm-ir");
    const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
        LLVMCreateTargetDataLayout(machine));
    LLVMSetTarget(ir.get(), state_->triple.c_str());
    LLVMSetModuleDataLayout(ir.get(), layout.get());
    EmitModule(module, entry, ir.get());
    char* message = nullptr;
    const bool broken = LLVMVerifyModule(ir.get(), LLVMReturnStatusAction, &message) != 0;
    const std::string reason = TakeMessage(message);
    if (broken) throw InternalError("invalid LLVM IR: ", reason);
  }
  if (options.optimize) {
    const ProfileRange range(host, "llvm-optimize");
    Optimize(ir.get(), machine, options);
  }
  if (!options.dump_stem.empty()) Dump(ir.get(), machine, options.dump_stem);

  const ProfileRange range(host, "generate-code");
  LLVMOrcLLJITRef linker = state_->Linker();
  // The deleter keeps the linker alive for as long as the code.
  const std::shared_ptr<LLVMOrcOpaqueResourceTracker> tracker(
      LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker)),
      [state = state_](LLVMOrcResourceTrackerRef code) { Unload(code); });
  ThrowIfFailed(LLVMOrcLLJITAddObjectFileWithRT(
      linker, tracker.get(), Generate(ir.get(), machine, LLVMObjectFile).release()));
  LLVMOrcExecutorAddress address = 0;
  ThrowIfFailed(LLVMOrcLLJITLookup(linker, &address, entry.c_str()));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC gives addresses as integers.
  const auto function = reinterpret_cast<int32_t (*)(void* const*)>(address);
  return [tracker, function](void* const* buffers) { return function(buffers); };
}

}  // namespace assay::llvm_cpu
