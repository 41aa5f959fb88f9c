// Public: seeded tensors, nodes and layers for a test.
#ifndef ASSAY_FAKER_TENSOR_FAKER_H_
#define ASSAY_FAKER_TENSOR_FAKER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/random.h"
#include "assay/device/format.h"
#include "assay/dsl/builder.h"
#include "assay/faker/distribution.h"
#include "assay/op/argument_table.h"

namespace assay {

// Without a seed, each call gives another tensor, and each run of the test the same ones.
Tensor FakeTensor(const Type& type, const Distribution& distribution = {},
                  std::optional<uint64_t> seed = {});
std::vector<Tensor> FakeTensors(int count, const Type& type, const Distribution& distribution = {});

struct FakeArgumentOptions {
  Format format = Format::kND;
  Placement placement = Placement::kHost;
  Distribution distribution;
};

// A tensor as an operator's contexts hold it, with its storage in the format and at the placement.
// Device memory comes from the device stub in scope, and these throw if there is none.
Argument FakeArgument(const Type& type, const FakeArgumentOptions& options = {});
std::vector<Argument> FakeArguments(int count, const Type& type,
                                    const FakeArgumentOptions& options = {});
Argument PlaceTensor(const Tensor& logical, Format format, Placement placement);

// A copy of what the storage holds now, in the format's shape. Synchronise any work on it first.
Tensor StoredTensor(const Argument& argument);

// A graph of one node, with the inputs x0, x1, ... and the outputs y0, y1, ... An input of Type()
// is left out, and an output of Type() is inferred.
Graph FakeNode(const std::string& op, const std::vector<Type>& inputs,
               const std::vector<Type>& outputs = {Type()}, const Attrs& attrs = {},
               SourceLine here = SourceLine::current());

// A BatchNormalization of `x`, with faked constants.
Expr FakeBatchNorm(GraphBuilder& g, const Expr& x, SourceLine here = SourceLine::current());

}  // namespace assay

#endif  // ASSAY_FAKER_TENSOR_FAKER_H_
