// Sums of products: matrix products and convolutions. And the determinant.
#include <algorithm>
#include <cmath>
#include <map>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"
#include "assay/backends/llvm_cpu/lower/window.h"
#include "assay/base/text.h"

namespace assay::llvm_cpu {
namespace {

Outputs MatrixProduct(Op& op) {
  return MatMul(op, op.In(0).dtype(), op.In(0), op.In(1),
                [](const Expr& sum, const Index&) { return sum; });
}

Outputs Gemm(Op& op) {
  const Array& a = op.In(0);
  const Array& b = op.In(1);
  const int a_inner = op.Flag("transA") ? 0 : 1;
  const int b_inner = op.Flag("transB") ? 1 : 0;
  Expect(a.rank() == 2 && b.rank() == 2 && a.dim(a_inner) == b.dim(b_inner),
         "cannot multiply shapes ", a.dims(), " and ", b.dims());
  const Dims dims = {a.dim(1 - a_inner), b.dim(1 - b_inner)};
  if (op.Has(2)) ExpectBroadcastsTo(op.In(2), dims);
  const double alpha = op.Float("alpha", 1);
  const double beta = op.Float("beta", 1);
  // Integers stay exact unless a factor makes that impossible.
  const auto is_whole = [](double x) { return x == std::trunc(x) && std::fabs(x) < 0x1p63; };
  const bool in_doubles = !IsFloat(a.dtype()) && !(is_whole(alpha) && is_whole(beta));
  const auto scaled = [&](Expr x, double factor) {
    if (in_doubles) x = ToDouble(x);
    if (factor == 1) return x;
    return IsFloat(x.type()) ? x * factor : x * Cast(x.type(), static_cast<int64_t>(factor));
  };
  return op.Map(a.dtype(), dims, [&](const Index& i) {
    const Expr sum = SumOfProducts(
        a.compute_type(), {a.dim(a_inner)},
        [&](const Index& k) { return a(With(Index(2, i[0]), a_inner, k[0])); },
        [&](const Index& k) { return b(With(Index(2, i[1]), b_inner, k[0])); });
    if (!op.Has(2) || beta == 0) return scaled(sum, alpha);
    return scaled(sum, alpha) + scaled(op.In(2).Broadcast(i), beta);
  });
}

// One label for each axis. The axes of an ellipsis get negative ones, counted from its end.
Dims Labels(const std::string& term, int64_t ellipsis_rank) {
  Dims labels;
  for (size_t at = 0; at < term.size(); ++at) {
    if (term.compare(at, 3, "...") == 0) {
      for (int64_t k = -ellipsis_rank; k < 0; ++k) labels.push_back(k);
      at += 2;
    } else {
      const int letter = term[at] | ' ';
      Expect(letter >= 'a' && letter <= 'z', "'", term, "' is not a term of an equation");
      labels.push_back(term[at]);
    }
  }
  return labels;
}

Outputs Einsum(Op& op) {
  std::string equation = op.node().Get<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::vector<std::string> terms = Split(equation.substr(0, arrow), ',');
  if (terms.empty()) terms.emplace_back();
  const std::vector<Array> operands = op.Inputs();
  Expect(terms.size() == operands.size(), "'", equation, "' does not have a term for each input");

  std::vector<Dims> labels;
  std::map<int64_t, int64_t> sizes;
  std::map<int64_t, int> uses;
  for (size_t k = 0; k < terms.size(); ++k) {
    const Array& operand = operands[k];
    labels.push_back(Labels(terms[k], operand.rank() - std::ssize(Labels(terms[k], 0))));
    Expect(std::ssize(labels[k]) == operand.rank(), "'", terms[k], "' does not fit ",
           operand.dims());
    for (int axis = 0; axis < operand.rank(); ++axis) {
      int64_t& size = sizes.emplace(labels[k][axis], 1).first->second;
      size = BroadcastDims({size}, {operand.dim(axis)})[0];
      ++uses[labels[k][axis]];
    }
  }
  Dims kept;
  for (const auto& [label, count] : uses) {
    if (label < 0 || (count == 1 && arrow == std::string::npos)) kept.push_back(label);
  }
  if (arrow != std::string::npos) kept = Labels(equation.substr(arrow + 2), std::ssize(kept));

  Dims dims;
  for (const int64_t label : kept) {
    Expect(sizes.contains(label), "'", equation, "' has an unknown or repeated output label");
    dims.push_back(sizes.extract(label).mapped());
  }
  Dims order = kept;
  Dims extents;
  for (const auto& [label, size] : sizes) {
    order.push_back(label);
    extents.push_back(size);
  }
  return op.Map(operands[0].dtype(), dims, [&](const Index& i) {
    // Of the operands from `begin` up to `end`.
    const auto product = [&](size_t begin, size_t end) -> ElementFn {
      return [&, begin, end](const Index& summed) {
        const Index all = JoinIndex(i, summed);
        Expr so_far;
        for (size_t k = begin; k < end; ++k) {
          Index at;
          for (const int64_t label : labels[k])
            at.push_back(all[std::ranges::find(order, label) - order.begin()]);
          so_far = k == begin ? operands[k](at) : so_far * operands[k](at);
        }
        return so_far;
      };
    };
    const DType type = operands[0].compute_type();
    const size_t last = operands.size() - 1;
    return last == 0 ? Sum(type, extents, product(0, 1))
                     : SumOfProducts(type, extents, product(0, last), product(last, last + 1));
  });
}

Outputs Conv(Op& op) {
  if (op.Has(2)) ExpectDims(op.In(2), {op.In(1).dim(0)});
  return Convolve(op, op.In(0).dtype(), op.In(0), op.In(1), [&](const Expr& sum, const Index& i) {
    return op.Has(2) ? sum + op.In(2)({i[1]}) : sum;
  });
}

Outputs ConvTranspose(Op& op) {
  const Array& x = op.In(0);
  const Array& weights = op.In(1);
  const int64_t groups = op.Int("group", 1);
  Expect(groups > 0 && x.dim(1) % groups == 0 && weights.dim(0) == x.dim(1), "weights ",
         weights.dims(), " do not fit input ", x.dims(), " in ", groups, " groups");
  const int64_t channels = x.dim(1) / groups;
  const int64_t filters = NumElements({groups, weights.dim(1)});
  if (op.Has(2)) ExpectDims(op.In(2), {filters});
  const Window window = Window::Transposed(op, Part(x.dims(), 2), Part(weights.dims(), 2));
  const auto element = [&](const Index& i) {
    const Expr sum = Sum(x.compute_type(), Join(window.kernel, {channels}), [&](const Index& k) {
      const Index tap = Part(k, 0, k.size() - 1);
      const Expr channel = i[1] * channels + k.back();
      const Window::Covering from = window.Inverse(Part(i, 3), tap);
      const Expr product =
          x(JoinIndex({i[0], channel}, from.window)) * weights(JoinIndex({channel, i[2]}, tap));
      return Select(from.exists, product, 0);
    });
    return op.Has(2) ? sum + op.In(2)({i[1] * weights.dim(1) + i[2]}) : sum;
  };
  return op.Map(x.dtype(), Join({x.dim(0), groups, weights.dim(1)}, window.input), element)
      .Reshaped(Join({x.dim(0), filters}, window.input));
}

// Gaussian elimination with partial pivoting.
Outputs Det(Op& op) {
  const Array& x = op.In(0);
  const int64_t n = x.dim(-1);
  Expect(x.dim(-2) == n, "shape ", x.dims(), " is not of square matrices");
  const Array result = op.Allocate(x.dtype(), Part(x.dims(), 0, x.rank() - 2));
  op.ForAll(result.dims(), [&](const Index& batch) {
    const Array m = op.Allocate(DType::kFloat64, {n, n},
                                [&](const Index& i) { return x(JoinIndex(batch, i)); });
    const Array product = op.Allocate(DType::kFloat64, {}, [](const Index&) { return 1; });
    op.For(n, [&](const Expr& k) {
      const Expr best = op.Let(Fold(n - k, k, [&](const Expr& step, const Expr& held) {
        return Select(Abs(m({k + step, k})) > Abs(m({held, k})), k + step, held);
      }));
      op.For(n, [&](const Expr& column) {
        const Expr displaced = op.Let(m({k, column}));
        op.Store(m, {k, column}, m({best, column}));
        op.Store(m, {best, column}, displaced);
      });
      const Expr pivot = op.Let(m({k, k}));
      op.Store(product, {}, product({}) * Select(best == k, pivot, -pivot));
      op.For(n - k - 1, [&](const Expr& step) {
        const Expr row = k + 1 + step;
        const Expr factor = op.Let(Select(pivot == 0, 0, m({row, k}) / pivot));
        op.For(n, [&](const Expr& column) {
          op.Store(m, {row, column}, m({row, column}) - factor * m({k, column}));
        });
      });
    });
    op.Store(result, batch, product({}));
  });
  return result;
}

}  // namespace

void AddContractions(LoweringTable& table) {
  table.Add("Conv", Conv);
  table.Add("ConvTranspose", ConvTranspose);
  table.Add("Det", Det);
  table.Add("Einsum", Einsum);
  table.Add("Gemm", Gemm);
  table.Add("MatMul", MatrixProduct);
}

}  // namespace assay::llvm_cpu
