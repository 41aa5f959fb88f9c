#!/usr/bin/env bash
# Checks what the kit costs a test's author at compile time: that its header stays light, and that
# mistakes give short errors. With --time, it measures a ten-line test beside an empty GoogleMock one.
set -euo pipefail
root=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/../..")
deps=$("$root/tools/env/provision.sh" deps)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir assay
ln -s "$root"/assay.h "$root"/platform/{base,graph/*,extension/*,kit/*} "$root"/plugins/{checker,faker,stub} assay/
# Two packages share this folder of headers.
rm assay/pass
mkdir assay/pass
ln -s "$root"/{platform/graph,plugins}/pass/*.h assay/pass/

compile() {
  LC_ALL=C "$deps/bin/x86_64-conda-linux-gnu-g++" -std=c++20 -I. -isystem "$deps/include" "$@"
}

fail() {
  echo "$*" >&2
  exit 1
}

printf '#include <gmock/gmock.h>\nTEST(Empty, Test) {}\n' >empty.cc
{
  printf '#include "assay/assay.h"\nusing namespace assay;\n'
  sed -n '/^ASSAY_TEST/,/^}/p' "$root/README.md"
} >short.cc
grep -q '^ASSAY_TEST' short.cc || fail "README.md has no C++ test"

if [[ ${1:-} == --time ]]; then
  TIMEFORMAT='%U %S'
  for level in -O0 -O2; do
    for _ in 1 2 3 4 5; do
      for file in empty short; do
        { time compile "$level" -c $file.cc; } 2>&1 | awk '{ print $1 + $2 }' >>$file$level
      done
    done
    for file in empty short; do sort -n $file$level | sed -n 3p; done | xargs |
      awk -v level="$level" '{ printf "%s: %.2f s beside %.2f s, %.2fx\n", level, $2, $1, $2 / $1 }'
  done
  exit
fi

compile -fsyntax-only short.cc || fail "the test in README.md does not compile"

# One header such as <chrono> would add a third.
theirs=$(compile -E -P empty.cc | wc -c)
ours=$(compile -E -P short.cc | wc -c)
((ours * 100 <= theirs * 110)) || fail "assay.h expands to $ours bytes, and gmock.h to $theirs"

# A mistake a line, from line 3.
cat >mistakes.cc <<'END'
#include "assay/assay.h"
using namespace assay;
ASSAY_TEST(Matrix, NoMode, Only("level")) {}
ASSAY_TEST(Matrix, NoAxis, "O3") {}
ASSAY_TEST_F(Graph, NoFixture) {}
void NoList(GraphBuilder g, Expr x) { g.Op("Relu", x); }
void NoValue(GraphBuilder g, Expr x) { g.Op("Add", {x, 1.5}); }
void MixedList(GraphBuilder g, Expr x) { g.Op("Pad", {x}, {{"pads", {1, 2.5}}}); }
void NoType(GraphBuilder g) { g.Input("x", {2, 3}); }
void ByName(GraphBuilder g) { g.Output("x"); }
void NoOperator(GraphDef d) { d.From("x").To("y", 1.5); }
void NotRun(GraphBuilder g) { EXPECT_THAT(g, MatchesReference()); }
END
compile -fsyntax-only mistakes.cc 2>errors && fail "the mistakes compile"
mistakes=$(($(wc -l <mistakes.cc) - 2))
for ((line = 3; line < mistakes + 3; ++line)); do
  grep -q "mistakes.cc:$line:" errors || fail "no error for: $(sed -n "${line}p" mistakes.cc)"
done
lines=$(wc -l <errors)
echo "$mistakes mistakes give $lines lines of errors"
((lines <= mistakes * 20)) || fail "$(<errors)"
