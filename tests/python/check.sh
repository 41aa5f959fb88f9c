#!/usr/bin/env bash
# Tests the Python module and its pytest plugin: check.sh [WHEEL]
# With a wheel, it installs that into a new environment, and uses nothing of the build's.
set -euo pipefail
wheel=${1:+$(realpath -- "$1")}
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
python=$(tools/env/provision.sh python)/bin/python
pytest=(-B -m pytest -q -p no:cacheprovider tests/python)

if [[ -z $wheel ]]; then
  tools/bazel build --show_result=0 //tools/assay
  PATH=$(realpath bazel-bin/tools/assay):$PATH PYTHONPATH=$PWD/python \
    PYTEST_PLUGINS=assay.pytest_plugin exec "$python" "${pytest[@]}"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$python" -m venv --system-site-packages "$work/env"
alone() { env -i HOME="$work" PATH="$work/env/bin:/usr/bin:/bin" "$@"; }
alone pip install --quiet --no-index "$wheel"
if grep -rlF "$(tools/env/provision.sh deps)" "$work"/env/lib/*/site-packages/assay; then
  echo "FAILED: those files name the build's folders" >&2
  exit 1
fi
alone assay run onnx:node --filter='test_relu__*' --backends=llvm_cpu,onnxruntime,ascend \
  --out="$work/out"
alone python -B tests/docs/commands.py docs/tutorial-python.md
alone python "${pytest[@]}"
