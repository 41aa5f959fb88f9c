"""Public: the Bazel rules for Assay's users. They work in any workspace."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":cc.bzl", "cc_plugin", "scheduled_cc_test")
load(":matrix_test.bzl", "matrix_test")

def assay_plugin(name, srcs = [], deps = [], copts = [], **kwargs):
    """A plugin library, whose name ends in .so. One that is all C gets only the ABI's header."""
    in_c = srcs and type(srcs) == "list" and all([str(src).endswith((".c", ".h")) for src in srcs])
    cc_plugin(
        name = name,
        srcs = srcs,
        copts = ([] if in_c else ["-std=c++20"]) + copts,
        deps = deps + [Label("//platform/extension/plugin:abi" if in_c else "//:sdk")],
        **kwargs
    )

def assay_cc_test(name, srcs = None, deps = [], copts = [], plugins = [], data = [], env = {}, shard_count = 2, **kwargs):
    """A test program with the kit, its main() and the built-in plugins, by default from <name>.cc.

    It also loads `plugins`, which are labels of plugin libraries. Under `bazel test`, its tests are
    cells of `assay run`, whose flags it takes as `args` that start with --assay-.
    """
    path = ":".join(["$(rootpath %s)" % plugin for plugin in plugins])
    scheduled_cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = ["-std=c++20", "-Wno-missing-field-initializers"] + copts,
        data = data + plugins,
        env = dict(env, ASSAY_PLUGIN_PATH = path) if plugins else env,
        linkstatic = True,
        shard_count = shard_count,
        deps = deps + [Label("//:kit"), Label("//platform/kit/gtest:main")],
        **kwargs
    )

def assay_api_stubs(name, srcs = None, deps = [], copts = [], linkopts = [], **kwargs):
    """Lines of ASSAY_STUB and ASSAY_STUB_STATIC for tests to depend on, by default from <name>.cc.

    It has the linker send the calls to each function of ASSAY_STUB_STATIC through its stub.
    """
    srcs = srcs or [name + ".cc"]
    native.genrule(
        name = name + "_linker_options",
        testonly = True,
        srcs = srcs,
        outs = [name + ".wraps"],
        cmd = "cat $(SRCS) | tr -d ' \\n' | { grep -o 'ASSAY_STUB_STATIC([A-Za-z0-9_]*' || true; } " +
              "| sed 's/.*(/--wrap=/' > $@",
    )
    cc_library(
        name = name,
        testonly = True,
        srcs = srcs,
        additional_linker_inputs = [name + ".wraps"],
        copts = ["-std=c++20"] + copts,
        linkopts = ["-Wl,@$(location %s.wraps)" % name] + linkopts,
        linkstatic = True,
        deps = deps + [Label("//plugins/stub:api")],
        alwayslink = True,
        **kwargs
    )

def assay_matrix_test(name, cases = [], **kwargs):
    """`assay run` as a test, which obeys shard_count and --test_filter.

    Args:
      name: the target's.
      cases: labels of models and of all the files of case folders, and suites such as "onnx:node".
      **kwargs: `suite`, `expect` and `plugins` as labels; `data` for the files that a suite names;
        the lists `backends` and `opt`; `args` for other flags; and what any test takes.
    """
    suites = [case for case in cases if type(case) == "string" and case.startswith("onnx:")]
    matrix_test(
        name = name,
        cases = [case for case in cases if case not in suites],
        onnx_suites = suites,
        **kwargs
    )
