// The activation functions, which the recurrent operators share with those of the same names.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_ACTIVATIONS_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_ACTIVATIONS_H_

#include <algorithm>
#include <cmath>

namespace assay::reference::activation {

// Each takes both parameters, whether or not it has a use for them, and keeps a NaN.
using Function = double (*)(double x, double alpha, double beta);

inline double Affine(double x, double alpha, double beta) { return alpha * x + beta; }
inline double Elu(double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x) : x; }
inline double HardSigmoid(double x, double alpha, double beta) {
  return std::clamp(alpha * x + beta, 0.0, 1.0);
}
inline double LeakyRelu(double x, double alpha, double) { return x < 0 ? alpha * x : x; }
inline double Relu(double x, double, double) { return x < 0 ? 0 : x; }
inline double ScaledTanh(double x, double alpha, double beta) {
  return alpha * std::tanh(beta * x);
}
inline double Sigmoid(double x, double, double) {
  return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
}
// log(exp(x) + 1), without its overflow.
inline double Softplus(double x, double, double) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x)));
}
inline double Softsign(double x, double, double) { return x / (1 + std::fabs(x)); }
inline double Tanh(double x, double, double) { return std::tanh(x); }
// The exception: it is x where x > alpha and zero anywhere else.
inline double ThresholdedRelu(double x, double alpha, double) { return x > alpha ? x : 0; }

}  // namespace assay::reference::activation

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_ACTIVATIONS_H_
