load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "bounds",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    hot = True,
    implementation_deps = [
        "//backends/reference:packed_weights",
        "//backends/reference/kernels",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        "//backends/reference:call",
        "//backends/reference:rounding",
    ],
)
