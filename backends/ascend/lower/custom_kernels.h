// Lowers the nodes that have a block kernel, and the format conversions around them.
#ifndef ASSAY_BACKENDS_ASCEND_LOWER_CUSTOM_KERNELS_H_
#define ASSAY_BACKENDS_ASCEND_LOWER_CUSTOM_KERNELS_H_

#include <map>
#include <optional>
#include <string>

#include "assay/backends/ascend/lower/op.h"
#include "assay/host/host.h"
#include "assay/ir/annotations.h"

namespace assay::internal {
struct BlockKernel;
}

namespace assay::ascend {

// There is one for each graph, which knows those of its values that are not row-major.
class CustomKernelLowering {
 public:
  explicit CustomKernelLowering(Host& host) : host_(host) {}

  // Returns nothing if the node is of any other kind. Throws if a node would get an input in
  // another format than it expects, as when an operator was replaced after the graph's passes.
  std::optional<Items> Lower(const Op& op);

 private:
  struct Layout {
    Format format = Format::kND;
    Dims logical;
  };

  Layout RequireFormat(const Op& op, size_t input, Format format) const;
  Item LowerConversion(const Op& op);
  Items LowerKernel(const Op& op, const internal::BlockKernel& kernel);

  Host& host_;
  std::map<std::string, Layout> layouts_;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_LOWER_CUSTOM_KERNELS_H_
