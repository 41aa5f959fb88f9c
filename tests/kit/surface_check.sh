#!/usr/bin/env bash
# Holds the public headers, those that start with "Public:", to the list and the rules of docs/api.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
export LC_ALL=C

status=0
fault() {
  echo "$*" >&2
  status=1
}

# shellcheck disable=SC2016  # The backquotes are Markdown's.
listed=$(sed -nE 's/^\| \[`([^`]+\.h)`\]\(\.\.\/([^)]+)\).*/\2 assay\/\1/p' docs/api.md)
public=$(git grep --untracked -lE '^(//|/\*) Public:' -- '*.h' ':!tests' |
  sed -E 's#^((platform(/graph|/extension|/kit)?|plugins)/)?(.*)#& assay/\4#')
diff <(sort <<<"$listed") <(sort <<<"$public") >&2 ||
  fault "docs/api.md (<) and the headers that say 'Public:' (>) differ"

# What a public header needs and yet promises nothing. It obeys the same rules.
reachable="$public
backends/ascend/cann/functions.h assay/backends/ascend/cann/functions.h"

while read -r file _; do
  while read -r include; do
    name=${include:1:-1}
    case $include in
      \"*) [[ $reachable$'\n' == *" $name"$'\n'* ]] || fault "$file includes $name, which is not public" ;;
      \<gtest/gtest.h\> | \<gmock/gmock.h\>)
        [[ $file != platform/* || $file == platform/kit/* ]] ||
          fault "$file includes $name, and plugins have no GoogleTest"
        ;;
      \<dlpack/dlpack.h\> | \<std*.h\>) ;;
      \<*[./]*\>) fault "$file includes $name, which users may lack" ;;
    esac
  done < <(sed -nE 's/^\s*#\s*include\s*([<"][^>"]+[>"]).*/\1/p' "$file")

  # CANN's constants keep CANN's names.
  [[ $file != backends/ascend/cann/* ]] || continue
  while read -r macro; do
    [[ $macro == ASSAY_* ]] || fault "$file defines $macro, which does not start with ASSAY_"
  done < <(sed -nE 's/^\s*#\s*define\s+(\w+).*/\1/p' "$file")
done <<<"$reachable"
exit $status
