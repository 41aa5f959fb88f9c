#!/usr/bin/env bash
# Drives the pages in headless Chromium. Given a folder, it saves screenshots of every view there.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
.ci/packages.sh chromium=chromium node=nodejs
tools/bazel build --show_result=0 //tools/assay //tests/cli:faulty.so //tests/triage:many_bugs.so \
  //tests/report:{failing_test,synthetic_run}
ASSAY_PYTHON=$(tools/env/provision.sh deps)/bin/python \
  node tests/report/page_check.mjs "$(realpath bazel-bin)" "$@"
