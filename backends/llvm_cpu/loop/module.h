// The loop IR: kernels, made of statements, over flat buffers of known size.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_MODULE_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_MODULE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "assay/backends/llvm_cpu/loop/expr.h"
#include "assay/backends/llvm_cpu/loop/functions.h"
#include "assay/base/error.h"
#include "assay/ir/tensor.h"

namespace assay::llvm_cpu {

struct Buffer {
  // A precomputed one is written once, after compiling, and then is as good as a constant.
  enum Kind { kInput, kConstant, kTemporary, kOutput, kPrecomputed };

  Kind kind;
  DType type;
  int64_t size;
  Tensor constant;
  // Where a temporary or a precomputed one lies among its kind, once memory is planned.
  int64_t offset = 0;
};

// All but the first are only for maps. The unrolled loops and the vector loop, which is the
// innermost, form a tile: its elements are computed together, and share the loops of their folds.
enum class LoopMode {
  kSerial,
  kParallel,  // Outermost. Threads share its range.
  kUnrolled,
  kVector,  // Stores to consecutive elements.
};

struct Statement;
using Block = std::vector<Statement>;

// A statement evaluates its expressions afresh, so they see the stores before it.
struct Statement {
  enum Kind {
    kFor,    // Runs `body` with `variable` counting from 0 up to `value`.
    kIf,     // Runs `body` if `value` holds.
    kLet,    // Gives `variable` the `value` for the rest of the block.
    kStore,  // Writes `value` at `offset` of buffer `target`.
    kFail,   // Ends the run with the kernel's error number `target`.
  };

  Kind kind;
  Expr variable;
  Expr value;
  Expr offset;
  int target = 0;
  Block body;
  LoopMode mode = LoopMode::kSerial;
};

struct Kernel {
  std::string name;
  Block body;
  // Whether it is as MapKernel() makes it.
  bool is_map = false;
  // What it may fail with. Kernels that differ only in these share their code.
  std::vector<Error> errors;
};

// Each buffer is written by at most one kernel, or by the pieces that PartitionLoops() cuts it
// into. That comes before the others that read it.
struct Module {
  std::vector<Buffer> buffers;
  std::vector<Kernel> kernels;
  int64_t workspace_bytes = 0;
  int64_t precomputed_bytes = 0;
};

// A definition of the elements of a buffer, independent of each other. Fusion and scheduling
// work on this form.
struct MapForm {
  int buffer = 0;
  // Its loops, outermost first. The axes are as from Counters(dims).
  Dims dims;
  Index axes;
  std::vector<LoopMode> modes;
  Expr value;
  // Where the value goes. Until the map is tiled or cut, that is Flatten(axes, dims).
  Expr offset;

  // Substitutes in the value and the offset.
  void Replace(const Index& variables, const Index& values);
};

// Serial loops that fill the buffer in row-major order.
MapForm DenseMap(int buffer, const Dims& dims, const Index& axes, const Expr& value);

Kernel MapKernel(std::string name, const MapForm& map);
// Of a kernel that is_map. Axes of size 1 are left out.
MapForm MapOf(const Kernel& kernel);

// Calls `visit` once for each distinct node, arguments first.
void ForEachExpr(const Expr& root, const std::function<void(const Expr&)>& visit);
void ForEachExpr(const Block& block, const std::function<void(const Expr&)>& visit);
void ForEachStatement(const Block& block, const std::function<void(const Statement&)>& visit);

int CountNodes(const Expr& root, Opcode opcode);
// About how often the innermost loops run. A loop of unknown extent counts once.
double Iterations(const Block& block);

// Rebuilds from the leaves up, putting what `rule` returns in the place of each node.
using RewriteRule = std::function<Expr(const Expr&)>;
Expr Rewrite(const Expr& root, const RewriteRule& rule);
void Rewrite(Block& block, const RewriteRule& rule);
// Constants among `variables` are ignored.
Expr Substitute(const Expr& root, const Index& variables, const Index& values);

// Each buffer once, in order of appearance. Used ones are read or written.
std::vector<int> BuffersWritten(const Kernel& kernel);
std::vector<int> BuffersUsed(const Kernel& kernel);

// Buffers are numbered as in BuffersUsed(), so kernels that do the same have the same text.
std::string CanonicalText(const Kernel& kernel);
std::string ToString(const Expr& expr);
std::string ToString(const Module& module);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_MODULE_H_
