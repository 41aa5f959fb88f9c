load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:results_users"])

# The scripts of each page, in the order in which they run.
_SCRIPTS = {
    "report": [
        "parts",
        "data",
        "address",
        "graph",
        "layers",
        "findings",
        "lists",
        "heat",
        "detail",
        "app",
    ],
    "diff": [
        "parts",
        "diff",
    ],
}

# Each page as a C++ string, with its style and scripts in their places.
[genrule(
    name = page + "_text",
    srcs = [
        "page/report.css",
        "page/frame.html",
    ] + ["page/%s.js" % script for script in scripts],
    outs = [page + ".inc"],
    cmd = " ".join([
        "sed -e '1s/^/R\"page(/' -e '$$s/$$/)page\"/'",
        "-e '/{{style}}/r $(location page/report.css)'",
    ] + ["-e '/{{script}}/r $(location page/%s.js)'" % script for script in scripts] + [
        "-e '/{{style}}/d' -e '/{{script}}/d' $(location page/frame.html) > $@",
    ]),
) for page, scripts in _SCRIPTS.items()]

cc_module(
    name = "page_file",
    srcs = ["page_file.cc"],
    hdrs = [
        "diff.inc",
        "page_file.h",
        "report.inc",
    ],
    implementation_deps = ["//platform/base:text"],
    deps = [
        "//platform/base:files",
        "//platform/base:json",
        "//platform/results/summary",
    ],
)

cc_module(
    name = "report",
    srcs = [
        "details.cc",
        "report.cc",
    ],
    hdrs = [
        "details.h",
        "report.h",
    ],
    hot = True,
    implementation_deps = [
        ":page_file",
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
    srcs = [
        "graph_json.cc",
        "histograms.cc",
        "inspect.cc",
    ],
    hdrs = [
        "graph_json.h",
        "histograms.h",
        "inspect.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:text",
        "//platform/cases:case_data",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
        "//platform/graph/picture",
        "//platform/matrix/suite:known_findings",
        "//platform/results/cause",
        "//platform/results/formats:entry_names",
    ],
    joined = True,
    deps = [
        "//platform/base:json",
        "//platform/graph/ir:graph",
    ],
)

cc_unit_test(
    name = "html_test",
    deps = [
        ":inspect",
        "//platform/base:files",
        "//platform/base:json",
        "//platform/graph/onnx:model",
        "//platform/results/cause",
    ],
)
