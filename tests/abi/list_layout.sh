#!/usr/bin/env bash
# Prints FIELD(struct, field) and CONSTANT(name, value) for all that an ABI header has.
set -euo pipefail
sed -z -E 's@/\*([^*]|\*+[^*/])*\*+/@@g' "$1" | awk -v RS=';' '
  match($0, /struct Assay[A-Za-z]+ [{]/) { name = substr($0, RSTART + 7, RLENGTH - 9) }
  /[}]/ { name = "" }
  name != "" && match($0, /[(][*][a-z_]+/) { print "FIELD(" name ", " substr($0, RSTART + 2, RLENGTH - 2) ")"; next }
  name != "" { print "FIELD(" name ", " $NF ")" }'
grep -o -E 'ASSAY_[A-Z_]+ = [0-9]+' "$1" | sed -E 's/(.*) = (.*)/CONSTANT(\1, \2)/'
