#!/usr/bin/env bash
# Tests the first-use set-up against an installer that only pretends.
set -euo pipefail

provision=$PWD/tools/env/provision.sh
work=$(mktemp -d -p "${TEST_TMPDIR:-/tmp}")
cd "$work"
export ASSAY_CACHE="$work/a cache"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# A PATH without the machine's own micromamba, mamba or conda.
mkdir tools installers release
for tool in bash cat chmod dirname env flock grep head mkdir mv realpath rm sha256sum sleep touch uname wc; do
  ln -s "$(command -v "$tool")" tools/
done
if command -v curl >/dev/null; then
  ln -s "$(command -v curl)" tools/
else
  # shellcheck disable=SC2016
  printf '#!/usr/bin/env bash\nurl=${*: -1}; cat "${url#file://}" >"${*: -2:1}"\n' >tools/curl
  chmod +x tools/curl
fi
cat >release/micromamba <<'END'
#!/usr/bin/env bash
while [[ $1 != --prefix ]]; do shift; done
echo "$0" >>"$ASSAY_CACHE/installs"
mkdir "$2" || exit
[[ -z ${INTERRUPT:-} ]] || { touch "$2/half"; kill -KILL "$PPID"; exit 1; }
sleep "${DELAY:-0}"
touch "$2/whole"
END
chmod +x release/micromamba
export PATH=$work/installers:$work/tools
export ASSAY_MICROMAMBA_URL=file://$work/release/micromamba

echo "a download with the wrong checksum is not run"
sha256sum <<<"other" >release/micromamba.sha256
if "$provision" bazel 2>log; then fail "it succeeded"; fi
grep -q "not the published" log || fail "it did not say why"
[[ ! -e $ASSAY_CACHE/installs ]] || fail "it ran the download"

echo "without an installer, micromamba is fetched"
sha256sum <release/micromamba >release/micromamba.sha256
folder=$("$provision" bazel 2>log)
[[ -e $folder/whole ]] || fail "nothing is installed"
grep -q "installing bazel=" log || fail "it did not say what it was doing"

echo "the second use is silent, and installs nothing"
[[ $("$provision" bazel 2>&1) == "$folder" ]] || fail "it said more than the folder"
[[ $(wc -l <"$ASSAY_CACHE/installs") == 1 ]] || fail "it installed again"

echo "an interrupted set-up starts again, with the installer that is there"
rm -rf "$ASSAY_CACHE"
mv release/micromamba installers/conda
if INTERRUPT=1 "$provision" deps 2>log; then fail "it was not interrupted"; fi
folder=$("$provision" deps 2>log)
[[ -e $folder/whole && ! -e $folder/half ]] || fail "it kept the interrupted one"

echo "two at once install once, and both wait for it"
rm -rf "$ASSAY_CACHE"
DELAY=1 "$provision" deps >first 2>log &
folder=$(DELAY=1 "$provision" deps 2>log)
[[ -e $folder/whole ]] || fail "it did not wait"
wait "$!"
[[ $(<first) == "$folder" && $(wc -l <"$ASSAY_CACHE/installs") == 1 ]] || fail "both installed"
