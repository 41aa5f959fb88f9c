#!/usr/bin/env bash
# Uses each public Bazel rule and target in a workspace that fetches the current commit with git,
# and has its own protobuf. Then runs a C++ test with the workspace's own GoogleTest.
#   check.sh [module|workspace]...
set -euo pipefail
root=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/../..")
cd "$root"
source tests/other_workspace/bazel.sh
.ci/packages.sh g++=g++ /usr/src/googletest=googletest protoc=protobuf-compiler \
  /usr/include/google/protobuf=libprotobuf-dev /usr/include/glog=libgoogle-glog-dev \
  /usr/include/oneapi/tbb=libtbb-dev /usr/include/llvm-c=llvm-dev
(($# > 0)) || set -- module workspace
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
source="remote = \"file://$root\", commit = \"$(git rev-parse HEAD)\""

write_project() {
  cp "$root"/examples/{plugin/relu_backend.cc,matrix/models/vector.onnxtxt,tests/fusion_test.cc} .
  cp "$root"/examples/{ascend/dense_layer.c,plugin/plain_backend.c,tests/device_stub_test.cc} .
  cp -r "$root"/tests/install/project/{*.c,*.cc,onnx} .
  cp -r /usr/src/googletest gtest
  protoc --cpp_out=. onnx/onnx-ml.proto
  sed "s|THEIR_LLVM|$(llvm-config --link-shared --libfiles core)|" \
    "$root/tests/other_workspace/project.BUILD" >BUILD
}

write_module() {
  cat >MODULE.bazel <<END
bazel_dep(name = "rules_cc", version = "0.0.11")
bazel_dep(name = "assay", repo_name = "named_otherwise")
git_override(module_name = "assay", $source)
END
}

write_workspace() {
  cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git_repository(name = "named_otherwise", $source)
load("@named_otherwise//tools/build:workspace.bzl", "assay_workspace")
assay_workspace()
END
}

for kind in "$@"; do
  echo "-- Assay in a $kind"
  mkdir "$work/$kind"
  cd "$work/$kind"
  write_project
  "write_$kind"
  their_bazel "$kind" test --test_output=errors //:all
  their_bazel "$kind" run @named_otherwise//tools/assay -- run onnx:node --filter='test_relu__*' \
    --backends=relu --plugins=bazel-bin/relu.so --out=out
  [[ -e out/report.html ]]

  own_gtest=(--@named_otherwise//:googletest=//:gtest //:fusion_test)
  their_bazel "$kind" test --test_output=errors "${own_gtest[@]}"
  # Bazel leaves the program of a cached test in its cache, until it is built for its own sake.
  their_bazel "$kind" build "${own_gtest[@]}"
  needed=$(readelf --dynamic bazel-bin/fusion_test)
  if grep -E 'libg(test|mock)' <<<"$needed"; then
    echo "FAILED: the test has our GoogleTest beside the workspace's" >&2
    exit 1
  fi
done
