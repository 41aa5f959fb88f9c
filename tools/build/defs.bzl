"""Public: the Bazel rules for Assay's users. They work in any workspace."""

load("@rules_cc//cc:defs.bzl", "cc_test")
load(":cc.bzl", "cc_plugin")

def assay_plugin(name, deps = [], copts = [], **kwargs):
    """A plugin library in C++, for --plugins. The name ends in .so."""
    cc_plugin(
        name = name,
        copts = ["-std=c++20"] + copts,
        deps = deps + [Label("//platform/plugin")],
        **kwargs
    )

def assay_cc_test(name, srcs = None, deps = [], copts = [], shard_count = 2, **kwargs):
    """A test program with the kit, its main() and the built-in plugins, by default from <name>.cc."""
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = ["-std=c++20", "-Wno-missing-field-initializers"] + copts,
        linkstatic = True,
        shard_count = shard_count,
        deps = deps + [Label("//:kit"), Label("//platform/gtest:main")],
        **kwargs
    )
