#!/usr/bin/env bash
# Starts bench.py among Bazel's runfiles, in the environment that has the Python peers.
set -euo pipefail
environment=$(tools/env/provision.sh bench)
export PYTHONDONTWRITEBYTECODE=1
exec "$environment/bin/python" -s tools/bench/bench.py "$@"
