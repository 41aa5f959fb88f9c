#include "assay/faker/tensor_faker.h"

#include "assay/device/runtime.h"
#include "assay/dsl/checked_node.h"
#include "assay/faker/draw.h"
#include "assay/gtest/environment.h"
#include "assay/host/binding.h"

namespace assay {

Tensor FakeTensor(const Type& type, const Distribution& distribution,
                  std::optional<uint64_t> seed) {
  Rng rng(seed ? *seed : NextSeed());
  return Draw(type.dtype, type.dims(), distribution, rng);
}

std::vector<Tensor> FakeTensors(int count, const Type& type, const Distribution& distribution) {
  std::vector<Tensor> tensors;
  for (int i = 0; i < count; ++i) tensors.push_back(FakeTensor(type, distribution));
  return tensors;
}

Argument FakeArgument(const Type& type, const FakeArgumentOptions& options) {
  return PlaceTensor(FakeTensor(type, options.distribution), options.format, options.placement);
}

std::vector<Argument> FakeArguments(int count, const Type& type,
                                    const FakeArgumentOptions& options) {
  std::vector<Argument> arguments;
  for (int i = 0; i < count; ++i) arguments.push_back(FakeArgument(type, options));
  return arguments;
}

Argument PlaceTensor(const Tensor& logical, Format format, Placement placement) {
  const auto stored = std::make_shared<Tensor>(ToFormat(logical, format));
  Argument argument(logical);
  argument.format = format;
  argument.placement = placement;
  argument.storage = {stored, stored->mutable_data()};
  if (placement == Placement::kHost) return argument;

  if (logical.dtype() == DType::kString || Bits(logical.dtype()) < 8)
    throw InvalidInput(logical.dtype(), " cannot be placed on a device");
  DeviceRuntime& device = DeviceRuntime::Of(CurrentHost());
  argument.value = Value();
  argument.storage = device.AllocateOnDevice(stored->byte_size());
  if (!argument.storage)
    throw Unavailable("the device has no room for ", argument.type, " in ", format);
  device.CopyToDevice(argument.storage.get(), stored->data(), stored->byte_size());
  return argument;
}

Tensor StoredTensor(const Argument& argument) {
  const DType dtype = argument.type.dtype;
  if (!argument.storage && argument.value.is_none())
    throw InvalidInput("the argument ", argument.type, " has no elements");
  if (!argument.storage) return ToFormat(argument.value.tensor(), argument.format);
  const Dims dims = StoredDims(dtype, argument.type.dims(), argument.format);
  if (argument.placement == Placement::kHost) return Tensor(dtype, dims, argument.storage).Clone();
  Tensor stored(dtype, dims);
  DeviceRuntime::Of(CurrentHost())
      .CopyToHost(stored.mutable_data(), argument.storage.get(), stored.byte_size());
  return stored;
}

Graph FakeNode(const std::string& op, const std::vector<Type>& inputs,
               const std::vector<Type>& outputs, const Attrs& attrs, SourceLine here) {
  Graph graph = GraphBuilder().graph();
  Node node = NodeFor(op, graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = node.inputs.emplace_back(inputs[i].known() ? StrCat("x", i) : "");
    if (!name.empty()) graph.types[graph.inputs.emplace_back(name)] = inputs[i];
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph.outputs.emplace_back(StrCat("y", i));
    if (outputs[i].known()) graph.types[name] = outputs[i];
  }
  node.outputs = graph.outputs;
  try {
    node.attributes = ToAttributes(attrs);
    AppendChecked(node, graph);
  } catch (const Error& error) {
    throw error.In(LineOf(here));
  }
  return graph;
}

Expr FakeBatchNorm(GraphBuilder& g, const Expr& x, SourceLine here) {
  const Type type = x.type();
  if (!type.shape || type.shape->size() < 2 || !(*type.shape)[1].known()) {
    throw InvalidInput(LineOf(here), ": ", type, " has no known number of channels");
  }
  const auto per_channel = [&](const char* name, double low, double high) {
    return g.Weight(FakeTensor({type.dtype, Shape{(*type.shape)[1]}}, Uniform(low, high)), name);
  };
  return g.Op("BatchNormalization",
              {x, per_channel("scale", 0.5, 1.5), per_channel("bias", -1, 1),
               per_channel("mean", -1, 1), per_channel("variance", 0.5, 1.5)},
              {}, here);
}

}  // namespace assay
