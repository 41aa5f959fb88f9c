"""Rules for Assay's own C++ targets. They carry every option that the code needs."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":joined.bzl", "joined_sources")
load(":other_workspace.bzl", "IN_OTHER_WORKSPACE", "own_binary_else")

visibility("//...")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    # The oracle's results must not depend on whether the compiler fuses a multiply and an add.
    "-ffp-contract=off",
] + (["-w"] if IN_OTHER_WORKSPACE else [])  # Its user cannot act on another compiler's warnings.

# Tests spend their time in the libraries, and compile several times faster this way. Keep it out of
# the program: the linker may take an object's copies of std::string's functions for the whole process.
TEST_COPTS = _COPTS + ["-O0", "-U_FORTIFY_SOURCE"]

def _if_optimised(copts):
    return select({Label(":optimised"): copts, "//conditions:default": []})

# Our GCC is a tenth faster if it collects no garbage below 1 GiB, and hardly any larger.
_HOT_COPTS = _COPTS + _if_optimised([] if IN_OTHER_WORKSPACE else ["--param=ggc-min-heapsize=1048576"])

# Most code runs once for each graph, and builds a quarter faster at -O1.
_COLD_COPTS = _HOT_COPTS + _if_optimised(["-O1"])

# These folders are left out of include paths, so that the public headers keep their short names.
_STRIPPED = ["platform/graph", "platform/extension", "platform/kit", "platform", "plugins"]

def _prefix_to_strip():
    for folder in _STRIPPED:
        if native.package_name().startswith(folder + "/"):
            return "/" + folder
    return "/"

# The headers that users get include no other library of ours.
_USERS_LIBRARIES = ["@assay_deps//:dlpack", "@assay_deps//:gtest"]

def _for_users(deps):
    return [dep for dep in deps if not dep.startswith("@assay_deps") or dep in _USERS_LIBRARIES]

def cc_module(
        name,
        srcs = [],
        deps = [],
        implementation_deps = [],
        copts = [],
        hot = False,
        joined = False,
        testonly = False,
        alwayslink = False,
        ships_as_source = False,
        **kwargs):
    """A library whose headers are included as assay/<package>/..., less one of _STRIPPED.

    Args:
      name: the target's.
      srcs: its sources.
      deps: the libraries that its headers need.
      implementation_deps: those that only its sources need.
      copts: more compiler options.
      hot: whether it works on each element of a tensor, and so is worth -O2.
      joined: whether to compile its sources together. Their private names must then differ.
      testonly: whether only tests may use it.
      alwayslink: whether it works from static initialisers.
      ships_as_source: whether it is compiled into a user's program, and not into libassay.so.
      **kwargs: for cc_library.
    """

    # Whatever may include GoogleTest is compiled against the user's.
    ships_as_source = ships_as_source or testonly or alwayslink
    copts = (TEST_COPTS if testonly else _HOT_COPTS if hot else _COLD_COPTS) + copts

    # The rule for libassay.so reads the kit's dependencies, and plugins depend on that rule.
    testonly = testonly and not IN_OTHER_WORKSPACE
    library = [Label("//tools/package:library")] if srcs else []
    if joined:
        joined_sources(name = name + "_joined", srcs = srcs, testonly = testonly)
        srcs = [name + "_joined"]

        # GCC takes what follows a #line for a header.
        copts = copts + ["-Wno-subobject-linkage"]
    cc_library(
        name = name,
        srcs = srcs if ships_as_source else own_binary_else(srcs, []),
        alwayslink = alwayslink,
        copts = copts,
        implementation_deps = own_binary_else(implementation_deps, _for_users(implementation_deps)),
        include_prefix = "assay",
        linkstatic = True,
        strip_include_prefix = _prefix_to_strip(),
        tags = ["ships_as_source"] if ships_as_source else [],
        testonly = testonly,
        deps = own_binary_else(deps, _for_users(deps) + library),
        **kwargs
    )

def cc_program(name, copts = [], **kwargs):
    cc_binary(name = name, copts = _COLD_COPTS + copts, **kwargs)

def scheduled_cc_test(name, data = [], deps = [], env = {}, **kwargs):
    """A cc_test whose tests run as cells of `assay run` when `bazel test` starts it."""
    runner = Label("//tools/assay")
    has_runner = type(data) == "list" and runner in [native.package_relative_label(item) for item in data]
    cc_test(
        name = name,
        data = data + ([] if has_runner else [runner]),
        deps = deps + [Label(":test_launcher")],
        env = env | {"ASSAY_TEST_RUNNER": "$(rootpath %s)" % runner},
        **kwargs
    )

def cc_unit_test(name, srcs = None, deps = [], size = "small", **kwargs):
    """A GoogleTest program, by default from <name>.cc."""
    scheduled_cc_test(
        name = name,
        size = size,
        srcs = srcs or [name + ".cc"],
        copts = TEST_COPTS,
        linkstatic = True,
        deps = deps + ["@assay_deps//:gtest_main"],
        **kwargs
    )

def cc_plugin(name, copts = _COLD_COPTS, linkopts = [], additional_linker_inputs = [], **kwargs):
    """A plugin library that exports only the entry point.

    Args:
      name: the target's and the file's, which ends in .so.
      copts: all its compiler options.
      linkopts: more linker options.
      additional_linker_inputs: the files that those name.
      **kwargs: for cc_binary.
    """
    if not name.endswith(".so"):
        fail("a plugin's name is that of its file, so it must end in .so: " + name)
    exports = Label("//platform/extension/plugin:exports.lds")
    cc_binary(
        name = name,
        additional_linker_inputs = [exports] + additional_linker_inputs,
        copts = copts,
        linkopts = ["-Wl,--version-script=$(location %s)" % exports, "-Wl,-z,defs"] + linkopts,
        linkshared = True,
        **kwargs
    )

def _plugin_folder_impl(ctx):
    places = [(library, library.basename) for library in ctx.files.plugins]
    for target, folder in ctx.attr.subfolders.items():
        places += [(library, folder + "/" + library.basename) for library in target.files.to_list()]
    links = []
    for library, path in places:
        link = ctx.actions.declare_file(ctx.label.name + "/" + path)
        ctx.actions.symlink(output = link, target_file = library)
        links.append(link)
    return [DefaultInfo(files = depset(links), runfiles = ctx.runfiles(files = links))]

plugin_folder = rule(
    doc = "Gathers plugin libraries in one folder, named after the target.",
    implementation = _plugin_folder_impl,
    attrs = {
        "plugins": attr.label_list(
            doc = "The libraries, and the scripts that they look for beside themselves.",
            allow_files = [".py", ".so"],
        ),
        "subfolders": attr.label_keyed_string_dict(
            doc = "Libraries that a plugin loads, each with its folder below that one.",
            allow_files = [".so"],
        ),
    },
)
