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
