#!/usr/bin/env bash
# Runs a C++ test, and a plugin in a matrix test, in a workspace that fetches the current commit
# with git. Then runs the C++ test with the workspace's own GoogleTest.
set -euo pipefail
root=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/../..")
cd "$root"
source tests/other_workspace/bazel.sh
.ci/packages.sh g++=g++ /usr/src/googletest=googletest
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

mkdir "$work/project"
cd "$work/project"
cp "$root"/examples/{plugin/relu_backend.cc,matrix/models/vector.onnxtxt,tests/fusion_test.cc} .
cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git_repository(name = "assay", remote = "file://$root", commit = "$(git -C "$root" rev-parse HEAD)")
load("@assay//tools/build:workspace.bzl", "assay_workspace")
assay_workspace()

new_local_repository(name = "googletest", path = "/usr/src/googletest", build_file = "//:gtest.BUILD")
END
cat >gtest.BUILD <<'END'
cc_library(
    name = "gtest",
    srcs = ["googlemock/src/gmock-all.cc", "googletest/src/gtest-all.cc"],
    textual_hdrs = glob(["*/include/**", "*/src/*"]),
    includes = ["googlemock", "googlemock/include", "googletest", "googletest/include"],
    visibility = ["//visibility:public"],
)
END
cat >BUILD <<'END'
load("@assay//tools/build:defs.bzl", "assay_cc_test", "assay_matrix_test", "assay_plugin")
assay_cc_test(name = "fusion_test")
assay_plugin(name = "relu.so", srcs = ["relu_backend.cc"])
assay_matrix_test(name = "test", backends = ["relu"], cases = ["vector.onnxtxt"], plugins = [":relu.so"])
END

their_bazel test --test_output=errors //:all
(cd "$root" && tools/bazel run //tools/assay -- run onnx:node --filter='test_relu__*' \
  --backends=relu --plugins="$work/project/bazel-bin/relu.so" --out="$work/out")

their_bazel test --test_output=errors --@assay//:googletest=@googletest//:gtest //:fusion_test
needed=$(readelf --dynamic bazel-bin/fusion_test)
if grep -E 'libg(test|mock)' <<<"$needed"; then
  echo "FAILED: the test has our GoogleTest beside the workspace's" >&2
  exit 1
fi
