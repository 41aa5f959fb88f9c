#!/usr/bin/env bash
# The checks on the docs that need the whole checkout, and so cannot be a Bazel test.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
exec "$(tools/env/provision.sh deps)/bin/python" -B -s tests/docs/references.py
