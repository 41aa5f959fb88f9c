"""Public: the WORKSPACE macro that provides Assay's libraries, here and in other workspaces."""

load("//tools/env:provision.bzl", "CACHE_VARIABLES", "provision")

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

def _deps_repository_impl(ctx):
    prefix = provision(ctx, "deps")
    for library, folders in _HEADERS.items():
        for folder in folders:
            ctx.symlink(prefix + "/include/" + folder, library + "/" + folder)
    ctx.file("python", '#!/bin/sh\nexec "%s/bin/python" -B -s "$@"\n' % prefix)
    ctx.template("BUILD", Label("//third_party:deps.BUILD.tpl"), executable = False, substitutions = {
        "%{googletest}": str(Label("//:googletest")),
        "%{onnx_test_data}": prefix + "/lib/python3.11/site-packages/onnx/backend/test/data",
        "%{prefix}": prefix,
    })

_deps_repository = repository_rule(
    implementation = _deps_repository_impl,
    environ = CACHE_VARIABLES,
    # Checked again by each new server, in case the cache was deleted.
    local = True,
)

# buildifier: disable=unnamed-macro
def assay_workspace():
    """Defines @assay_deps, installing its libraries into the user's cache at first use."""
    _deps_repository(name = "assay_deps")
