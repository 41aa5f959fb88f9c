load(":other_workspace.bzl", "bool_setting")

bool_setting(
    name = "builds_own_binary",
    build_setting_default = False,
)

config_setting(
    name = "in_own_binary",
    flag_values = {":builds_own_binary": "True"},
    visibility = ["//visibility:public"],
)

config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
    visibility = ["//visibility:public"],
)

# assay_cc_test depends on it, from any workspace.
alias(
    name = "test_launcher",
    testonly = True,
    actual = "//platform/base/process:test_launcher",
    visibility = ["//visibility:public"],
)
