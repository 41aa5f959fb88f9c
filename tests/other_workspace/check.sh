#!/usr/bin/env bash
# Uses each public Bazel rule and target in a workspace that fetches the current commit with git.
# Then runs a C++ test with the workspace's own GoogleTest.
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
cp "$root"/examples/{ascend/dense_layer.c,plugin/plain_backend.c,tests/device_stub_test.cc} .
cp "$root"/tests/install/project/{answer.c,answer_stub.cc,answer_test.cc} .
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
load("@assay//tools/build:defs.bzl", "assay_api_stubs", "assay_cc_test", "assay_matrix_test", "assay_plugin")
assay_cc_test(name = "fusion_test")
assay_plugin(name = "relu.so", srcs = ["relu_backend.cc"])
assay_matrix_test(name = "test", backends = ["relu"], cases = ["vector.onnxtxt"], plugins = [":relu.so"])
assay_plugin(name = "plain.so", srcs = ["plain_backend.c"], copts = ["-Werror"])

cc_library(name = "answer", srcs = ["answer.c"], linkstatic = True)
assay_api_stubs(name = "answer_stub", deps = [":answer"])
assay_cc_test(
    name = "stubs_test",
    srcs = ["answer_test.cc", "device_stub_test.cc"],
    deps = [":answer_stub", "@assay//backends/ascend/stub"],
)
cc_test(name = "dense_layer", srcs = ["dense_layer.c"], deps = ["@assay//backends/ascend/simulator"])
END

their_bazel test --test_output=errors //:all
(cd "$root" && tools/bazel run //tools/assay -- run onnx:node --filter='test_relu__*' \
  --backends=relu --plugins="$work/project/bazel-bin/relu.so" --out="$work/out")

their_bazel test --test_output=errors --@assay//:googletest=@googletest//:gtest //:fusion_test
# Bazel leaves the program of a cached test in its cache, until it is built for its own sake.
their_bazel build --@assay//:googletest=@googletest//:gtest //:fusion_test
needed=$(readelf --dynamic bazel-bin/fusion_test)
if grep -E 'libg(test|mock)' <<<"$needed"; then
  echo "FAILED: the test has our GoogleTest beside the workspace's" >&2
  exit 1
fi
