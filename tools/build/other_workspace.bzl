"""Keeps Assay's libraries apart from those of a workspace that depends on it.

There, Assay's own binaries are linked in a configuration of their own, below the folder LINKED.
Their copies use libraries with private file and symbol names, as those in the archive do. In the
user's configuration a module has only its headers, and its code is in libassay.so.
"""

visibility("//...")

IN_OTHER_WORKSPACE = Label("//:BUILD").workspace_name != ""

LINKED = "linked/" if IN_OTHER_WORKSPACE else ""

def own_binary_else(own, other):
    """Selects `own` where Assay's own binaries are built, and `other` in the user's configuration."""
    if not IN_OTHER_WORKSPACE:
        return own
    return select({Label(":in_own_binary"): own, "//conditions:default": other})

bool_setting = rule(implementation = lambda ctx: [], build_setting = config.bool())

_OWN_SETTINGS = {
    "//command_line_option:compilation_mode": "opt",
    "//command_line_option:force_pic": True,
    "//tools/build:builds_own_binary": True,
}

_to_own_binary = transition(
    implementation = lambda settings, attr: _OWN_SETTINGS,
    inputs = [],
    outputs = _OWN_SETTINGS.keys(),
)

def _copies_of(ctx, files):
    copies = []
    for file in files:
        copy = ctx.actions.declare_file(file.short_path.rpartition("/" + LINKED)[2])
        ctx.actions.run(
            executable = ctx.file._rename,
            arguments = [file.path, copy.path],
            inputs = [file],
            outputs = [copy],
            mnemonic = "RenameLibraries",
        )
        copies.append(copy)
    return copies

def _private_files_impl(ctx):
    return [DefaultInfo(files = depset(_copies_of(ctx, ctx.files.linked)))]

def _private_program_impl(ctx):
    linked = ctx.attr.linked[0][DefaultInfo]
    program = linked.files_to_run.executable
    data = [file for file in linked.default_runfiles.files.to_list() if file != program]
    copies = _copies_of(ctx, [program] + data)
    return [DefaultInfo(executable = copies[0], runfiles = ctx.runfiles(files = copies))]

_ATTRIBUTES = {
    "linked": attr.label(cfg = _to_own_binary),
    "_rename": attr.label(default = "@assay_deps//:rename", allow_single_file = True),
}

_private_files = rule(implementation = _private_files_impl, attrs = _ATTRIBUTES)
_private_program = rule(implementation = _private_program_impl, attrs = _ATTRIBUTES, executable = True)

def private_copy(name, is_program = False, **kwargs):
    """Makes `name` of the target LINKED + name. In Assay's own workspace, that is `name` already."""
    if IN_OTHER_WORKSPACE:
        (_private_program if is_program else _private_files)(name = name, linked = LINKED + name, **kwargs)
