#include "assay/backends/ascend/simulator/operators/op.h"

#include <algorithm>
#include <string>

namespace assay::ascend::sim {
namespace {

// The row-major formats. ND goes with any rank.
struct PlainFormat {
  aclFormat format;
  const char* name;
  size_t rank;
};
constexpr PlainFormat kPlainFormats[] = {
    {ACL_FORMAT_ND, "ND", 0},       {ACL_FORMAT_NC, "NC", 2},       {ACL_FORMAT_NCL, "NCL", 3},
    {ACL_FORMAT_NCHW, "NCHW", 4},   {ACL_FORMAT_NHWC, "NHWC", 4},   {ACL_FORMAT_HWCN, "HWCN", 4},
    {ACL_FORMAT_NCDHW, "NCDHW", 5}, {ACL_FORMAT_NDHWC, "NDHWC", 5},
};

const PlainFormat& Plain(std::string_view name, aclFormat format) {
  const auto* plain = std::ranges::find(kPlainFormats, format, &PlainFormat::format);
  Require(plain != std::end(kPlainFormats), name, " has the private or unknown format ",
          static_cast<int>(format));
  return *plain;
}

DType CheckType(std::string_view name, aclDataType type, Types types) {
  const DType dtype = FromAcl(type);
  Require(dtype != DType::kUndefined, name, " has the unsupported aclDataType ",
          static_cast<int>(type));
  Require((types & Only(dtype)) != 0, name, " has the unsupported dtype ", dtype);
  return dtype;
}

DType CheckTensor(std::string_view name, const View& view, Types types, int min_rank,
                  int max_rank) {
  const int rank = static_cast<int>(view.dims.size());
  Require(rank >= min_rank && rank <= max_rank, name, " has rank ", rank, ", outside ", min_rank,
          " to ", max_rank);
  const PlainFormat& plain = Plain(name, view.format);
  Require(plain.format == ACL_FORMAT_ND || plain.rank == view.dims.size(), name, " has the format ",
          plain.name, " at rank ", rank);
  return CheckType(name, view.type, types);
}

}  // namespace

bool View::IsDense() const {
  const Dims dense = DenseStrides(dims);
  for (size_t i = 0; i < dims.size() && extent > 0; ++i) {
    if (dims[i] > 1 && strides[i] != dense[i]) return false;
  }
  return true;
}

Types Op::OnChip(Types types) const {
  return chip_.has_bfloat16 ? types : types & ~Only(DType::kBFloat16);
}

Argument& Op::Find(std::string_view name) const {
  const auto found = std::ranges::find(arguments_, name, &Argument::name);
  if (found == arguments_.end()) throw Fault(ACLNN_ERR_INNER, StrCat("no parameter ", name));
  return *found;
}

Argument& Op::Given(std::string_view name) const {
  Argument& argument = Find(name);
  if (argument.null) throw Fault(ACLNN_ERR_PARAM_NULLPTR, StrCat(name, " is null"));
  return argument;
}

bool Op::Has(std::string_view name) const { return !Find(name).null; }

int64_t Op::Int(std::string_view name) const { return Scalar(name, DType::kInt64).integer; }

int64_t Op::Int(std::string_view name, int64_t low, int64_t high) const {
  const int64_t number = Int(name);
  Require(number >= low && number <= high, name, " is ", number, ", outside ", low, " to ", high);
  return number;
}

DType Op::Type(std::string_view name, Types types) const {
  return CheckType(name, static_cast<aclDataType>(Int(name)), OnChip(types));
}

DType Op::ScalarType(std::string_view name) const {
  Require(Given(name).dtype != DType::kUndefined, name, " has an unsupported dtype");
  return Given(name).dtype;
}

Number Op::Scalar(std::string_view name, DType as) const {
  return Convert(Given(name).number, ScalarType(name), as);
}

const Dims& Op::Ints(std::string_view name) const { return Given(name).ints; }

Dims Op::Ints(std::string_view name, std::initializer_list<size_t> lengths, int64_t low,
              int64_t high) const {
  const Dims& ints = Ints(name);
  Require(std::ranges::count(lengths, ints.size()) > 0, name, " is ", ints,
          ", and its length must be one of ", Dims(lengths.begin(), lengths.end()));
  for (const int64_t number : ints) {
    Require(number >= low && number <= high, name, " has ", number, ", outside ", low, " to ",
            high);
  }
  return ints;
}

const std::vector<View>& Op::Tensors(std::string_view name) const { return Given(name).tensors; }

DType Op::TensorType(std::string_view name) const {
  return CheckType(name, Tensors(name).front().type, kAll);
}

void Op::RequireFormat(std::string_view name, aclFormat format) const {
  const aclFormat given = Tensors(name).front().format;
  Require(given == format, name, " has the format ", Plain(name, given).name, ", not ",
          Plain(name, format).name);
}

Array Op::Load(std::string_view name, const View& view, Types types, int min_rank,
               int max_rank) const {
  Array array = {CheckTensor(name, view, OnChip(types), min_rank, max_rank), view.dims};
  if (planning_) return array;
  const Dims offsets = view.IsDense() ? Dims() : Offsets(view.dims, view.strides);
  const int64_t width = ElementSize(array.dtype);
  array.data.resize(array.size());
  for (int64_t i = 0; i < std::ssize(array.data); ++i) {
    const int64_t at = view.offset + (offsets.empty() ? i : offsets[i]);
    array.data[i] = Decode(array.dtype, view.bytes + at * width);
  }
  return array;
}

Array Op::Input(std::string_view name, Types types, int min_rank, int max_rank) const {
  return Load(name, Tensors(name).front(), types, min_rank, max_rank);
}

std::vector<Array> Op::Inputs(std::string_view name, Types types, int min_rank) const {
  std::vector<Array> arrays;
  for (const View& view : Tensors(name)) {
    arrays.push_back(Load(name, view, types, min_rank, kMaxRank));
  }
  return arrays;
}

Array& Op::AddResult(const View* view, DType dtype, const Dims& dims) {
  results_.push_back({view, {dtype, dims, std::vector<Number>(planning_ ? 0 : NumElements(dims))}});
  return results_.back().array;
}

Array& Op::Output(std::string_view name, DType dtype, const Dims& dims, Fit fit, size_t member) {
  const View& view = Tensors(name).at(member);
  const DType stored = CheckTensor(name, view, OnChip(kAll), 0, kMaxRank);
  Require(view.dims == dims, name, " has the shape ", view.dims, ", and the result has ", dims);
  const bool narrows = (IsFloat(dtype) && !IsFloat(stored)) || stored == DType::kBool;
  Require(stored == dtype || (fit == kConverted && !narrows), name, " has the dtype ", stored,
          ", and the result has ", dtype);
  for (size_t i = 0; i < dims.size() && view.extent > 0; ++i) {
    Require(dims[i] == 1 || view.strides[i] > 0, name, " is written, and overlaps itself");
  }
  Find(name).written = true;
  return AddResult(&view, dtype, dims);
}

Array& Op::OptionalOutput(std::string_view name, DType dtype, const Dims& dims) {
  return Has(name) ? Output(name, dtype, dims) : AddResult(nullptr, dtype, dims);
}

void Op::Finish() const {
  for (const auto& [view, array] : results_) {
    if (view == nullptr) continue;
    const DType stored = FromAcl(view->type);
    const Dims offsets = view->IsDense() ? Dims() : Offsets(view->dims, view->strides);
    const int64_t width = ElementSize(stored);
    const bool saturates = chip_.saturates && !only_moves_ && IsFloat(array.dtype);
    for (int64_t i = 0; i < std::ssize(array.data); ++i) {
      Number number = array.data[i];
      if (saturates) number.real = chip_.Round(stored, chip_.Round(array.dtype, number.real));
      if (stored != array.dtype) {
        number = Convert(Convert(number, array.dtype, array.dtype), array.dtype, stored);
      }
      const int64_t at = view->offset + (offsets.empty() ? i : offsets[i]);
      Encode(stored, number, view->bytes + at * width);
    }
  }
}

}  // namespace assay::ascend::sim
