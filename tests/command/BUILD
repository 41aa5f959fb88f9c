load("//tools/build:cc.bzl", "cc_unit_test")

# check.sh runs the whole node suite.
cc_unit_test(
    name = "command_test",
    size = "medium",
    srcs = [
        "careless_test.cc",
        "command_test.cc",
        "pass_test.cc",
        "used_code_test.cc",
    ],
    data = [
        "careless.py",
        "careless_forms.py",
        "graph_tool.py",
        "unruly.py",
        "//examples/command:numpy_backend.py",
        "//examples/command:relu",
        "//tests/triage:many_bugs.so",
        "@assay_deps//:python",
    ],
    deps = [
        "//tests:assay_process",
        "//tests/triage:fixture",
    ],
)
