load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//visibility:public"])

cc_module(
    name = "cann",
    hdrs = [
        "cann.h",
        "functions.h",
        "types.h",
    ],
)

OPERATOR_HEADERS = """
    abs adaptive_avg_pool2d add amax amin arange argmax argmin avgpool2d batch_matmul batch_norm
    cast cat ceil clamp constant_pad_nd convolution copy cos cumsum div elu eq_tensor erf exp
    expand fill_scalar flip floor fmod_tensor gather gather_nd gather_v2 ge_tensor gelu_v2 gemm
    group_norm gt_tensor hardsigmoid hardswish layer_norm le_tensor leaky_relu log logical_and
    logical_not logical_or logical_xor logsoftmax logsumexp lt_tensor matmul max_pool maximum mean
    minimum mul neg permute pow_tensor_tensor prelu prod reciprocal reduce_sum reflection_pad2d
    relu remainder repeat replication_pad2d round s_where scatter scatter_nd sigmoid sign sin
    slice_v2 softmax softplus split_with_size sqrt sub tanh topk tril triu upsample_bilinear_2d
    upsample_nearest_2d
""".replace("\n", " ").split(" ")

HEADERS = [
    "include/acl/acl.h",
    "include/acl/acl_base.h",
    "include/acl/acl_rt.h",
    "include/aclnn/acl_meta.h",
    "include/aclnn/aclnn_base.h",
] + ["include/aclnnop/aclnn_%s.h" % name for name in OPERATOR_HEADERS if name]

genrule(
    name = "forwarding_headers",
    outs = HEADERS,
    cmd = """for out in $(OUTS); do echo '#include "assay/backends/ascend/cann/cann.h"' > $$out; done""",
)

# The same declarations under CANN's header names, such as acl/acl.h and aclnnop/aclnn_add.h.
cc_library(
    name = "headers",
    hdrs = HEADERS,
    includes = ["include"],
    deps = [":cann"],
)
