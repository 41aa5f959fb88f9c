#!/usr/bin/env bash
# Builds and tests each project of `assay new`, as its README says, and the backend in plain C:
#   check.sh PREFIX [cmake|bazel]...
# PREFIX is an unpacked archive. Bazel gets this checkout as Assay's source.
set -euo pipefail
root=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/../..")
assay=$(realpath -- "${1:?usage: check.sh PREFIX [cmake|bazel]...}")/bin/assay
shift
(($# > 0)) || set -- cmake bazel
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
# shellcheck source=tests/other_workspace/bazel.sh
source "$root/tests/other_workspace/bazel.sh"

# A mistake for each, which its test must find.
declare -A mistakes=(
  [backend]='s/x\[i\] + y\[i\]/x[i] - y[i]/'
  [faker]='s/rng(request.seed)/rng(0)/'
  [stub]='s/++counts_/--counts_/'
  [checker]='s/std::isfinite/!std::isnan/'
  [pass]='s/Op("Relu", {"x"})/Op("Neg", {"x"})/'
  [operator]='s/by \* x/by + x/'
)

# Each project takes the place of the last, so that they share one build of Assay's own code.
new_project() {
  find "$project" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
  "$assay" new "$1" Mine_2 --out="$work/new" --source="$root" >/dev/null
  find "$work/new" -mindepth 1 -maxdepth 1 -exec mv -t "$project" {} +
}

check_cmake() {
  cmake -B build
  cmake --build build --parallel "$(nproc)"
  ctest --test-dir build --no-tests=error --output-on-failure
  "$assay" doctor build/Mine_2_plugin.so
  sed -i "${mistakes[$1]}" plugin.cc
  cmake --build build --target Mine_2_plugin
  if ctest --test-dir build -R plugin_test &>/dev/null; then
    echo "the test of the $1 passes in spite of a mistake" >&2
    return 1
  fi
}

check_c() {
  cc -std=c11 -Wall -pedantic -Werror -shared -fPIC -I "${assay%/bin/assay}/include" \
    "$root/examples/plugin/plain_backend.c" -o "$work/plain.so"
  "$assay" doctor "$work/plain.so"
  "$assay" run onnx:node --plugins="$work/plain.so" --backends=plain --out="$work/out" |
    grep "^11 passed, 0 failed"
}

check_bazel() {
  # The build of tests/other_workspace is then in the disk cache.
  their_bazel module test //...
}

check_c
for tool in "$@"; do
  # CMake's projects must cope with what Bazel itself does not.
  project=$work/project
  [[ $tool == bazel ]] || project="$work/my project,2"
  mkdir "$project"
  cd "$project"
  for kind in backend faker stub checker pass operator; do
    echo "== $kind, with $tool"
    new_project "$kind"
    "check_$tool" "$kind"
  done
done
