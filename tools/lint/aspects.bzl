"""Runs clang-tidy on each source file."""

load(":sources.bzl", "own_compilations")

def _clang_tidy_impl(target, ctx):
    stamps = []
    for unit in own_compilations(target, ctx):
        stamp = ctx.actions.declare_file("%s.tidy/%s" % (target.label.name, unit.source.short_path))
        ctx.actions.run(
            executable = ctx.file._tool,
            arguments = [stamp.path, unit.source.path] + unit.options,
            inputs = depset([unit.source, ctx.file._config], transitive = [unit.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "Linting %s" % unit.source.short_path,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_tool": attr.label(default = "@assay_lint//:clang-tidy", allow_single_file = True),
    },
)
