#!/usr/bin/env bash
# Each C++ snippet of the guides stands word for word in an example, which is compiled and run.
set -euo pipefail

examples=$(cat examples/tests/*.cc)
for guide in docs/*.md; do
  rest=$(<"$guide")
  count=0
  while [[ $rest == *'```cpp'* ]]; do
    rest=${rest#*'```cpp'}
    snippet=${rest%%'```'*}
    if [[ $examples != *"$snippet"* ]]; then
      echo "no example has this snippet of $guide:$snippet" >&2
      exit 1
    fi
    count=$((count + 1))
  done
  ((count > 0))
done
