"""The repository of the libraries that Assay is built on."""

load("//tools/env:provision.bzl", "CACHE_VARIABLES", "provision")
load(":other_workspace.bzl", "IN_OTHER_WORKSPACE")

# Each library gets an include folder of its own, so that depending on one shadows no other.
_HEADERS = {
    "dlpack": ["dlpack"],
    "gflags": ["gflags"],
    "glog": ["glog"],
    "gtest": ["gmock", "gtest"],
    "json": ["nlohmann"],
    "llvm": ["llvm", "llvm-c"],
    "onnx": ["absl", "google", "onnx", "utf8_validity.h", "utf8_range.h"],
    "onnxruntime": ["onnxruntime"],
    "re2": ["absl", "re2"],
    "symbolize": ["absl"],
    "tbb": ["oneapi", "tbb"],
    "toml": ["toml++"],
    "zlib": ["zconf.h", "zlib.h"],
}

_LIBRARIES = {
    "absl_status": ["absl_status"],
    "gflags": ["gflags"],
    "glog": ["glog"],
    "llvm": ["LLVM"],
    "onnx": [
        "onnx",
        "onnx_proto",
        "protobuf",
        "absl_log_internal_check_op",
        "absl_log_internal_message",
        "absl_log_internal_nullguard",
    ],
    "onnxruntime": ["onnxruntime"],
    "re2": ["re2"],
    "symbolize": ["absl_symbolize"],
    "tbb": ["tbb"],
    "zlib": ["z"],
}

def _deps_repository_impl(ctx):
    prefix = provision(ctx, "deps")
    for library, folders in _HEADERS.items():
        for folder in folders:
            ctx.symlink(prefix + "/include/" + folder, library + "/" + folder)
    ctx.file("python", '#!/bin/sh\nexec "%s/bin/python" -B -s "$@"\n' % prefix)
    runtime = prefix + "/lib"
    if IN_OTHER_WORKSPACE:
        for script in ["elf.py", "private_libraries.py"]:
            ctx.read(Label("//tools/package:" + script))
        runtime = provision(ctx, "private", [name for names in _LIBRARIES.values() for name in names], packages = "package")
        ctx.file("rename", '#!/bin/sh\nexec "%s/rename" "$@"\n' % runtime)
    ctx.template("BUILD", Label("//third_party:deps.BUILD.tpl"), executable = False, substitutions = {
        '"%{libraries}"': repr(_LIBRARIES),
        "%{googletest}": str(Label("//:googletest")),
        "%{onnx_test_data}": prefix + "/lib/python3.11/site-packages/onnx/backend/test/data",
        "%{prefix}": prefix,
        "%{runtime}": runtime,
    })

deps_repository = repository_rule(
    implementation = _deps_repository_impl,
    environ = CACHE_VARIABLES,
    # Checked again by each new server, in case the cache was deleted.
    local = True,
)
