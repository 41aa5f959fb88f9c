// Linear models and support vector machines.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "assay/backends/reference/ml/kernels.h"
#include "assay/backends/reference/ml/scores.h"

namespace assay::reference {
namespace {

using Numbers = std::span<const double>;

double Dot(const Call& call, Numbers x, Numbers weights, double bias) {
  NoisySum sum;
  sum.Add(bias);
  for (size_t i = 0; i < x.size(); ++i) sum.Add(x[i] * weights[i]);
  return sum.Total(call);
}

// Returns the list as a matrix of that many rows and columns.
Array MatrixAttribute(const Call& call, const char* name, int64_t rows, int64_t columns) {
  const Array list = ListAttribute(call, name);
  Require(rows >= 0 && list.size() == NumElements({rows, columns}), name, " has ", list.size(),
          " numbers instead of ", rows, " times ", columns);
  return list.Reshaped({rows, columns});
}

// Without intercepts, they are 0.
std::vector<Scores> LinearScores(const Call& call, int64_t count, std::vector<double> intercepts) {
  const Array x = FeatureRows(call[0]);
  const Array weights = MatrixAttribute(call, "coefficients", count, x.dim(1));
  Require(intercepts.empty() || std::ssize(intercepts) == count, "it needs ", count, " intercepts");
  intercepts.resize(count);
  std::vector<Scores> rows(x.dim(0));
  for (int64_t i = 0; i < x.dim(0); ++i) {
    for (int64_t j = 0; j < count; ++j)
      rows[i].push_back(Dot(call, RowOf(x, i), RowOf(weights, j), intercepts[j]));
  }
  return rows;
}

Results ByLargestScore(const Call& call, const Array& labels, std::vector<Scores> rows) {
  Ints winners;
  for (Scores& scores : rows) {
    winners.push_back(IndexOfLargest(scores));
    Transform(TransformOf(call), scores);
  }
  return {TakeAlong(labels, 0, winners), ArrayOfScores(DType::kFloat32, rows, labels.size())};
}

Array LabelsOf(const Call& call) {
  const Array labels = ListAttribute(call, "classlabels");
  Require(labels.size() > 0, "it has no labels");
  if (labels.size() == 1)
    throw Unsupported("a classifier with one label, which ONNX does not specify");
  return labels;
}

// With two labels, one score may stand for the second, and its negative for the first.
Results LinearClassifier(const Call& call) {
  const Array labels = LabelsOf(call);
  const bool has_one_score =
      labels.size() == 2 && std::ssize(call.FloatList("coefficients")) == call[0].dim(-1);
  std::vector<Scores> rows =
      LinearScores(call, has_one_score ? 1 : labels.size(), call.FloatList("intercepts"));
  for (Scores& scores : rows) {
    if (has_one_score) scores = {-scores[0], scores[0]};
  }
  return ByLargestScore(call, labels, std::move(rows));
}

Results LinearRegressor(const Call& call) {
  std::vector<Scores> rows = LinearScores(call, call.Int("targets"), call.FloatList("intercepts"));
  for (Scores& scores : rows) Transform(TransformOf(call), scores);
  return ArrayOfScores(DType::kFloat32, rows, call.Int("targets"));
}

// Returns the kernel function of x and each support vector.
Scores Similarities(const Call& call, Numbers x, const Array& vectors) {
  const std::string_view kind = call.Choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  std::vector<double> parameters = call.FloatList("kernel_params");
  parameters.resize(3);
  const double gamma = parameters[0];
  Scores results;
  for (int64_t j = 0; j < vectors.dim(0); ++j) {
    const Numbers vector = RowOf(vectors, j);
    NoisySum sum;
    if (kind == "POLY" || kind == "SIGMOID") sum.Add(parameters[1]);
    for (size_t i = 0; i < x.size(); ++i) {
      sum.Add(kind == "RBF" ? -gamma * (x[i] - vector[i]) * (x[i] - vector[i])
                            : (kind == "LINEAR" ? 1 : gamma) * x[i] * vector[i]);
    }
    const double total = sum.Total(call);
    const double result = kind == "RBF"       ? std::exp(total)
                          : kind == "POLY"    ? std::pow(total, parameters[2])
                          : kind == "SIGMOID" ? std::tanh(total)
                                              : total;
    // A library function may be off by a few units in the last place.
    results.push_back(result * (1 + call.Draw() * 0x1p-22));
  }
  return results;
}

Results SvmRegressor(const Call& call) {
  const Array x = FeatureRows(call[0]);
  const int64_t count = call.Int("n_supports");
  const double rho = MatrixAttribute(call, "rho", 1, 1).reals()[0];
  std::vector<Scores> rows;
  if (count == 0) {
    rows = LinearScores(call, 1, {rho});
  } else {
    const Array vectors = MatrixAttribute(call, "support_vectors", count, x.dim(1));
    const Array weights = MatrixAttribute(call, "coefficients", 1, count);
    for (int64_t i = 0; i < x.dim(0); ++i)
      rows.push_back({Dot(call, Similarities(call, RowOf(x, i), vectors), weights.reals(), rho)});
  }
  for (Scores& scores : rows) {
    if (call.Flag("one_class")) scores[0] = scores[0] > 0 ? 1 : -1;
    Transform(TransformOf(call), scores);
  }
  return ArrayOfScores(DType::kFloat32, rows, 1);
}

// Joins the chances that one class beats another into a chance for each class. This is the second
// method of Wu, Lin and Weng (2004). It stops as early as LIBSVM does, which shows in the result.
Scores CouplePairs(const std::vector<Scores>& beats) {
  const size_t classes = beats.size();
  const auto q = [&](size_t t, size_t j) {
    if (t != j) return -beats[j][t] * beats[t][j];
    double squares = 0;
    for (size_t other = 0; other < classes; ++other) squares += beats[other][t] * beats[other][t];
    return squares;
  };
  Scores p(classes, 1.0 / static_cast<double>(classes));
  const auto q_times_p = [&] {
    Scores product(classes);
    for (size_t t = 0; t < classes; ++t) {
      for (size_t j = 0; j < classes; ++j) product[t] += q(t, j) * p[j];
    }
    return product;
  };
  const auto excess = [&](const Scores& product, size_t t) {
    return product[t] - std::inner_product(p.begin(), p.end(), product.begin(), 0.0);
  };
  for (size_t round = 0; round < std::max<size_t>(100, classes); ++round) {
    const Scores product = q_times_p();
    double largest = 0;
    for (size_t t = 0; t < classes; ++t) largest = std::max(largest, std::fabs(excess(product, t)));
    if (largest < 0.005 / static_cast<double>(classes)) break;
    for (size_t t = 0; t < classes; ++t) {
      const double step = -excess(q_times_p(), t) / q(t, t);
      p[t] += step;
      for (double& chance : p) chance /= 1 + step;
    }
  }
  return p;
}

// Each pair of classes has a decision, and gives its winner a vote.
Results SvmClassifier(const Call& call) {
  const Array labels = LabelsOf(call);
  const int64_t classes = labels.size();
  const Ints counts = call.IntList("vectors_per_class");
  if (counts.empty()) {
    const double rho = MatrixAttribute(call, "rho", 1, 1).reals()[0];
    return ByLargestScore(call, labels, LinearScores(call, classes, Scores(classes, rho)));
  }
  Require(std::ssize(counts) == classes, "vectors_per_class needs ", classes, " numbers");
  Ints starts = {0};
  for (const int64_t count : counts) {
    Require(count >= 0 && count <= INT32_MAX, "vectors_per_class has ", count);
    starts.push_back(starts.back() + count);
  }
  const Array x = FeatureRows(call[0]);
  const int64_t pairs = classes * (classes - 1) / 2;
  const Array vectors = MatrixAttribute(call, "support_vectors", starts.back(), x.dim(1));
  const Array weights = MatrixAttribute(call, "coefficients", classes - 1, starts.back());
  const Array rho = MatrixAttribute(call, "rho", 1, pairs);
  const int64_t sigmoids = call.FloatList("prob_a").empty() ? 0 : pairs;
  const Array slopes = MatrixAttribute(call, "prob_a", 1, sigmoids);
  const Array shifts = MatrixAttribute(call, "prob_b", 1, sigmoids);
  Ints winners;
  std::vector<Scores> rows;
  for (int64_t row = 0; row < x.dim(0); ++row) {
    const Scores similarities = Similarities(call, RowOf(x, row), vectors);
    Scores votes(classes);
    Scores decisions;
    std::vector<Scores> beats(classes, Scores(classes));
    for (int64_t i = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j) {
        const size_t pair = decisions.size();
        NoisySum sum;
        sum.Add(rho.reals()[pair]);
        for (int64_t v = starts[i]; v < starts[i + 1]; ++v)
          sum.Add(RowOf(weights, j - 1)[v] * similarities[v]);
        for (int64_t v = starts[j]; v < starts[j + 1]; ++v)
          sum.Add(RowOf(weights, i)[v] * similarities[v]);
        const double decision = decisions.emplace_back(sum.Total(call));
        ++votes[decision > 0 ? i : j];
        if (sigmoids == 0) continue;
        constexpr double kLeastChance = 1e-7;
        const double chance =
            1 / (1 + std::exp(slopes.reals()[pair] * decision + shifts.reals()[pair]));
        beats[i][j] = std::clamp(chance, kLeastChance, 1 - kLeastChance);
        beats[j][i] = 1 - beats[i][j];
      }
    }
    winners.push_back(IndexOfLargest(votes));
    if (classes == 2) decisions = {-decisions[0], decisions[0]};
    Transform(TransformOf(call), rows.emplace_back(sigmoids > 0 ? CouplePairs(beats) : decisions));
  }
  const int64_t columns = sigmoids > 0 || classes == 2 ? classes : pairs;
  return {TakeAlong(labels, 0, winners), ArrayOfScores(DType::kFloat32, rows, columns)};
}

constexpr Kernel kLinearModelKernels[] = {
    {"ai.onnx.ml::LinearClassifier", LinearClassifier},
    {"ai.onnx.ml::LinearRegressor", LinearRegressor},
    {"ai.onnx.ml::SVMClassifier", SvmClassifier},
    {"ai.onnx.ml::SVMRegressor", SvmRegressor},
};

}  // namespace

std::span<const Kernel> LinearModelKernels() { return kLinearModelKernels; }

}  // namespace assay::reference
