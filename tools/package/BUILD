load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:cc.bzl", "cc_program")
load("//tools/build:other_workspace.bzl", "IN_OTHER_WORKSPACE", "LINKED", "private_copy")
load(":contents.bzl", "library_objects", "manifest")

package(default_testonly = not IN_OTHER_WORKSPACE)

# Each folder of sources is a library in cmake/AssayConfig.cmake.
PARTS = [
    ("//:kit", "kit"),
    ("//:sdk", "kit"),
    ("//platform/kit/gtest:main", "main"),
    ("//platform/base/process:test_launcher", "launcher"),
    ("//backends/ascend/stub", "ascend_stub"),
    ("//backends/ascend/cann:headers", "ascend_stub"),
]

library_objects(
    name = "objects",
    modules = [module for module, _ in PARTS],
)

genrule(
    name = "exports",
    srcs = [
        "exports.lds.tpl",
        "//platform/base:version.h",
    ],
    outs = ["exports.lds"],
    cmd = """version=$$(grep kVersion $(location //platform/base:version.h) | cut -d'"' -f2)
             sed "s/@VERSION@/$$version/" $(location exports.lds.tpl) >$@""",
)

cc_program(
    name = LINKED + "libassay.so",
    srcs = [":objects"],
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-z,defs,-z,nodelete",
    ],
    linkshared = True,
    deps = [":objects"],
)

private_copy(name = "libassay.so")

# In another workspace, this has the code of every module that does not ship as source.
cc_library(
    name = "library",
    srcs = [":libassay.so"],
    visibility = ["//:__subpackages__"],
    deps = ["@assay_deps//:runtime_path"],
)

manifest(
    name = "manifest",
    library = ":libassay.so",
    parts = dict(PARTS),
    program = "//tools/assay",
)
