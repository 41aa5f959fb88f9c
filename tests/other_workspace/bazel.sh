# shellcheck shell=bash
# Bazel as another workspace has it: with the system's compiler, and without our .bazelrc.

# their_bazel COMMAND [ARGUMENT...] keeps its outputs in $work/output. $root is the checkout.
# shellcheck disable=SC2154
their_bazel() {
  local provision=$root/tools/env/provision.sh bazel rules_cc install_base options
  bazel=$("$provision" bazel)
  rules_cc=$("$provision" rules_cc)
  install_base=("$bazel"/share/bazel/install/*)
  # What any workspace needs where GitHub is out of reach.
  options=(--noenable_bzlmod "--override_repository=rules_java_builtin=$root/third_party/no_java")
  [[ ! -e $rules_cc/WORKSPACE ]] || options+=("--override_repository=rules_cc=$rules_cc")
  JAVA_HOME=$bazel/lib/jvm "$bazel/bin/bazel-real" --batch --install_base="${install_base[0]}" \
    --output_user_root="$work/output" "$1" "${options[@]}" \
    --disk_cache="$("$provision" cache)/disk" "${@:2}"
}
