# buildifier: disable=native-sh-test
sh_test(
    name = "provision_test",
    size = "small",
    srcs = ["provision_test.sh"],
    data = [
        "//tools/env:bazel.txt",
        "//tools/env:deps.txt",
        "//tools/env:provision.sh",
    ],
)

# buildifier: disable=native-sh-test
sh_test(
    name = "one_backend_test",
    size = "medium",
    srcs = ["one_backend_test.sh"],
    data = [
        "//examples/models:decoder_4bit.onnxtxt",
        "//tools/assay:with_llvm_cpu/assay",
        "//tools/assay:with_onnxruntime/assay",
    ],
)
