"""Provides clang-tidy, set up for the standard library that the build uses."""

load("//tools/env:provision.bzl", "CACHE_VARIABLES", "provision")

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

def _lint_repository_impl(ctx):
    ctx.file("clang-tidy", _WRAPPER.format(
        deps = provision(ctx, "deps"),
        lint = provision(ctx, "lint"),
        target = "x86_64-conda-linux-gnu",
    ))
    ctx.file("BUILD", 'exports_files(["clang-tidy"])\n')

lint_repository = repository_rule(
    implementation = _lint_repository_impl,
    environ = CACHE_VARIABLES,
    local = True,
)
