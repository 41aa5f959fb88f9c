#!/usr/bin/env bash
# Builds the example plugin in a workspace that has neither our wrapper's compiler nor our .bazelrc,
# and runs it with our assay, and in a matrix test there. Runs a C++ test there too.
set -euo pipefail
root=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/../..")
provision=$root/tools/env/provision.sh
work=$(mktemp -d)
bazel=$("$provision" bazel)
rules_cc=$("$provision" rules_cc)
install_base=("$bazel"/share/bazel/install/*)

their_bazel() {
  JAVA_HOME=$bazel/lib/jvm "$bazel/bin/bazel-real" --batch --install_base="${install_base[0]}" \
    --output_user_root="$work/output" "$@"
}
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

mkdir "$work/project"
cd "$work/project"
ln -s "$root" ../assay
cp "$root/examples/plugin/relu_backend.cc" "$root/examples/matrix/models/vector.onnxtxt" .
cp "$root/examples/tests/fusion_test.cc" .
cat >WORKSPACE <<'END'
local_repository(name = "assay", path = "../assay")
load("@assay//tools/build:workspace.bzl", "assay_workspace")
assay_workspace()
END
cat >BUILD <<'END'
load("@assay//tools/build:defs.bzl", "assay_cc_test", "assay_matrix_test", "assay_plugin")
assay_cc_test(name = "fusion_test")
assay_plugin(name = "relu.so", srcs = ["relu_backend.cc"])
assay_matrix_test(name = "test", backends = ["relu"], cases = ["vector.onnxtxt"], plugins = [":relu.so"])
END

# What any workspace needs where GitHub is out of reach.
offline=(--noenable_bzlmod "--override_repository=rules_java_builtin=$root/third_party/no_java")
[[ ! -e $rules_cc/WORKSPACE ]] || offline+=("--override_repository=rules_cc=$rules_cc")
their_bazel test "${offline[@]}" --disk_cache="$("$provision" cache)/disk" --test_output=errors //:all

cd "$root"
tools/bazel run //tools/assay -- run onnx:node --filter='test_relu__*' --backends=relu \
  --plugins="$work/project/bazel-bin/relu.so" --out="$work/out"
