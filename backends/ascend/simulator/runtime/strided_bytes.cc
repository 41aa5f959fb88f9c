#include "assay/backends/ascend/simulator/runtime/strided_bytes.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace assay::ascend::sim {
namespace {

// One of the multiples of `stride` from 0 to `most` times. A list of terms stands for their sums.
struct Term {
  uint64_t stride;
  uint64_t most;
  // The greatest sum of this term and those before it.
  uint64_t reach = 0;
  // The common divisor of those terms' strides, but for the first, whose stride is 1.
  uint64_t divisor = 0;
};

// By rising stride. A term that only extends a finer one without a gap is merged into it.
std::vector<Term> TermsOf(const StridedBytes& a, const StridedBytes& b) {
  std::vector<StridedBytes::Axis> axes = a.axes;
  axes.insert(axes.end(), b.axes.begin(), b.axes.end());
  std::ranges::sort(axes, {}, &StridedBytes::Axis::stride);
  std::vector<Term> terms = {{1, a.run + b.run - 2}};
  for (const auto& [count, stride] : axes) {
    if (count == 1) continue;
    const auto finer = std::ranges::find_if(terms, [&](const Term& term) {
      return stride % term.stride == 0 && stride / term.stride <= term.most + 1;
    });
    if (finer == terms.end()) {
      terms.push_back({stride, count - 1});
    } else {
      finer->most += (count - 1) * (stride / finer->stride);
    }
  }
  terms[0].reach = terms[0].most;
  for (size_t i = 1; i < terms.size(); ++i) {
    terms[i].reach = terms[i - 1].reach + terms[i].stride * terms[i].most;
    terms[i].divisor = std::gcd(terms[i - 1].divisor, terms[i].stride);
  }
  return terms;
}

bool HasSum(std::span<const Term> terms, uint64_t sum) {
  const Term& last = terms.back();
  if (sum > last.reach) return false;
  if (terms.size() == 1) return true;
  if (sum % last.divisor > terms[0].most) return false;
  const std::span<const Term> rest = terms.first(terms.size() - 1);
  const uint64_t beyond_rest = sum - std::min(sum, rest.back().reach);
  const uint64_t most = std::min(last.most, sum / last.stride);
  for (uint64_t times = (beyond_rest + last.stride - 1) / last.stride; times <= most; ++times) {
    if (HasSum(rest, sum - times * last.stride)) return true;
  }
  return false;
}

}  // namespace

uint64_t StridedBytes::End() const {
  if (run == 0) return start;
  uint64_t end = start + run;
  for (const auto& [count, stride] : axes) {
    if (count == 0) return start;
    end += (count - 1) * stride;
  }
  return end;
}

// A shared byte lies some steps after the first byte of `a`, and some steps before the last byte of
// `b`. So the question is whether steps of both can add up to the distance between those two.
bool Overlap(const StridedBytes& a, const StridedBytes& b) {
  const uint64_t b_end = b.End();
  if (std::max(a.start, b.start) >= std::min(a.End(), b_end)) return false;
  return HasSum(TermsOf(a, b), b_end - 1 - a.start);
}

}  // namespace assay::ascend::sim
