#include "assay/backends/ascend/lower/custom_kernels.h"

#include "assay/backends/ascend/lower/formats.h"
#include "assay/device/format.h"
#include "assay/op/block_kernel.h"
#include "assay/op/format_conversions.h"

namespace assay::ascend {
namespace {

// A kernel gets only an address, which has to be aligned as that of a buffer is.
Array AtStartOfBuffer(const Array& x) {
  if (!x.is_contiguous() || x.offset == 0) return Contiguous(x);
  Array y = x.builder->Uninitialized(x.dtype, x.dims);
  x.builder->Launch(Aclnn::kInplaceCopy, {Out(Reshape(y, {y.size()})), Reshape(x, {x.size()})});
  return y;
}

// An empty tensor has no memory, and so no view.
Argument KernelArgument(const Array& array, bool is_output) {
  if (array.size() == 0) return nullptr;
  return is_output ? Out(array) : Argument(array);
}

}  // namespace

std::optional<Items> CustomKernelLowering::Lower(const Op& op) {
  if (op.node.qualified_op() == kFormatConversionOp) return Items{LowerConversion(op)};
  if (const auto kernel = internal::FindBlockKernel(op.node, host_))
    return LowerKernel(op, *kernel);
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (layouts_.contains(op.node.inputs[i])) RequireFormat(op, i, Format::kND);
  }
  return std::nullopt;
}

CustomKernelLowering::Layout CustomKernelLowering::RequireFormat(const Op& op, size_t input,
                                                                 Format format) const {
  const auto found = layouts_.find(op.node.inputs.at(input));
  Layout layout = found == layouts_.end() ? Layout{Format::kND, op.In(input).dims} : found->second;
  Require(layout.format == (IsRowMajor(format) ? Format::kND : format), "it needs input ", input,
          " in ", format, ", but the model was compiled to give it in ", layout.format);
  return layout;
}

Item CustomKernelLowering::LowerConversion(const Op& op) {
  const Layout from = RequireFormat(op, 0, FormatOf(op.node, {Port::kInput, 0}));
  const Format to = FormatOf(op.node, {Port::kOutput, 0});
  if (!IsRowMajor(to)) layouts_[op.node.outputs.at(0)] = {to, from.logical};
  return ToStored(FromStored(op.In(0), from.logical, from.format), to);
}

Items CustomKernelLowering::LowerKernel(const Op& op, const internal::BlockKernel& kernel) {
  Node node = op.node;
  const internal::KernelPorts ports = internal::SettlePorts(kernel, node, host_);
  std::vector<Type> types(node.inputs.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (op.Has(i))
      types[i] = Type::Of(op.In(i).dtype, RequireFormat(op, i, *ports.inputs[i].format).logical);
  }
  const auto read_input = [&](size_t i) {
    return FromFormat(Known(op.In(i)), types[i].dims(), *ports.inputs[i].format);
  };
  auto tiled = std::make_shared<const internal::TiledKernel>(
      internal::TileKernel(kernel, node, types, read_input, host_));

  // The arrays hold their buffers until the call is in the plan.
  Arrays inputs;
  Items outputs(node.outputs.size());
  std::vector<Argument> arguments;
  for (const internal::KernelBuffer& buffer : tiled->buffers) {
    if (buffer.role == internal::KernelBuffer::Role::kInput) {
      arguments.push_back(KernelArgument(inputs.emplace_back(AtStartOfBuffer(op.In(buffer.index))),
                                         /*is_output=*/false));
    } else if (buffer.role == internal::KernelBuffer::Role::kOutput) {
      outputs[buffer.index] = op.builder.Uninitialized(buffer.dtype, buffer.stored_dims());
      arguments.push_back(KernelArgument(outputs[buffer.index].tensor(), /*is_output=*/true));
      if (!IsRowMajor(buffer.format))
        layouts_[node.outputs[buffer.index]] = {buffer.format, buffer.dims};
    }
  }
  op.builder.LaunchKernel(std::move(tiled), std::move(arguments));
  return outputs;
}

}  // namespace assay::ascend
