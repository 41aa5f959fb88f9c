#include "assay/backends/ascend/simulator/operators/window.h"

#include "assay/backends/ascend/simulator/operators/op.h"

namespace assay::ascend::sim {

int64_t WindowAxis::Places(int64_t size, bool ceil_mode) const {
  const int64_t room = size + pad_begin + pad_end - Span() + (ceil_mode ? stride - 1 : 0);
  Require(room >= 0, "a window of ", Span(), " does not fit in an axis of ", size);
  const int64_t last = room / stride;
  // Rounding up never adds a window that starts in the end padding.
  return ceil_mode && last * stride >= size + pad_begin ? last : last + 1;
}

std::vector<Dims> Taps(const std::vector<WindowAxis>& window, const Dims& image,
                       const Dims& places) {
  Dims kernel;
  for (const WindowAxis& axis : window) kernel.push_back(axis.kernel);
  const Dims kernel_strides = DenseStrides(kernel);
  const Dims image_strides = DenseStrides(image);
  std::vector<Dims> taps(NumElements(kernel));
  for (int64_t tap = 0; tap < std::ssize(taps); ++tap) {
    std::vector<Dims> terms(window.size());
    for (size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      const int64_t first = tap / kernel_strides[i] % axis.kernel * axis.dilation - axis.pad_begin;
      for (int64_t place = 0; place < places[i]; ++place) {
        const int64_t at = first + place * axis.stride;
        terms[i].push_back(at >= 0 && at < image[i] ? at * image_strides[i] : -kMaxElements);
      }
    }
    taps[tap] = Sums(terms);
  }
  return taps;
}

aclFormat ChannelsFirst(int rank) {
  constexpr aclFormat kFormats[] = {ACL_FORMAT_NC, ACL_FORMAT_NCL, ACL_FORMAT_NCHW,
                                    ACL_FORMAT_NCDHW};
  return rank >= 2 && rank <= 5 ? kFormats[rank - 2] : ACL_FORMAT_ND;
}

}  // namespace assay::ascend::sim
