# shellcheck shell=bash
# Bazel as another workspace has it: with the system's compiler, and without our .bazelrc.
# $root is the checkout, and $work a folder for Bazel's outputs.
#
# THEIR_BAZEL may name the conda environment of another release of Bazel. THEIR_MODULES may name a
# folder with the sources of the modules that this release needs, each under its name.
# shellcheck disable=SC2154

# Bazel's own tools depend on many modules that a C++ project never loads. These stand-ins let the
# check do without a registry.
write_stand_in_modules() {
  local install_base=$1 rules_cc=$2 names name
  mkdir -p "$work/registry" "$work/modules"
  [[ -z ${THEIR_MODULES:-} ]] || ln -s "$THEIR_MODULES"/* "$work/modules"
  mapfile -t names < <(sed -n '/repo_name = None/d; s/^bazel_dep(name = "\([^"]*\)".*/\1/p' \
    "$install_base/embedded_tools/MODULE.bazel")
  for name in "${names[@]}"; do
    local folder=$work/modules/$name
    [[ ! -e $folder ]] || continue
    mkdir "$folder"
    echo "module(name = \"$name\")" >"$folder/MODULE.bazel"
    case $name in
      platforms) cp -r "$install_base"/platforms/* "$folder" ;;
      rules_cc) cp -r "$rules_cc"/{BUILD,cc} "$folder" ;;
      *) continue ;;
    esac
    [[ $name == platforms ]] || echo 'bazel_dep(name = "platforms")' >>"$folder/MODULE.bazel"
  done
  echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' \
    >>"$work/modules/platforms/MODULE.bazel"
}

# their_bazel module|workspace COMMAND [ARGUMENT...]
their_bazel() {
  local provision=$root/tools/env/provision.sh bazel rules_cc install_base options=() folder
  bazel=${THEIR_BAZEL:-$("$provision" bazel)}
  rules_cc=$("$provision" rules_cc)
  install_base=("$bazel"/share/bazel/install/*/)
  if [[ $1 == workspace ]]; then
    # What any workspace needs where GitHub is out of reach.
    options=(--noenable_bzlmod "--override_repository=rules_java_builtin=$root/third_party/no_java")
    [[ ! -e $rules_cc/WORKSPACE ]] || options+=("--override_repository=rules_cc=$rules_cc")
  elif [[ -e $rules_cc/WORKSPACE ]]; then
    [[ -e $work/modules ]] || write_stand_in_modules "${install_base[0]}" "$rules_cc"
    options=(--noenable_workspace "--registry=file://$work/registry" --lockfile_mode=off)
    for folder in "$work"/modules/*; do options+=("--override_module=${folder##*/}=$folder"); done
  fi
  JAVA_HOME=$bazel/lib/jvm "$bazel/bin/bazel-real" --batch --install_base="${install_base[0]}" \
    --output_user_root="$work/output" "$2" "${options[@]}" \
    --disk_cache="$("$provision" cache)/disk" "${@:3}"
}
