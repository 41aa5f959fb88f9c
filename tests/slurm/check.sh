#!/usr/bin/env bash
# Runs `assay submit` on a real cluster of two nodes, cancels a task midway, and expects the
# results of one plain run. The paths hold what a shell or sbatch would act on.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/slurm/cluster.sh
.ci/packages.sh slurmctld=slurmctld slurmd=slurmd sbatch=slurm-client munged=munge
tools/bazel build --show_result=0 //tools/assay //tests/cli:faulty.so
assay=$(realpath bazel-bin/tools/assay/assay)
plugin=$(realpath bazel-bin/tests/cli/faulty.so)

work=$(mktemp -d)
submitter=
clean_up() {
  local status=$?
  [[ -z $submitter ]] || kill "$submitter" 2>/dev/null || true
  stop_cluster
  ((status == 0)) || find "$work" -name '*.log' -exec tail -v -n 15 {} + >&2
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 1' INT TERM

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

statuses() { sed -E 's/^\{"cell":(".*"),"case":.*"status":"([a-z]+)".*/\1 \2/' "$1/results.jsonl" | sort; }

# model NAME GRAPH OPERATOR. The backend negates, so any other operator fails.
model() {
  echo "<ir_version: 10, opset_import: [\"\": 21]> $2 (float[4] x) => (float[4] y) { y = $3(x) }" \
    >"cases/$1.onnxtxt"
}

start_cluster "$work/cluster"
# shellcheck disable=SC2016
hostile=$'$(touch pwned) `touch pwned` \'"; %j %a \\ <b>\n#SBATCH --hold\xff'
mkdir -p "$work/$hostile/cases"
cd "$work/$hostile"
for i in {10..39}; do model "case$i" negation Neg; done
model "$hostile" negation Abs
# The smallest case runs last in its shard. This one waits for as long as the gate is there.
model waits gate Neg
matrix=(cases --backends=faulty --plugins="$plugin")

status=0
"$assay" run "${matrix[@]}" --out=plain >/dev/null || status=$?
((status == 1)) || fail "the plain run exited with $status"
rm -rf waiting

touch gate
"$assay" submit "${matrix[@]}" --shards=4 --poll=0.5 --sbatch="--partition=main --time=10" \
  --out="out $hostile" >"$work/submit.log" 2>&1 &
submitter=$!
await 300 "a task to reach the gate" test -d waiting
# The worker that waits has its task's variables.
worker=$(basename waiting/*)
variable() { tr '\0' '\n' <"/proc/$worker/environ" | sed -n "s/^$1=//p"; }
shard=$(variable SLURM_ARRAY_TASK_ID)
results="out $hostile/shards/$shard/results.jsonl"
await 60 "its first results" test -s "$results"
first=$(head -n 1 "$results")
scancel "$(variable SLURM_ARRAY_JOB_ID)_$shard"
await 120 "the task to be missed" grep -q "shard $shard was lost (CANCELLED)" "$work/submit.log"
rm gate

await 300 "assay submit to end" has_ended "$submitter"
status=0
wait "$submitter" || status=$?
submitter=
cat "$work/submit.log"
((status == 1)) || fail "assay submit exited with $status"
[[ $(statuses plain | wc -l) == 64 ]] || fail "the plain run lacks cells"
diff <(statuses plain) <(statuses "out $hostile") || fail "the results differ from a plain run's"
grep -q '"complete": true' "out $hostile/run.json" || fail "the merged run is not complete"
grep -qFx -- "$first" "$results" || fail "the lost shard started again instead of resuming"
[[ $(squeue --noheader --states=all --format=%N | sort -u | xargs) == "n1 n2" ]] ||
  fail "not both nodes had a task"
[[ -z $(find "$work" -name pwned) ]] || fail "a name was run as a command"
echo "64 cells on two nodes, with shard $shard cancelled midway and resumed"
