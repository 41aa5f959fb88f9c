load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

cc_module(
    name = "test_lint",
    srcs = [
        "lexer.cc",
        "outline.cc",
        "rules.cc",
    ],
    hdrs = [
        "lexer.h",
        "outline.h",
        "rules.h",
    ],
    joined = True,
    visibility = ["//tools/assay:__pkg__"],
    deps = ["//platform/base:error"],
)

cc_unit_test(
    name = "rules_test",
    deps = [
        ":test_lint",
        "//platform/base:random",
    ],
)
