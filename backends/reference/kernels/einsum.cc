// Einsum, as the plain sum of products that defines it.
#include <algorithm>
#include <cctype>
#include <map>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/base/text.h"

namespace assay::reference {
namespace {

// One for each axis: a letter, or for an axis under the ellipsis its place from the end, from -1.
using Labels = Ints;

constexpr std::string_view kEllipsis = "...";

Labels ParseTerm(std::string_view term, int64_t ellipsis_rank) {
  const size_t ellipsis = term.find(kEllipsis);
  Labels labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      labels = Joined(labels, Iota(ellipsis_rank, -ellipsis_rank));
      i += kEllipsis.size() - 1;
    } else {
      Require(std::isalpha(static_cast<unsigned char>(term[i])), "the term '", term, "' is bad");
      labels.push_back(term[i]);
    }
  }
  return labels;
}

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
  Labels summed;
  std::map<int64_t, int64_t> sizes;

  Dims DimsOf(const Labels& labels) const {
    Dims dims;
    for (const int64_t label : labels) dims.push_back(sizes.at(label));
    return dims;
  }
};

Equation Parse(std::string text, const Arrays& operands) {
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow);
  const std::vector<std::string> terms = Split(left + ",", ',');
  Require(terms.size() == operands.size() + 1, "'", text, "' does not have a term for each input");

  Equation equation;
  int64_t ellipsis_rank = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Array& x = operands[i];
    const int64_t spare = std::max<int64_t>(x.rank() - std::ssize(ParseTerm(terms[i], 0)), 0);
    const Labels& labels = equation.inputs.emplace_back(ParseTerm(terms[i], spare));
    Require(std::ssize(labels) == x.rank(), "the term '", terms[i], "' does not fit ", x);
    ellipsis_rank = std::max(ellipsis_rank, spare);
    for (int axis = 0; axis < x.rank(); ++axis) {
      int64_t& size = equation.sizes.try_emplace(labels[axis], 1).first->second;
      size = BroadcastDims({size}, {x.dim(axis)})[0];
    }
  }

  if (arrow != std::string::npos)
    equation.output = ParseTerm(text.substr(arrow + 2), ellipsis_rank);
  for (const int64_t label : equation.output) {
    Require(equation.sizes.contains(label) && std::ranges::count(equation.output, label) == 1,
            "the output of '", text, "' has a new or repeated label");
  }
  // The implicit output is the ellipsis, and then the letters that occur once, in order.
  for (const auto& [label, size] : equation.sizes) {
    if (arrow == std::string::npos && (label < 0 || std::ranges::count(left, label) == 1)) {
      equation.output.push_back(label);
    } else if (std::ranges::count(equation.output, label) == 0) {
      equation.summed.push_back(label);
    }
  }
  return equation;
}

// How far into an operand each combination of values of these labels leads.
Ints OffsetsFor(const Equation& equation, const Labels& labels, const Labels& own, const Array& x) {
  const Ints own_strides = StridesOf(x.dims());
  Ints strides(labels.size());
  for (size_t i = 0; i < labels.size(); ++i) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (own[axis] == labels[i] && x.dim(axis) > 1) strides[i] += own_strides[axis];
    }
  }
  return StridedOffsets(equation.DimsOf(labels), strides);
}

Results Einsum(const Call& call) {
  const Arrays operands = call.AllArrays();
  const Equation equation = Parse(call.node().Get<std::string>("equation"), operands);
  std::vector<Ints> outer;
  std::vector<Ints> inner;
  for (size_t k = 0; k < operands.size(); ++k) {
    RequireSameType(call[0], operands[k]);
    outer.push_back(OffsetsFor(equation, equation.output, equation.inputs[k], operands[k]));
    inner.push_back(OffsetsFor(equation, equation.summed, equation.inputs[k], operands[k]));
  }
  Array y(call[0].dtype(), equation.DimsOf(equation.output));
  WithNumberType(y.dtype(), [&]<typename Number>(Number) {
    using T = Wrapping<Number>;
    std::vector<std::span<const T>> x;
    for (const Array& operand : operands) x.push_back(operand.as<T>());
    for (int64_t i = 0; i < y.size(); ++i) {
      T sum = 0;
      for (size_t j = 0; j < inner[0].size(); ++j) {
        T product = 1;
        for (size_t k = 0; k < x.size(); ++k) product *= x[k][outer[k][i] + inner[k][j]];
        sum += product;
      }
      y.mutable_as<T>()[i] = sum;
    }
  });
  return y;
}

constexpr Kernel kEinsumKernels[] = {{"Einsum", Einsum}};

}  // namespace

std::span<const Kernel> EinsumKernels() { return kEinsumKernels; }

}  // namespace assay::reference
