#include <algorithm>
#include <cmath>
#include <span>

#include "assay/backends/ascend/simulator/operators/op.h"
#include "assay/backends/ascend/simulator/operators/window.h"

namespace assay::ascend::sim::operators {
namespace {

struct Moments {
  double mean = 0;
  double variance = 0;
};

Moments Measure(std::span<const Number> elements) {
  const auto count = static_cast<double>(elements.size());
  double sum = 0;
  for (const Number x : elements) sum += x.real;
  const double mean = sum / count;
  double squares = 0;
  for (const Number x : elements) squares += (x.real - mean) * (x.real - mean);
  return {mean, squares / count};
}

// A null tensor stands for `otherwise` everywhere.
Array Parameter(const Op& op, std::string_view name, const Dims& dims, double otherwise) {
  if (!op.Has(name)) {
    return {DType::kFloat32, dims,
            std::vector<Number>(op.planning() ? 0 : NumElements(dims), {otherwise})};
  }
  Array parameter = op.Input(name, kFloats);
  Require(parameter.dims == dims, name, " has the shape ", parameter.dims, ", not ", dims);
  return parameter;
}

// Brings each of `means.size()` equal runs to mean 0 and variance 1.
void Standardize(const Array& input, double epsilon, Array& out, Array& means, Array& rstds) {
  for (size_t run = 0; run < means.data.size(); ++run) {
    const size_t length = input.data.size() / means.data.size();
    const Moments moments = Measure(std::span(input.data).subspan(run * length, length));
    const double rstd = 1 / std::sqrt(moments.variance + epsilon);
    means.data[run].real = moments.mean;
    rstds.data[run].real = rstd;
    for (size_t i = run * length; i < (run + 1) * length; ++i) {
      out.data[i].real = (input.data[i].real - moments.mean) * rstd;
    }
  }
}

// Each weight and bias serves `inner` elements in a row, in a cycle.
void ScaleAndShift(const Array& weight, const Array& bias, size_t inner, Array& out) {
  for (size_t start = 0; start < out.data.size(); start += inner) {
    const size_t at = start / inner % weight.data.size();
    for (Number& x : std::span(out.data).subspan(start, inner)) {
      x.real = x.real * weight.data[at].real + bias.data[at].real;
    }
  }
}

// Updates the running statistics, and puts the batch's own in their place.
void Train(Op& op, const Array& input, Array& mean, Array& variance) {
  const int64_t channels = input.dims[1];
  const int64_t inner = input.Count(2, input.rank());
  Array& running_mean = op.OptionalOutput("runningMean", mean.dtype, {channels});
  Array& running_variance = op.OptionalOutput("runningVar", variance.dtype, {channels});
  Array& saved_mean = op.Output("saveMean", DType::kFloat32, {channels}, Op::kConverted);
  // Whatever its name says, this one gets the variance on Atlas A2.
  Array& saved_variance = op.Output("saveInvstd", DType::kFloat32, {channels}, Op::kConverted);
  if (op.planning()) return;
  const double momentum = op.Float("momentum");
  const auto count = static_cast<double>(input.dims[0] * inner);
  for (int64_t c = 0; c < channels; ++c) {
    const Moments batch =
        Measure(input.Pick(Offsets({input.dims[0], inner}, {channels * inner, 1}, c * inner)));
    running_mean.data[c].real = (1 - momentum) * mean.data[c].real + momentum * batch.mean;
    running_variance.data[c].real =
        (1 - momentum) * variance.data[c].real + momentum * batch.variance * count / (count - 1);
    mean.data[c].real = saved_mean.data[c].real = batch.mean;
    variance.data[c].real = saved_variance.data[c].real = batch.variance;
  }
}

}  // namespace

void BatchNorm(Op& op) {
  const Array input = op.Input("input", kFloats, 2);
  op.RequireFormat("input", ChannelsFirst(input.rank()));
  op.RequireFormat("output", ChannelsFirst(input.rank()));
  const Dims channels = {input.dims[1]};
  const Array weight = Parameter(op, "weight", channels, 1);
  const Array bias = Parameter(op, "bias", channels, 0);
  Array mean = Parameter(op, "runningMean", channels, 0);
  Array variance = Parameter(op, "runningVar", channels, 1);
  if (op.Flag("training")) Train(op, input, mean, variance);
  Array& out = op.Output("output", input.dtype, input.dims);
  const double epsilon = op.Float("eps");
  const size_t inner = input.Count(2, input.rank());
  for (size_t start = 0; start < out.data.size(); start += inner) {
    const size_t c = start / inner % channels[0];
    const double rstd = 1 / std::sqrt(variance.data[c].real + epsilon);
    for (size_t i = start; i < start + inner; ++i) {
      out.data[i].real = (input.data[i].real - mean.data[c].real) * rstd;
    }
  }
  ScaleAndShift(weight, bias, inner, out);
}

void LayerNorm(Op& op) {
  const Array input = op.Input("input", kFloats, 1);
  const Dims& shape = op.Ints("normalizedShape");
  Require(!shape.empty() && shape.size() <= input.dims.size() &&
              std::equal(shape.rbegin(), shape.rend(), input.dims.rbegin()),
          "normalizedShape ", shape, " is not the end of ", input.dims);
  const Array weight = Parameter(op, "weightOptional", shape, 1);
  const Array bias = Parameter(op, "biasOptional", shape, 0);
  Dims runs = input.dims;
  std::fill(runs.end() - std::ssize(shape), runs.end(), 1);
  Array& out = op.Output("out", input.dtype, input.dims);
  Array& means = op.OptionalOutput("meanOutOptional", input.dtype, runs);
  Array& rstds = op.OptionalOutput("rstdOutOptional", input.dtype, runs);
  Standardize(input, op.Float("eps"), out, means, rstds);
  ScaleAndShift(weight, bias, 1, out);
}

void GroupNorm(Op& op) {
  const Array self = op.Input("self", kFloats, 2);
  const Dims sizes = {self.dims[0], self.dims[1], self.Count(2, self.rank())};
  const Dims stated = {op.Int("N"), op.Int("C"), op.Int("HxW")};
  Require(stated == sizes, "N, C and HxW are ", stated, ", and self has ", sizes);
  const int64_t groups = op.Int("group", 1, kMaxElements);
  Require(sizes[1] % groups == 0, groups, " groups do not divide ", sizes[1], " channels");
  const Array gamma = Parameter(op, "gamma", {sizes[1]}, 1);
  const Array beta = Parameter(op, "beta", {sizes[1]}, 0);
  Array& out = op.Output("out", self.dtype, self.dims);
  Array& means = op.Output("meanOut", self.dtype, {sizes[0], groups});
  Array& rstds = op.Output("rstdOut", self.dtype, {sizes[0], groups});
  Standardize(self, op.Float("eps"), out, means, rstds);
  ScaleAndShift(gamma, beta, sizes[2], out);
}

}  // namespace assay::ascend::sim::operators
