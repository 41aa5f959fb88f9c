#!/usr/bin/env bash
# Installs Debian's packages for the commands or files that are missing:
#   packages.sh COMMAND=PACKAGE... /FILE=PACKAGE...
# Their services are neither started nor left enabled.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

missing=()
for pair in "$@"; do
  sign=${pair%%=*}
  [[ $sign == /* && -e $sign ]] || command -v "$sign" >/dev/null || missing+=("${pair#*=}")
done
((${#missing[@]} > 0)) || exit 0

echo "installing ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo --non-interactive "${as_root[@]}")
if ! command -v apt-get >/dev/null || ! "${as_root[@]}" true; then
  echo "that needs apt-get, and root or sudo; install them yourself, and try again" >&2
  exit 1
fi

# Debian's packages ask this program whether they may start a service.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
  trap '"${as_root[@]}" rm -f "$policy"' EXIT
  printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" tee "$policy" >/dev/null
  "${as_root[@]}" chmod +x "$policy"
fi
apt=("${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0)
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
if [[ -d /run/systemd/system ]]; then
  for package in "${missing[@]}"; do
    [[ ! -e /lib/systemd/system/$package.service ]] || "${as_root[@]}" systemctl disable "$package"
  done
fi
