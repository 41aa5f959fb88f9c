#!/usr/bin/env bash
# Tests tools that we did not write: the bugs of examples/findings, a nightly campaign with its known
# findings, and an older ONNX Runtime.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
ASSAY_PYTHON=$(tools/env/provision.sh outside)/bin/python
export ASSAY_PYTHON
older=$(tools/env/provision.sh older_onnxruntime)/lib/libonnxruntime.so
assay=${1:-bazel-bin/tools/assay/assay}
(($# > 0)) || tools/bazel build --show_result=0 //tools/assay

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  cat "$work/log" >&2
  echo "$*" >&2
  exit 1
}

# exits_with STATUS ARGUMENT... runs Assay, and leaves what it prints in the log.
exits_with() {
  local status=0
  "$assay" "${@:2}" >"$work/log" 2>&1 || status=$?
  ((status == $1)) || fail "assay ${*:2} exits with $status, not $1"
}

# printed PATTERN
printed() {
  grep -Eq -- "$1" "$work/log" || fail "no line matches: $1"
}

# campaign NAME FLAG... finds bugs, and then passes once they are known.
campaign() {
  local out=$work/$1
  exits_with 1 fuzz "${@:2}" --seed=1 --out="$out"
  "$assay" expect "$out" >"$out.toml"
  exits_with 0 fuzz "${@:2}" --seed=1 --expect="$out.toml" --steer=false --out="$out-again"
  echo "$1: a campaign passes with its $(grep -c '^\[\[finding\]\]' "$out.toml") known findings"
}

older_release() {
  local backend=onnxruntime:library=$older cases=examples/findings/onnxruntime
  exits_with 0 doctor "$backend"
  printed 'version: 1\.20\.1$'

  exits_with 0 triage "$cases/pad_wider_than_pool.onnxtxt" --backends="$backend" --opt=3 \
    --out="$work/blame"
  printed 'blame: +Pad_Fusion$'

  # Only the newer release has this bug.
  exits_with 0 run "$cases/max_int64.onnxtxt" --backends="$backend" --opt=3 --out="$work/before"
  exits_with 1 run "$cases/max_int64.onnxtxt" --backends=onnxruntime --opt=3 --out="$work/after"
  exits_with 1 diff "$work/before" "$work/after"
  printed 'max_int64__onnxruntime_O3 +pass -> fail'
  echo "ONNX Runtime 1.20.1: its version, its blame and the diff are right"
}

"$ASSAY_PYTHON" tests/outside/findings.py "$assay" "$work/findings"
campaign onnxruntime --backends=onnxruntime --opt=0,3 --cases=400
campaign onnxslim --passes=command:python=onnxslim.slim --cases=120
older_release
