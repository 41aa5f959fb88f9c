# shellcheck shell=bash
# What .ci/run and .ci/full share: running steps, and counting what passed.

passed=0
failed=0
failed_steps=()

# step NAME COMMAND... counts as one check.
step() {
  echo "== $1"
  if "${@:2}"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    failed_steps+=("$1")
  fi
}

# bazel_tests [OPTION...] counts each test case in the reports of `tools/bazel test //...`.
bazel_tests() {
  echo "== tools/bazel test $* //..."
  local events status=0 report totals cases bad failed_before=$failed
  events=$(mktemp)
  tools/bazel test --keep_going --build_event_json_file="$events" "$@" //... || status=$?
  while read -r report; do
    totals=$(grep -m 1 '<testsuite ' -B 9 "$(printf '%b' "${report//%/\\x}")" | grep -m 1 ' tests="')
    cases=$(attribute tests "$totals")
    bad=$(($(attribute failures "$totals") + $(attribute errors "$totals")))
    passed=$((passed + cases - bad))
    failed=$((failed + bad))
  done < <(grep -o '"file://[^"]*/test\.xml"' "$events" | sed 's|^"file://||; s|"$||' | sort -u)
  rm -f "$events"
  # A target that does not build, or that fails after its last case, is in no report.
  if ((status != 0 && failed == failed_before)); then failed=$((failed + 1)); fi
  ((failed == failed_before)) || failed_steps+=("tools/bazel test $* //...")
}

attribute() {
  if [[ $2 =~ \ $1=\"([0-9]+)\" ]]; then echo "${BASH_REMATCH[1]}"; else echo 0; fi
}

finish() {
  ((failed == 0)) || printf 'FAILED: %s\n' "${failed_steps[@]}"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
