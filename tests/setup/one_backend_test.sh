#!/usr/bin/env bash
# Runs the README's first command with each program that has just one backend.
set -euo pipefail

for backend in llvm_cpu onnxruntime; do
  "tools/assay/with_$backend/assay" run examples/models/decoder_4bit.onnxtxt --backends="$backend" \
    --steps=8 --out="$TEST_TMPDIR/$backend" | grep -E '^[24] passed, 0 failed'
done

# The help reads every flag, so it shows that none is defined with another command.
tools/assay/with_onnxruntime/assay run --help | grep -F -- --triage-seconds

# What these programs lack is refused before any work, with the way to get it.
for words in "triage" "run --triage"; do
  status=0
  # shellcheck disable=SC2086
  tools/assay/with_onnxruntime/assay $words examples/models/decoder_4bit.onnxtxt \
    --backends=onnxruntime --out="$TEST_TMPDIR/refused" 2>"$TEST_TMPDIR/errors" || status=$?
  ((status == 2))
  grep -F 'build //tools/assay' "$TEST_TMPDIR/errors"
  [[ ! -e $TEST_TMPDIR/refused/results.jsonl ]]
done
