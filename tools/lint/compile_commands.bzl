"""Writes each source file's entry of compile_commands.json, on one line."""

load(":sources.bzl", "own_compilations")

def _entries_impl(target, ctx):
    entries = []
    headers = []
    for unit in own_compilations(target, ctx):
        entry = ctx.actions.declare_file("%s.commands/%s.entry" % (target.label.name, unit.source.short_path))
        ctx.actions.write(entry, json.encode({
            "arguments": ["@COMPILER@"] + unit.options + ["-c", unit.source.path],
            "directory": "@DIRECTORY@",
            "file": unit.source.path,
        }) + "\n")
        entries.append(entry)
        headers.append(unit.headers)

    # The headers are links that Bazel has to make.
    return [OutputGroupInfo(compile_commands = depset(entries), linked_headers = depset(transitive = headers))]

entries = aspect(implementation = _entries_impl)
