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
