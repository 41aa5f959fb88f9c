#!/usr/bin/env bash
# Runs the node suite on ONNX's Python evaluator and on onnxruntime.backend through `command`, and
# holds each verdict against that of ONNX's own test runner.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
ASSAY_PYTHON=$(tools/env/provision.sh bench)/bin/python
export ASSAY_PYTHON
assay=${1:-bazel-bin/tools/assay/assay}
(($# > 0)) || tools/bazel build --show_result=0 //tools/assay

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# run NAME BACKEND, at the tolerance of ONNX's runner. Both backends fail some cases.
run() {
  "$assay" run onnx:node --backends="$2" --opt=3 --rtol=1e-3 --atol=1e-7 --out="$work/$1" \
    >/dev/null || (($? == 1))
}
run evaluator command:python=onnx.reference.ReferenceEvaluator
run onnxruntime command:python=onnxruntime.backend
run native onnxruntime
"$ASSAY_PYTHON" tests/command/compare.py "$work"/{evaluator,onnxruntime,native}
