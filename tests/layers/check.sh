#!/usr/bin/env bash
# Shows that Bazel refuses each dependency that points the wrong way between the layers of
# docs/architecture.md. It adds probe packages to a scratch copy of the sources, which has its own
# output base, so the checkout and its build stay as they are.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
export LC_ALL=C

# These repeat platform/BUILD on purpose, so that a mistake there fails this check.
layers=(base graph extension cases matrix engine results workflows kit)
for_plugins=" base graph extension kit "
# Projects outside this one depend on these targets, directly or through tools/build/defs.bzl.
public=(//platform/extension/plugin:abi //platform/kit/gtest:main //platform/plugin:abi)

scratch=$(mktemp -d)
bazel() {
  tools/bazel --output_base="$scratch/output" "$1" --color=no --curses=no "${@:2}" 2>"$scratch/log"
}
query() { bazel query --noimplicit_deps "$@" || { cat "$scratch/log" >&2 && false; }; }
trap 'bazel shutdown; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
mkdir "$scratch/sources"
git ls-files -z --cached --others --exclude-standard |
  tar --null --ignore-failed-read -cf - -T - | tar -xf - -C "$scratch/sources"
cd "$scratch/sources"

status=0
fault() {
  echo "$*" >&2
  status=1
}

# probe PACKAGE NAME ATTRIBUTES [HEADER] adds a library whose source includes the header.
probe() {
  mkdir -p "$1"
  [[ -e $1/BUILD ]] || echo 'load("//tools/build:cc.bzl", "cc_module")' >"$1/BUILD"
  echo "cc_module(name = '$2', srcs = ['$2.cc'], hdrs = ['$2.h'], $3)" >>"$1/BUILD"
  touch "$1/$2.h"
  echo "${4:+#include \"$4\"}" >"$1/$2.cc"
}

# may_use USER USED takes two of the areas below.
may_use() {
  case $1:$2 in
    platform/*:platform/*) [[ ${layers[*]} != *"${1#*/} "*"${2#*/}"* ]] ;;
    platform/*:*) false ;;
    plugins:platform/* | backends:platform/*) [[ $for_plugins == *" ${2#*/} "* ]] ;;
    elsewhere:platform/*) false ;;
    *) true ;;
  esac
}

# Each area gets a library with the area's visibility, and a probe that uses each other area's.
areas=("${layers[@]/#/platform/}" plugins backends tools elsewhere)
right=()
wrong=()
for used in "${areas[@]}"; do
  group=//:outside_platform
  [[ $used != platform/* ]] || group=//platform:${used#*/}_users
  # The prefixes of cc_module differ by area, so this header is included by its path.
  probe "$used/probe_library" library "visibility = ['$group']"
  for user in "${areas[@]}"; do
    [[ $user != "$used" && $user$used == *platform/* ]] || continue
    probe "$user/probe" "uses_${used#*/}" "deps = ['//$used/probe_library:library']" \
      "$used/probe_library/library.h"
    label=//$user/probe:uses_${used#*/}
    if may_use "$user" "$used"; then right+=("$label"); else wrong+=("$label"); fi
  done
done

bazel build "${right[@]}" || fault "a dependency that points the right way does not build: $(<"$scratch/log")"

bazel build --nobuild --keep_going "${wrong[@]}" || true
for label in "${wrong[@]}"; do
  grep -qF "is not visible from target '$label'" "$scratch/log" ||
    fault "visibility does not refuse $label"
done

for header in assay/matrix/cell.h platform/matrix/cell.h; do
  probe platform/base/probe "includes_${header%%/*}" "" "$header"
  if bazel build "//platform/base/probe:includes_${header%%/*}" ||
    ! grep -qE "$header: No such file|undeclared inclusion" "$scratch/log"; then
    fault "including $header without its dependency is not refused: $(<"$scratch/log")"
  fi
done

# The remaining checks look at the real targets. Each must also find a fault that is planted here.
rm -r {platform/*,plugins,backends,tools}/probe
probe platform/engine/probe too_visible "visibility = ['//platform/cases:__pkg__']"
probe platform/engine/probe uses_tool "deps = ['//tools/probe_library:library']"
probe platform/engine/probe cycle "deps = ['//platform/engine/probe_library:library']"
probe platform/engine/probe_library cycle "deps = ['//platform/engine/probe:cycle']"

# only PLANTED WHAT FOUND fails unless the planted fault is all that was found.
only() {
  grep -qxF -- "$1" <<<"$3" || fault "the check for $2 misses $1"
  local others
  others=$(grep -vxF -- "$1" <<<"$3") || return 0
  fault "$2:"$'\n'"$others"
}

packages=$(query --output=package //...)
too_visible="set()"
for package in $packages; do
  user=$(sed -E 's#^(platform/[^/]+|[^/]+).*#\1#' <<<"$package")
  # Besides the layers, platform/ has only its package groups and a public label.
  [[ $user != platform && $user != platform/plugin ]] || continue
  [[ $user != platform/* || " ${areas[*]} " == *" $user "* ]] || fault "$package is in no layer"
  for layer in "${layers[@]}"; do
    [[ $user == "platform/$layer" ]] || may_use "$user" "platform/$layer" ||
      too_visible+=" + visible(//$package:BUILD, //platform/$layer/...)"
  done
done
found=$(query "($too_visible) - set(${public[*]})")
only //platform/engine/probe:too_visible "targets that are more visible than their layer" "$found"

# Each line has a target and one that it depends on directly.
edges=$(query --output=graph --nograph:factored --graph:node_limit=-1 //... |
  sed -nE 's#^ *"(//platform[/:].*)" -> "(//.*)"$#\1 \2#p')

# Visibility cannot keep platform/ from using a public target. A test runs under the assay program.
found=$(grep -vE -e ' //(platform[/:]|tools/build:|:googletest$)' -e '_test //tools/assay:assay$' <<<"$edges" || true)
only "//platform/engine/probe:uses_tool //tools/probe_library:library" \
  "dependencies on code outside platform/" "$found"

edges=$(sed -E 's#//([^:]*):[^ ]*#\1#g' <<<"$edges")
found=$({ tsort <<<"$edges" 2>&1 >/dev/null || true; } | sed -n 's/^tsort: platform/platform/p' |
  sed 's/_library$//' | sort -u)
only platform/engine/probe "packages in a cycle" "$found"

((status != 0)) || echo "${#right[@]} right dependencies build, and ${#wrong[@]} wrong ones are refused"
exit "$status"
