load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "used_code",
    srcs = [
        "file_digest.cc",
        "loaded_libraries.cc",
        "used_code.cc",
    ],
    hdrs = [
        "file_digest.h",
        "loaded_libraries.h",
        "used_code.h",
    ],
    implementation_deps = [
        "//platform/base:content_hash",
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/extension/plugin:registry",
    ],
    joined = True,
)
