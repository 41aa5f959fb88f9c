"""How a C or C++ target's own sources are compiled."""

load("//tools/build:joined.bzl", "JoinedInfo")

def own_compilations(target, ctx):
    """Lists the sources of a target in this workspace.

    Args:
      target: an aspect's target.
      ctx: the aspect's context.

    Returns:
      A struct for each source, with the file, its compiler options and the headers in its reach.
    """
    if CcInfo not in target or target.label.workspace_name or not hasattr(ctx.rule.files, "srcs"):
        return []
    attributes = ctx.rule.attr
    others = attributes.deps + getattr(attributes, "implementation_deps", [])
    context = cc_common.merge_compilation_contexts(compilation_contexts = [
        dependency[CcInfo].compilation_context
        for dependency in [target] + others
    ])

    # Only GCC has parameters.
    options = [option for option in attributes.copts if not option.startswith("--param")]
    options += ["-DNDEBUG", "-Wno-unknown-warning-option"]
    options += ["-D" + define for define in context.defines.to_list()]

    # The attribute is in the shell's syntax.
    options += ["-D" + define.replace("\\", "") for define in getattr(attributes, "local_defines", [])]
    options += ["-I" + folder for folder in context.includes.to_list()]
    options += ["-isystem" + folder for folder in context.system_includes.to_list()]
    sources = []
    for listed in attributes.srcs:
        sources += listed[JoinedInfo].sources if JoinedInfo in listed else listed.files.to_list()
    return [
        struct(source = source, options = options, headers = context.headers)
        for source in sources
        if source.is_source and source.extension in ["c", "cc"]
    ]
