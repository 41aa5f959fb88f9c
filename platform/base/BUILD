load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:base_users"])

cc_module(
    name = "error",
    srcs = [
        "error.cc",
        "str_cat.cc",
    ],
    hdrs = [
        "error.h",
        "str_cat.h",
    ],
)

cc_module(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [":error"],
)

cc_module(
    name = "content_hash",
    srcs = ["content_hash.cc"],
    hdrs = ["content_hash.h"],
    hot = True,
    implementation_deps = [":files"],
)

cc_module(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    hot = True,
    implementation_deps = [
        ":limits",
        ":text",
    ],
    deps = [
        ":error",
        "@assay_deps//:json",
    ],
)

cc_module(
    name = "limits",
    srcs = ["limits.cc"],
    hdrs = ["limits.h"],
    deps = [":error"],
)

cc_module(
    name = "random",
    srcs = ["random.cc"],
    hdrs = ["random.h"],
    deps = [":error"],
)

cc_module(
    name = "text",
    srcs = [
        "options.cc",
        "text.cc",
        "words.cc",
        "xml.cc",
    ],
    hdrs = [
        "options.h",
        "text.h",
        "words.h",
        "xml.h",
    ],
    joined = True,
    deps = [":error"],
)

cc_module(
    name = "subprocess",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
    deps = [
        ":error",
        ":files",
    ],
)

cc_module(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
)

exports_files(
    ["version.h"],
    visibility = ["//tools/package:__pkg__"],
)

cc_module(
    name = "version",
    hdrs = ["version.h"],
)

cc_module(
    name = "expect_error",
    testonly = True,
    hdrs = ["expect_error.h"],
    deps = [
        ":error",
        "@assay_deps//:gtest",
    ],
)

cc_unit_test(
    name = "base_test",
    deps = [
        ":expect_error",
        ":files",
        ":limits",
        ":random",
        ":subprocess",
        ":text",
    ],
)

cc_module(
    name = "known_leaks",
    srcs = ["known_leaks.cc"],
    alwayslink = True,
)

cc_module(
    name = "minimize",
    srcs = ["minimize.cc"],
    hdrs = ["minimize.h"],
)

cc_unit_test(
    name = "minimize_test",
    deps = [
        ":minimize",
        ":random",
    ],
)
