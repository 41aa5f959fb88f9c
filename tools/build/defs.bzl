"""Public: the Bazel rules for Assay's users. They work in any workspace."""

load(":cc.bzl", "cc_plugin")

def assay_plugin(name, deps = [], copts = [], **kwargs):
    """A plugin library in C++, for --plugins. The name ends in .so."""
    cc_plugin(
        name = name,
        copts = ["-std=c++20"] + copts,
        deps = deps + [Label("//platform/plugin")],
        **kwargs
    )
