# shellcheck shell=bash
# A Slurm cluster of two nodes on loopback, run from a scratch folder with no service manager.

PATH=$PATH:/usr/sbin:/sbin
daemons=()

# await SECONDS WHAT COMMAND...
await() {
  local deadline=$((SECONDS + $1)) what=$2
  shift 2
  until "$@"; do
    if ((SECONDS >= deadline)); then
      echo "gave up waiting for $what" >&2
      return 1
    fi
    sleep 0.2
  done
}

# Prints the first of three in a row that no socket has, below the range that the kernel hands out.
free_ports() {
  local port
  while port=$((20000 + RANDOM % 10000)); do
    grep -qsE ":($(printf '%04X|%04X|%04X' "$port" $((port + 1)) $((port + 2)))) " /proc/net/tcp{,6} ||
      break
  done
  echo "$port"
}

start_daemon() {
  "$@" >>"$cluster/daemons.log" 2>&1 &
  daemons=("$!" "${daemons[@]}")
}

nodes_are_idle() { [[ $(sinfo --noheader --states=idle --responding --format=%D 2>/dev/null) == 2 ]]; }
queue_is_empty() { [[ -z $(squeue --noheader 2>/dev/null) ]]; }
has_ended() { ! kill -0 "$1" 2>/dev/null; }

# start_cluster FOLDER
start_cluster() {
  cluster=$1
  local host address port
  host=$(hostname --short)
  # Told not to listen on every address, Slurm listens on the one that the host's name has.
  address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
  if [[ $address != 127.* ]]; then
    echo "the name $(hostname) must resolve to a loopback address, not '$address'" >&2
    return 1
  fi
  port=$(free_ports)
  mkdir -p "$cluster"/{state,spool-n1,spool-n2}
  # Nothing of a cluster that this machine may belong to applies here.
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SINFO_@}"
  export SLURM_CONF=$cluster/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=assay
SlurmctldHost=$host($address)
SlurmctldPort=$port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$cluster/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool-%n
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd-%n.pid
SlurmctldLogFile=$cluster/slurmctld.log
SlurmdLogFile=$cluster/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=30
ReturnToService=2
NodeName=n1 NodeAddr=$address NodeHostname=$host Port=$((port + 1)) CPUs=1
NodeName=n2 NodeAddr=$address NodeHostname=$host Port=$((port + 2)) CPUs=1
PartitionName=main Nodes=n1,n2 Default=YES State=UP
END
  (umask 077 && head -c 128 /dev/urandom >"$cluster/munge.key")
  start_daemon munged --foreground --force --key-file="$cluster/munge.key" \
    --socket="$cluster/munge.socket" --pid-file="$cluster/munge.pid" \
    --log-file="$cluster/munge.log" --seed-file="$cluster/munge.seed"
  await 60 munged test -S "$cluster/munge.socket"
  start_daemon slurmctld -D
  start_daemon slurmd -D -N n1
  start_daemon slurmd -D -N n2
  await 180 "two idle nodes" nodes_are_idle
}

# Jobs first, since a job's processes outlive the daemons.
stop_cluster() {
  if ((${#daemons[@]} > 1)); then
    scancel --partition=main || true
    await 60 "the jobs to end" queue_is_empty || true
  fi
  local daemon
  for daemon in "${daemons[@]}"; do
    kill "$daemon" 2>/dev/null || continue
    await 30 "process $daemon to end" has_ended "$daemon" || kill -KILL "$daemon"
  done
}
