"""Provides clang-tidy, set up for the standard library that the build uses."""

_WRAPPER = """#!/bin/sh
# clang-tidy STAMP SOURCE COMPILER_OPTION...
stamp=$1 source=$2
shift 2
if ! report=$("{lint}/bin/clang-tidy" --quiet --config-file=.clang-tidy "$source" -- \\
  --target={target} --gcc-toolchain="{deps}" --sysroot="{deps}/{target}/sysroot" "$@" 2>&1); then
  echo "$report"
  exit 1
fi
: >"$stamp"
"""

def _provision(ctx, name):
    ctx.read(Label("//tools/env:%s.txt" % name))
    result = ctx.execute([ctx.path(Label("//tools/env:provision.sh")), name], timeout = 3600)
    if result.return_code != 0:
        fail(result.stderr)
    return result.stdout.strip()

def _lint_repository_impl(ctx):
    ctx.file("clang-tidy", _WRAPPER.format(
        deps = _provision(ctx, "deps"),
        lint = _provision(ctx, "lint"),
        target = "x86_64-conda-linux-gnu",
    ))
    ctx.file("BUILD", 'exports_files(["clang-tidy"])\n')

lint_repository = repository_rule(
    implementation = _lint_repository_impl,
    environ = ["ASSAY_CACHE"],
    local = True,
)
