#include "assay/backends/llvm_cpu/codegen/instructions.h"

#include <algorithm>
#include <limits>

#include "assay/base/error.h"

namespace assay::llvm_cpu {
namespace {

// A bool is one bit in a register and a byte in memory.
DType InMemory(DType type) { return type == DType::kBool ? DType::kUint8 : type; }

}  // namespace

unsigned LanesOf(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

void AddAttribute(LLVMValueRef function, LLVMAttributeIndex index, std::string_view name) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  LLVMAddAttributeAtIndex(function, index, LLVMCreateEnumAttribute(context, kind, 0));
}

Instructions::Instructions(LLVMModuleRef module, const Target& target)
    : module_(module),
      target_(target),
      context_(LLVMGetModuleContext(module)),
      builder_(LLVMCreateBuilderInContext(context_)) {}

Instructions::~Instructions() { LLVMDisposeBuilder(builder_); }

LLVMTypeRef Instructions::TypeOf(DType type, unsigned lanes) const {
  if (lanes > 1) return LLVMVectorType(TypeOf(type), lanes);
  if (type == DType::kFloat32) return LLVMFloatTypeInContext(context_);
  if (type == DType::kFloat64) return LLVMDoubleTypeInContext(context_);
  return LLVMIntTypeInContext(context_, type == DType::kBool ? 1 : Bits(type));
}

LLVMValueRef Instructions::Constant(const Expr& constant) const {
  if (constant.AsInt()) return Integer(constant->integer, constant.type());
  return LLVMConstReal(TypeOf(constant.type()), constant->real);
}

LLVMValueRef Instructions::Integer(int64_t value, DType type) const {
  const uint64_t mask = ~uint64_t{0} >> (64 - LLVMGetIntTypeWidth(TypeOf(type)));
  return LLVMConstInt(TypeOf(type), static_cast<uint64_t>(value) & mask, /*SignExtend=*/0);
}

LLVMValueRef Instructions::Ramp(unsigned lanes, int64_t step, DType type) const {
  std::vector<LLVMValueRef> elements;
  for (unsigned lane = 0; lane < lanes; ++lane) elements.push_back(Integer(lane * step, type));
  return LLVMConstVector(elements.data(), lanes);
}

LLVMValueRef Instructions::Splat(LLVMValueRef value, unsigned lanes) {
  if (LanesOf(value) == lanes) return value;
  LLVMValueRef poison = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), lanes));
  LLVMValueRef first = LLVMBuildInsertElement(builder_, poison, value, Integer(0), "");
  return LLVMBuildShuffleVector(builder_, first, poison, Ramp(lanes, 0, DType::kInt32), "");
}

LLVMValueRef Instructions::Apply(const Expr& expr, std::vector<LLVMValueRef> operands) {
  unsigned lanes = 1;
  for (LLVMValueRef operand : operands) lanes = std::max(lanes, LanesOf(operand));
  for (LLVMValueRef& operand : operands) operand = Splat(operand, lanes);

  const DType type = expr->args[0].type();
  const bool real = IsFloat(type);
  const bool is_signed = IsSignedInteger(type);
  LLVMValueRef a = operands.front();
  LLVMValueRef b = operands.back();
  const auto binary = [&](LLVMOpcode opcode) { return LLVMBuildBinOp(builder_, opcode, a, b, ""); };
  const auto compare = [&](LLVMRealPredicate on_floats, LLVMIntPredicate on_integers) {
    return real ? LLVMBuildFCmp(builder_, on_floats, a, b, "")
                : LLVMBuildICmp(builder_, on_integers, a, b, "");
  };
  const auto less = [&] { return compare(LLVMRealOLT, is_signed ? LLVMIntSLT : LLVMIntULT); };
  const auto shift = [&](LLVMOpcode opcode) {
    const int64_t distance = expr->args[1].AsInt().value_or(-1);
    if (distance >= 0 && distance < Bits(type)) return binary(opcode);
    LLVMValueRef width = Splat(Integer(Bits(type), type), lanes);
    LLVMValueRef fits = LLVMBuildICmp(builder_, LLVMIntULT, b, width, "");
    return LLVMBuildSelect(builder_, fits, binary(opcode), LLVMConstNull(LLVMTypeOf(a)), "");
  };
  switch (expr->opcode) {
    case Opcode::kAdd:
      return binary(real ? LLVMFAdd : LLVMAdd);
    case Opcode::kSub:
      return binary(real ? LLVMFSub : LLVMSub);
    case Opcode::kMul:
      return binary(real ? LLVMFMul : LLVMMul);
    case Opcode::kDiv:
      return real ? binary(LLVMFDiv) : DivideIntegers(expr, a, b);
    case Opcode::kRem:
      return real ? binary(LLVMFRem) : DivideIntegers(expr, a, b);
    case Opcode::kMin:
      return real ? Intrinsic("minimum", {LLVMTypeOf(a)}, operands)
                  : LLVMBuildSelect(builder_, less(), a, b, "");
    case Opcode::kMax:
      return real ? Intrinsic("maximum", {LLVMTypeOf(a)}, operands)
                  : LLVMBuildSelect(builder_, less(), b, a, "");
    case Opcode::kAnd:
      return binary(LLVMAnd);
    case Opcode::kOr:
      return binary(LLVMOr);
    case Opcode::kXor:
      return binary(LLVMXor);
    case Opcode::kShiftLeft:
      return shift(LLVMShl);
    case Opcode::kShiftRight:
      return shift(LLVMLShr);
    case Opcode::kEqual:
      return compare(LLVMRealOEQ, LLVMIntEQ);
    case Opcode::kLess:
      return less();
    case Opcode::kLessEqual:
      return compare(LLVMRealOLE, is_signed ? LLVMIntSLE : LLVMIntULE);
    case Opcode::kNeg:
      return LLVMBuildFNeg(builder_, a, "");
    case Opcode::kSelect:
      return LLVMBuildSelect(builder_, a, operands[1], b, "");
    case Opcode::kMulAdd:
      if (real && target_.has_fma) return Intrinsic("fma", {LLVMTypeOf(a)}, operands);
      a = LLVMBuildBinOp(builder_, real ? LLVMFMul : LLVMMul, a, operands[1], "");
      return binary(real ? LLVMFAdd : LLVMAdd);
    case Opcode::kCast:
      return Convert(type, expr.type(), a);
    case Opcode::kBitCast:
      return LLVMBuildBitCast(builder_, a, TypeOf(expr.type(), lanes), "");
    case Opcode::kCall:
      return MathCall(expr, operands);
    default:
      throw InternalError("opcode ", static_cast<int>(expr->opcode), " is not an operation");
  }
}

LLVMValueRef Instructions::DivideIntegers(const Expr& expr, LLVMValueRef a, LLVMValueRef b) {
  const bool is_signed = IsSignedInteger(expr.type());
  const bool quotient = expr->opcode == Opcode::kDiv;
  const LLVMOpcode opcode =
      is_signed ? (quotient ? LLVMSDiv : LLVMSRem) : (quotient ? LLVMUDiv : LLVMURem);
  const auto is_small = [](const Expr& x) {
    return x->range.low >= 0 && x->range.high <= std::numeric_limits<int32_t>::max();
  };
  const bool never_traps = expr->args[1]->range.low > 0;
  if (never_traps && std::ranges::all_of(expr->args, is_small)) {
    // Most indices are. A vector can divide 32 bits by a constant, but not 64.
    LLVMValueRef narrow = LLVMBuildBinOp(builder_, quotient ? LLVMUDiv : LLVMURem,
                                         Convert(DType::kInt64, DType::kUint32, a),
                                         Convert(DType::kInt64, DType::kUint32, b), "");
    return Convert(DType::kUint32, DType::kInt64, narrow);
  }
  if (never_traps) return LLVMBuildBinOp(builder_, opcode, a, b, "");

  // The hardware traps on x / 0 and on lowest / -1. For both divisors the result is (x / 1) * b.
  LLVMValueRef one = Splat(Integer(1, expr.type()), LanesOf(a));
  LLVMValueRef traps =
      is_signed ? LLVMBuildICmp(builder_, LLVMIntULE, LLVMBuildAdd(builder_, b, one, ""), one, "")
                : LLVMBuildIsNull(builder_, b, "");
  LLVMValueRef result =
      LLVMBuildBinOp(builder_, opcode, a, LLVMBuildSelect(builder_, traps, one, b, ""), "");
  return LLVMBuildMul(builder_, result, LLVMBuildSelect(builder_, traps, b, one, ""), "");
}

LLVMValueRef Instructions::Convert(DType from, DType to, LLVMValueRef value) {
  const unsigned lanes = LanesOf(value);
  LLVMTypeRef type = TypeOf(to, lanes);
  if (IsFloat(to)) {
    if (IsFloat(from)) return LLVMBuildFPCast(builder_, value, type, "");
    return LLVMBuildCast(builder_, IsSignedInteger(from) ? LLVMSIToFP : LLVMUIToFP, value, type,
                         "");
  }
  if (IsFloat(from)) {
    value = Intrinsic(to == DType::kUint64 ? "fptoui.sat" : "fptosi.sat",
                      {TypeOf(DType::kInt64, lanes), LLVMTypeOf(value)}, {value});
  }
  return LLVMBuildIntCast2(builder_, value, type, IsSignedInteger(from) ? 1 : 0, "");
}

LLVMValueRef Instructions::Intrinsic(const std::string& name, std::vector<LLVMTypeRef> overloads,
                                     std::vector<LLVMValueRef> operands) {
  const std::string full_name = "llvm." + name;
  const unsigned id = LLVMLookupIntrinsicID(full_name.data(), full_name.size());
  LLVMValueRef callee =
      LLVMGetIntrinsicDeclaration(module_, id, overloads.data(), overloads.size());
  return LLVMBuildCall2(builder_, LLVMGlobalGetValueType(callee), callee, operands.data(),
                        operands.size(), "");
}

LLVMValueRef Instructions::MathCall(const Expr& call, const std::vector<LLVMValueRef>& operands) {
  std::string name(call->function);
  if (IsInstruction(name)) return Intrinsic(name, {LLVMTypeOf(operands[0])}, operands);
  if (call.type() == DType::kFloat32) name += 'f';
  std::vector<LLVMTypeRef> parameters(operands.size(), TypeOf(call.type()));
  LLVMTypeRef signature = LLVMFunctionType(parameters[0], parameters.data(), parameters.size(), 0);
  LLVMValueRef callee = LLVMGetNamedFunction(module_, name.c_str());
  if (callee == nullptr) {
    callee = LLVMAddFunction(module_, name.c_str(), signature);
    // memory(none): nothing reads errno.
    for (const char* attribute : {"memory", "nounwind", "willreturn"}) {
      AddAttribute(callee, LLVMAttributeFunctionIndex, attribute);
    }
  }
  const auto invoke = [&](std::vector<LLVMValueRef> scalars) {
    return LLVMBuildCall2(builder_, signature, callee, scalars.data(), scalars.size(), "");
  };
  const unsigned lanes = LanesOf(operands[0]);
  if (lanes == 1) return invoke(operands);
  LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(operands[0]));
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::vector<LLVMValueRef> scalars;
    for (LLVMValueRef operand : operands) {
      scalars.push_back(LLVMBuildExtractElement(builder_, operand, Integer(lane), ""));
    }
    result = LLVMBuildInsertElement(builder_, result, invoke(scalars), Integer(lane), "");
  }
  return result;
}

LLVMValueRef Instructions::Address(DType type, LLVMValueRef base, LLVMValueRef offset) {
  if (LLVMIsNull(offset) != 0 && LanesOf(offset) == 1) return base;
  // Not inbounds: a part of an offset may lead outside the buffer.
  return LLVMBuildGEP2(builder_, TypeOf(InMemory(type)), base, &offset, 1, "");
}

LLVMValueRef Instructions::FromMemory(DType type, LLVMValueRef value) {
  return type == DType::kBool ? LLVMBuildIsNotNull(builder_, value, "") : value;
}

LLVMValueRef Instructions::Gather(DType type, LLVMValueRef addresses) {
  const unsigned lanes = LanesOf(addresses);
  LLVMTypeRef vector = TypeOf(InMemory(type), lanes);
  LLVMValueRef all = LLVMConstAllOnes(TypeOf(DType::kBool, lanes));
  return FromMemory(type, Intrinsic("masked.gather", {vector, LLVMTypeOf(addresses)},
                                    {addresses, all, LLVMGetPoison(vector)}));
}

LLVMValueRef Instructions::Load(DType type, LLVMValueRef address, int64_t stride, unsigned lanes) {
  if (lanes == 1 || stride == 1) {
    LLVMValueRef value = LLVMBuildLoad2(builder_, TypeOf(InMemory(type), lanes), address, "");
    LLVMSetAlignment(value, ElementSize(type));
    return FromMemory(type, value);
  }
  if (stride != 2) return Gather(type, Address(type, address, Ramp(lanes, stride)));
  // Two loads that overlap by an element, so that the second ends at the last one wanted.
  std::vector<LLVMValueRef> picks;
  for (unsigned at = 0; at < 2 * lanes; at += 2) {
    picks.push_back(Integer(at < lanes ? at : at + 1, DType::kInt32));
  }
  LLVMValueRef low = Load(type, address, 1, lanes);
  LLVMValueRef high = Load(type, Address(type, address, Integer(lanes - 1)), 1, lanes);
  return LLVMBuildShuffleVector(builder_, low, high, LLVMConstVector(picks.data(), lanes), "");
}

void Instructions::Store(DType type, LLVMValueRef address, LLVMValueRef value) {
  if (type == DType::kBool) value = Convert(type, InMemory(type), value);
  LLVMSetAlignment(LLVMBuildStore(builder_, value, address), ElementSize(type));
}

}  // namespace assay::llvm_cpu
