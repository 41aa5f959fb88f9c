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
  enum Kind { kInput, kConstant, kTemporary, kOutput };

  Kind kind;
  DType type;
  int64_t size;
  Tensor constant;
  // Where a temporary lies in the workspace, once memory is planned.
  int64_t offset = 0;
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
    kFail,   // Ends the run with the module's error number `target`.
  };

  Kind kind;
  Expr variable;
  Expr value;
  Expr offset;
  int target = 0;
  Block body;
  // How many iterations of a loop run at once, as vectors. The last step may repeat some, so the
  // loop has a constant extent of at least this, and only stores to consecutive elements.
  int lanes = 1;
};

struct Kernel {
  std::string name;
  Block body;
  // Whether it is as MapKernel() makes it.
  bool is_map = false;
};

// Each buffer is written by at most one kernel, which comes before the others that read it.
struct Module {
  std::vector<Buffer> buffers;
  std::vector<Kernel> kernels;
  std::vector<Error> errors;
  int64_t workspace_bytes = 0;
};

// A definition of every element of a buffer, independent of each other. Fusion and scheduling
// work on this form.
struct MapForm {
  int buffer;
  Dims dims;
  // As from Counters(dims).
  Index axes;
  Expr value;
};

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

bool CanFail(const Kernel& kernel);

// Buffers are numbered as in BuffersUsed(), so kernels that do the same have the same text.
std::string CanonicalText(const Kernel& kernel);
std::string ToString(const Expr& expr);
std::string ToString(const Module& module);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_MODULE_H_
