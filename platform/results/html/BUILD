load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:results_users"])

# In the order in which they run.
_SCRIPTS = ["page/%s.js" % name for name in [
    "parts",
    "data",
    "lists",
    "heat",
    "detail",
    "app",
]]

# The page as a C++ string, with its style and scripts in their places.
genrule(
    name = "page_text",
    srcs = [
        "page/report.css",
        "page/report.html",
    ] + _SCRIPTS,
    outs = ["page.inc"],
    cmd = " ".join([
        "sed -e '1s/^/R\"page(/' -e '$$s/$$/)page\"/'",
        "-e '/{{style}}/r $(location page/report.css)'",
    ] + ["-e '/{{script}}/r $(location %s)'" % script for script in _SCRIPTS] + [
        "-e '/{{style}}/d' -e '/{{script}}/d' $(location page/report.html) > $@",
    ]),
)

cc_module(
    name = "page",
    hdrs = ["page.inc"],
    visibility = ["//visibility:private"],
)

cc_module(
    name = "report",
    srcs = [
        "report.cc",
        "saved_failures.cc",
    ],
    hdrs = [
        "report.h",
        "saved_failures.h",
    ],
    hot = True,
    implementation_deps = [
        ":page",
        "//platform/base:json",
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/results/accuracy",
    ],
    joined = True,
    deps = [
        "//platform/results/cause",
        "//platform/results/formats",
    ],
)

cc_module(
    name = "inspect",
    srcs = ["inspect.cc"],
    hdrs = ["inspect.h"],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:json",
        "//platform/base:text",
        "//platform/cases:case_source",
        "//platform/graph/onnx:inference",
        "//platform/graph/onnx:value_io",
        "//platform/graph/picture",
        "//platform/results/cause",
    ],
)

cc_unit_test(
    name = "html_test",
    deps = [
        ":inspect",
        "//platform/base:files",
        "//platform/base:json",
        "//platform/graph/onnx:value_io",
        "//platform/results/cause",
    ],
)
