#!/usr/bin/env bash
# Sets up one part of the toolchain in the user's cache, once, and prints its folder.
#
#   provision.sh NAME               a conda-forge environment, from NAME.txt beside this script
#   provision.sh licenses SPEC...   those packages' licence texts, each in NAME-VERSION-BUILD
#   provision.sh private NAME...    those libraries of deps, and all below them, under private names
#   provision.sh rules_cc           Debian's rules_cc; the folder is empty where there is none
#   provision.sh cache              nothing; prints the cache folder
#
# A folder counts only once its marker file exists, so an interrupted set-up starts again.
set -euo pipefail

readonly micromamba_release=2.3.3-0
readonly micromamba_home=https://github.com/mamba-org/micromamba-releases/releases/download
readonly marker=.assay-complete
specs=$(dirname "${BASH_SOURCE[0]}")
cache=$(realpath -m -- "${ASSAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/assay}")
downloads=$cache/downloads

say() { echo "assay: $*" >&2; }

die() {
  say "$*"
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 2 --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --output-document "$2" "$1"
  else
    die "install one of micromamba, mamba, conda, curl or wget, then try again"
  fi
}

fetch_micromamba() {
  local target=$1
  local url=${ASSAY_MICROMAMBA_URL:-$micromamba_home/$micromamba_release/micromamba-linux-64}
  say "found no micromamba, mamba or conda; fetching $url"
  download "$url" "$target.part" || die "cannot download $url"
  download "$url.sha256" "$target.sha256" || die "cannot download $url.sha256"
  local published actual
  published=$(head -c 64 "$target.sha256")
  actual=$(sha256sum <"$target.part" | head -c 64)
  if [[ $published != "$actual" ]]; then
    rm -f "$target.part"
    die "$url has checksum $actual, not the published $published"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Sets $installer.
find_installer() {
  for installer in micromamba mamba conda; do
    command -v "$installer" >/dev/null && return
  done
  installer=$cache/micromamba-$micromamba_release
  [[ -x $installer ]] || fetch_micromamba "$installer"
}

# install_packages FOLDER ARGUMENT... leaves them unpacked in $downloads too.
install_packages() {
  [[ $(uname -sm) == "Linux x86_64" ]] || die "the toolchain needs Linux on x86-64"
  find_installer
  # A package cache of our own, which an interruption may have left half unpacked.
  rm -rf "$downloads"
  MAMBA_ROOT_PREFIX=$downloads CONDA_PKGS_DIRS=$downloads/pkgs "$installer" create --yes --quiet \
    --prefix "$1" --override-channels --channel conda-forge "${@:2}" </dev/null >&2 ||
    die "$installer could not install ${*:2}"
}

create_environment() {
  local folder=$1 name=$2 packages
  mapfile -t packages < <(grep -v '^#' "$specs/$name.txt")
  say "installing ${packages[*]}"
  say "  from conda-forge into $folder (first use only)"
  install_packages "$folder" "${packages[@]}"
  rm -rf "$downloads"
}

# A package's licence is in its metadata, which an environment does not keep.
collect_licenses() {
  local folder=$1 texts
  say "fetching the licences of the bundled libraries into $folder (first use only)"
  install_packages "$downloads/scratch" --no-deps "${@:2}"
  mkdir "$folder"
  while read -r -d '' texts; do
    mv "$texts" "$folder/$(basename "${texts%/info/licenses}")"
  done < <(find "$downloads/pkgs" -path '*/info/licenses' -prune -print0)
  rm -rf "$downloads"
}

# rename_libraries FOLDER DEPS PATCHELF NAME...
rename_libraries() {
  say "giving Assay's libraries private names in $1 (first use only)"
  "$2/bin/python" -B -s "$specs/../package/private_libraries.py" create "$@" >&2
}

# Bazel would download rules_cc from GitHub, which many build machines cannot reach.
unpack_rules_cc() {
  local folder=$1
  mkdir -p "$folder"
  command -v apt-get >/dev/null || return 0
  say "unpacking Debian's bazel-rules-cc into $folder (first use only)"
  local apt=$folder/apt
  mkdir -p "$apt/lists/partial" "$apt/cache"
  # Package lists of our own, because updating the system's needs root.
  local options=(-qq -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache"
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  if apt-get "${options[@]}" update >&2 &&
    (cd "$apt" && apt-get "${options[@]}" download bazel-rules-cc >&2); then
    dpkg -x "$apt"/bazel-rules-cc*.deb "$apt/unpacked"
    mv "$apt"/unpacked/usr/share/bazel/rules/cc/* "$folder"
  else
    say "that failed, so Bazel will download rules_cc; to try again, delete $folder"
  fi
  rm -rf "$apt"
}

# once FOLDER COMMAND [ARGUMENT...]
once() {
  local folder=$1 command=$2
  shift 2
  if [[ ! -e $folder/$marker ]]; then
    mkdir -p "$cache"
    # The installer inherits the lock, so it holds even if only this script is killed.
    exec 9>"$cache/lock"
    if ! flock --nonblock 9; then
      say "waiting for another set-up in $cache"
      flock 9
    fi
    if [[ ! -e $folder/$marker ]]; then
      rm -rf "$folder"
      "$command" "$folder" "$@"
      touch "$folder/$marker"
    fi
  fi
  echo "$folder"
}

name=${1:-}
if [[ $name == cache ]]; then
  echo "$cache"
elif [[ $name == rules_cc ]]; then
  once "$cache/rules_cc" unpack_rules_cc
elif [[ $name == licenses ]]; then
  digest=$(sha256sum <<<"${*:2}")
  once "$cache/licenses-${digest:0:12}" collect_licenses "${@:2}"
elif [[ $name == private ]]; then
  deps=$("$0" deps)
  patchelf=$("$0" package)/bin/patchelf
  digest=$(cat "$specs"/../package/{elf,private_libraries}.py - <<<"$deps $patchelf $*" | sha256sum)
  once "$cache/private-${digest:0:12}" rename_libraries "$deps" "$patchelf" "${@:2}"
elif [[ -f $specs/$name.txt ]]; then
  # Named after its packages, so that checkouts with different ones can share the cache.
  digest=$(grep -v '^#' "$specs/$name.txt" | sha256sum)
  once "$cache/$name-${digest:0:12}" create_environment "$name"
else
  die "usage: provision.sh NAME | licenses SPEC... | private NAME... | rules_cc | cache"
fi
