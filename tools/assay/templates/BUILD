load("//tools/build:cc.bzl", "cc_module")
load("//tools/build:defs.bzl", "assay_cc_test", "assay_plugin")

package(default_visibility = ["//:outside_platform"])

# What `assay new` writes, with my_name and the like replaced. As they stand they build and pass.
_KINDS = [
    "backend",
    "checker",
    "faker",
    "operator",
    "pass",
    "stub",
]

# Each file as {"path", "text"} in C++.
genrule(
    name = "text",
    srcs = glob(
        ["**"],
        exclude = ["BUILD"],
    ),
    outs = ["templates.inc"],
    cmd = """for file in $(SRCS); do
        printf '{"%s", R"template(' "$${file##*/templates/}"; cat "$$file"; echo ')template"},'
    done > $@""",
)

cc_module(
    name = "templates",
    hdrs = ["templates.inc"],
)

filegroup(
    name = "libraries",
    srcs = [kind + ".so" for kind in _KINDS],
)

[assay_plugin(
    name = kind + ".so",
    srcs = [kind + "/plugin.cc"],
) for kind in _KINDS]

assay_cc_test(
    name = "templates_test",
    srcs = [kind + "/plugin_test.cc" for kind in _KINDS],
    plugins = [kind + ".so" for kind in _KINDS],
    shard_count = 1,
)
