load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/build:cc.bzl", "cc_plugin")

package(default_testonly = True)

cc_binary(
    name = "libnegate.so",
    srcs = ["negate.c"],
    linkopts = ["-Wl,-soname,libnegate.so"],
    linkshared = True,
)

cc_plugin(
    name = "inexact.so",
    srcs = [
        "inexact_plugin.cc",
        ":libnegate.so",
    ],
    deps = ["//platform/extension/plugin"],
)

# buildifier: disable=native-sh-test
[sh_test(
    name = name,
    size = "medium",
    srcs = ["@assay_deps//:python"],
    args = ["$(rootpath %s.py)" % name],
    data = [
        "harness.py",
        name + ".py",
        ":inexact.so",
        ":libnegate.so",
        "//tests/slurm:mock_slurm.sh",
        "//tools/assay",
    ],
) for name in [
    "builds_test",
    "limits_test",
    "unjudged_test",
    "worsening_test",
]]
