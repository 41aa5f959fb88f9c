#!/usr/bin/env bash
# Drives report.html in headless Chromium.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
.ci/packages.sh chromium=chromium node=nodejs
tools/bazel build --show_result=0 //tools/assay //tests/cli:faulty.so //tests/report:synthetic_run
node tests/report/page_check.mjs "$(realpath bazel-bin)"
