# This is the label that docs/installing.md gives to users.
alias(
    name = "abi",
    actual = "//platform/extension/plugin:abi",
    visibility = ["//visibility:public"],
)
