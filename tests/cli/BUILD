load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/build:cc.bzl", "cc_plugin", "cc_unit_test")
load("//tools/build:defs.bzl", "assay_matrix_test")

package(default_testonly = True)

_C11 = [
    "-std=c11",
    "-pedantic",
    "-Wall",
]

cc_plugin(
    name = "faulty.so",
    srcs = ["faulty_plugin.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//platform/base:files",
        "//platform/extension/plugin",
        "@assay_deps//:glog",
    ],
)

cc_plugin(
    name = "nothing.so",
    srcs = ["nothing_plugin.cc"],
    visibility = ["//tools/bench:__pkg__"],
    deps = ["//platform/extension/plugin"],
)

cc_plugin(
    name = "c_plugin.so",
    srcs = ["c_plugin.c"],
    copts = _C11,
    deps = ["//platform/extension/plugin:abi"],
)

cc_plugin(
    name = "newer_abi.so",
    srcs = ["c_plugin.c"],
    copts = _C11 + ["-DCLAIMED_ABI_VERSION=2"],
    deps = ["//platform/extension/plugin:abi"],
)

cc_binary(
    name = "not_a_plugin.so",
    srcs = ["not_a_plugin.c"],
    linkshared = True,
)

cc_unit_test(
    name = "isolation_test",
    size = "medium",
    data = [":faulty.so"],
    deps = ["//tests:assay_process"],
)

cc_unit_test(
    name = "run_test",
    size = "medium",
    srcs = [
        "files_test.cc",
        "run_test.cc",
    ],
    data = [
        ":c_plugin.so",
        ":faulty.so",
        "//examples/plugin:relu.so",
    ],
    deps = [
        "//platform/cases:test_files",
        "//platform/graph/onnx:model",
        "//platform/kit/gtest:execution",
        "//tests:assay_process",
    ],
)

cc_unit_test(
    name = "usage_test",
    size = "medium",
    data = [
        ":c_plugin.so",
        ":faulty.so",
        ":newer_abi.so",
        ":not_a_plugin.so",
    ],
    deps = ["//tests:assay_process"],
)

cc_binary(
    name = "fake_cann.so",
    srcs = ["fake_cann.c"],
    copts = _C11,
    linkshared = True,
)

cc_unit_test(
    name = "doctor_test",
    size = "medium",
    data = [
        ":fake_cann.so",
        ":not_a_plugin.so",
    ],
    deps = ["//tests:assay_process"],
)

cc_plugin(
    name = "device.so",
    srcs = ["device_plugin.cc"],
    deps = ["//platform/extension/plugin"],
)

cc_unit_test(
    name = "device_fault_test",
    data = [":device.so"],
    deps = [
        "//platform/base:text",
        "//tests:assay_process",
    ],
)

cc_unit_test(
    name = "device_stub_test",
    deps = ["//tests:assay_process"],
)

cc_unit_test(
    name = "scale_test",
    size = "medium",
    srcs = [
        "recovery_test.cc",
        "suite_test.cc",
    ],
    data = [
        ":faulty.so",
        ":nothing.so",
    ],
    deps = [
        "//platform/base:random",
        "//platform/graph/onnx:model",
        "//tests:assay_process",
    ],
)

# In the runfiles, each of these is a link. The stored output is wrong, as the rule expects, so the
# test fails if the case loses its data as well as if it cannot reach its weights.
genrule(
    name = "linked_case",
    outs = [
        "linked/Net.onnxtxt",
        "linked/weights/w.bin",
        "linked/test_data_set_0/output_0.pb",
    ],
    cmd = r"""set -- $(OUTS)
        echo '<ir_version: 10, opset_import: ["": 21]> g () => (uint8[2] y)
              <uint8[2] w = ["location": "weights/w.bin"]> { y = Identity(w) }' > $$1
        printf AB > $$2
        printf '\010\002\020\002\112\002AC' > $$3""",
)

assay_matrix_test(
    name = "linked_case_test",
    size = "small",
    backends = ["reference"],
    cases = [":linked_case"],
    expect = ["linked_case.toml"],
)
