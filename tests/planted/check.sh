#!/usr/bin/env bash
# Exports small models, plants bugs in ONNX Runtime's runs of them, and counts what Assay catches:
#   check.sh [--seed=N] [--keep=DIR]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
python=$(tools/env/provision.sh planted)/bin/python
tools/bazel build --show_result=0 //tools/assay

models=$(mktemp -d)
trap 'rm -rf "$models"' EXIT

# The quantiser orders its nodes by hashes of their names.
export PYTHONHASHSEED=0 HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1
"$python" tests/planted/export.py "$models"
"$python" tests/planted/check.py "$models" bazel-bin/tools/assay/assay "$@"
