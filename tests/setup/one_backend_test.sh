#!/usr/bin/env bash
# Runs the README's first command with each program that has just one backend.
set -euo pipefail

for backend in llvm_cpu onnxruntime; do
  "tools/assay/with_$backend/assay" run examples/models/decoder_4bit.onnxtxt --backends="$backend" \
    --steps=8 --out="$TEST_TMPDIR/$backend" | grep -E '^[24] passed, 0 failed'
done
