#!/usr/bin/env bash
# Stands in for sbatch, squeue or scancel, by the name that it is called by. Its state is in $MOCK:
#
#   calls     a line for each call
#   plan      a word for each submission: run its tasks (the default), hold them, or refuse; or run
#             them and then cut task 1 short (cut), or all but task 1 (drop); or time out
#             after running them (unanswered), or before (timeout)
#   late      a file below shards/, which stays hidden until the tenth call of squeue
#   names     the id, the name and the script of each job
#   queue.N   what squeue says of job N
#   outage    makes the next squeue fail
set -euo pipefail
name=$(basename "$0")
echo "$name $*" >>"$MOCK/calls"

time_out() {
  echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2
  exit 1
}

sbatch() {
  local job plan=() ranges range task
  job=$(grep -c '^sbatch' "$MOCK/calls")
  [[ ! -e $MOCK/plan ]] || read -ra plan <"$MOCK/plan"
  local action=${plan[job - 1]:-run} script=${*: -1}
  if [[ $action == refuse ]]; then
    echo "sbatch: error: invalid partition specified" >&2
    exit 1
  fi
  [[ $action != timeout ]] || time_out
  [[ $* =~ .*(--job-name=|-J\ )([^ ]+) ]]
  printf '%s %s %s\n' "$job" "${BASH_REMATCH[2]}" "${script//$'\n'/ }" >>"$MOCK/names"
  [[ $* =~ --array=([0-9,-]+) ]]
  IFS=, read -ra ranges <<<"${BASH_REMATCH[1]}"
  for range in "${ranges[@]}"; do
    for task in $(seq "${range%-*}" "${range#*-}"); do
      local state=COMPLETED shard=${script%/*}/$task
      if [[ $action == hold ]]; then
        state=PENDING
      elif [[ $action == drop && $task == 1 ]]; then
        continue
      else
        (cd / && SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_ON_NODE=1 bash "$script") || state=FAILED
      fi
      if [[ $action == cut && $task == 1 ]]; then
        state=NODE_FAIL
        rm "$shard.status"
        sed -i '2,$d' "$shard/results.jsonl"
        cp "$shard/results.jsonl" "$MOCK/kept"
        sed -i 's/"complete": true/"complete": false/' "$shard/run.json"
      fi
      echo "$task|$state|None" >>"$MOCK/queue.$job"
    done
  done
  if [[ -e $MOCK/late ]]; then
    echo "${script%/*}/$(<"$MOCK/late")" >"$MOCK/hidden-path"
    mv "$(<"$MOCK/hidden-path")" "$MOCK/hidden"
  fi
  [[ $action != unanswered ]] || time_out
  echo "$job"
}

squeue() {
  if rm "$MOCK/outage" 2>/dev/null; then
    echo "slurm_load_jobs error: Unable to contact slurm controller" >&2
    exit 1
  fi
  if [[ -e $MOCK/hidden && $(grep -c '^squeue' "$MOCK/calls") -ge 10 ]]; then
    mv "$MOCK/hidden" "$(<"$MOCK/hidden-path")"
  fi
  if [[ $* =~ --name=([^ ]+) ]]; then
    local wanted=${BASH_REMATCH[1]} job job_name script
    touch "$MOCK/names"
    while read -r job job_name script; do
      [[ $job_name == "$wanted" ]] || continue
      if [[ $* == *%o* ]]; then echo "$job|$script"; else echo "$job"; fi
    done <"$MOCK/names"
    return
  fi
  [[ $* =~ --jobs=([0-9]+) ]]
  cat "$MOCK/queue.${BASH_REMATCH[1]}" 2>/dev/null && return
  echo "slurm_load_jobs error: Invalid job id specified" >&2
  exit 1
}

scancel() { rm "$MOCK/queue.$1"; }

case $name in
  sbatch) sbatch "$@" ;;
  squeue) squeue "$@" ;;
  scancel) scancel "$@" ;;
esac
