load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/build:cc.bzl", "cc_module", "cc_program")
load("//tools/build:other_workspace.bzl", "LINKED", "private_copy")

package(default_visibility = ["//backends/ascend/tests:__subpackages__"])

exports_files(
    ["front.c"],
    visibility = ["//backends/ascend/tests:__subpackages__"],
)

cc_module(
    name = "control",
    hdrs = ["control.h"],
    visibility = ["//visibility:public"],
    deps = ["//backends/ascend/cann"],
)

cc_module(
    name = "control_functions",
    hdrs = [
        "control_functions.h",
        "kernel_launch.h",
    ],
    visibility = ["//backends/ascend:__subpackages__"],
    deps = [":control"],
)

cc_module(
    name = "queue_kernel",
    srcs = ["queue_kernel.cc"],
    hdrs = ["queue_kernel.h"],
    visibility = ["//backends/ascend:__subpackages__"],
    deps = [
        ":control_functions",
        "//backends/ascend/cann",
        "//platform/base:error",
        "//platform/extension/device:block_runner",
    ],
)

cc_module(
    name = "fault",
    hdrs = ["fault.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":control",
        "//platform/base:error",
    ],
)

# The libraries are built where they are installed, so $ORIGIN finds the core from a link to one of
# them and from the file itself.
FOLDER = LINKED + "install/lib64/"

CORE = FOLDER + "libassay_ascend_simulator.so"

cc_program(
    name = CORE,
    additional_linker_inputs = ["core.lds"],
    linkopts = [
        "-Wl,--version-script=$(location core.lds)",
        "-Wl,-soname,libassay_ascend_simulator.so",
        "-Wl,-z,defs,-z,nodelete",
    ],
    linkshared = True,
    deps = ["//backends/ascend/simulator/runtime"],
)

FRONTS = {
    "libacl_rt.so": [],
    "libascendcl.so": [],
    "libnnopbase.so": ["ASSAY_SIM_META"],
    "libopapi.so": ["ASSAY_SIM_OPERATORS"],
}

[
    cc_binary(
        name = FOLDER + name,
        srcs = ["front.c"],
        additional_linker_inputs = [CORE],
        linkopts = [
            "$(location %s)" % CORE,
            "-Wl,-soname," + name,
            "-Wl,-rpath,$$ORIGIN",
            "-Wl,-z,defs",
        ],
        linkshared = True,
        local_defines = defines,
        deps = [":control_functions"],
    )
    for name, defines in FRONTS.items()
]

# The folder `install` is laid out as a CANN root.
filegroup(
    name = LINKED + "install",
    srcs = [FOLDER + name for name in FRONTS] + [CORE],
    visibility = ["//visibility:public"],
)

private_copy(
    name = "install",
    visibility = ["//visibility:public"],
)

# For a program that calls AscendCL and aclnn.
cc_library(
    name = "simulator",
    srcs = [":install"],
    visibility = ["//visibility:public"],
    deps = [
        ":control",
        "//backends/ascend/cann:headers",
    ],
)
