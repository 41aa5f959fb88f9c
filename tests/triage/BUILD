load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_plugin", "cc_unit_test")

package(default_testonly = True)

cc_plugin(
    name = "planted.so",
    srcs = ["planted_plugin.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//backends/reference:backend",
        "//platform/extension/plugin",
        "//platform/graph/ir:writer",
    ],
)

cc_plugin(
    name = "many_bugs.so",
    srcs = ["many_bugs_plugin.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//backends/reference:backend",
        "//platform/extension/plugin",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
    data = [":planted.so"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//tests:assay_process",
        "@assay_deps//:gtest",
        "@assay_deps//:json",
    ],
)

# One test that holds its case, and one that reads it from a folder, since its budget ends at once.
genrule(
    name = "generated",
    srcs = [
        "//tests/cases",
        "//tools/assay",
        "//tools/assay:plugins",
    ],
    outs = [
        "small/reduced_test.cc",
        "large/reduced_test.cc",
        "large/reduced/model.onnx",
        "large/reduced/test_data_set_0/input_0.pb",
    ],
    cmd = """
        triage() { $(execpath //tools/assay) triage --backends=onnxruntime --opt=3 "$$@" >/dev/null; }
        rm -rf $(RULEDIR)/small $(RULEDIR)/large
        triage tests/cases/bugs/pad_maxpool_negative_buried --out=$(RULEDIR)/small
        echo '<ir_version: 8, opset_import: ["": 17]> g (float[80,80] x) => (float[80,80] y) {
          t = Transpose<perm = [0, 1]>(x) y = Gemm(t, x) }' >$(RULEDIR)/large.onnxtxt
        triage $(RULEDIR)/large.onnxtxt --seconds=1e-9 --out=$(RULEDIR)/large
        # Among a test's runfiles, a generated file is where a source would be.
        sed -i '1i #line 1 "tests/triage/large/reduced_test.cc"' $(RULEDIR)/large/reduced_test.cc
    """,
)

cc_binary(
    name = "generated_sample",
    srcs = [
        "large/reduced_test.cc",
        "small/reduced_test.cc",
    ],
    copts = TEST_COPTS,
    data = [":generated"],
    deps = [
        "//:kit",
        "//platform/kit/gtest:main",
    ],
)

cc_unit_test(
    name = "triage_test",
    size = "medium",
    srcs = [
        "fuzz_test.cc",
        "triage_test.cc",
    ],
    data = [
        ":generated_sample",
        "//tests/cases",
    ],
    shard_count = 2,
    deps = [
        ":fixture",
        "//platform/workflows/fuzz",
    ],
)

cc_unit_test(
    name = "campaign_test",
    size = "medium",
    data = [":many_bugs.so"],
    deps = [":fixture"],
)

# For .ci/full.
cc_unit_test(
    name = "slow_resnet_test",
    size = "large",
    tags = ["manual"],
    deps = [":fixture"],
)
