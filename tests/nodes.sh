#!/usr/bin/env bash
# Runs rlinsight-mpi on three nodes, each with a network stack, a disk and a host name of its own. It compares
# every view with one process, and then kills a process or cuts a link in the middle of a run. It needs root.
# Everything lives in namespaces that end with the script, and no packet can leave them.
# Usage: bash tests/nodes.sh [views] [faults]    (both by default)
set -euo pipefail
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."

if (($$ != 1)); then
  for program in ip tc mpirun nsenter; do
    command -v $program >/dev/null || { echo "$program is missing. Install iproute2 and openmpi-bin." >&2 && exit 2; }
  done
  ((EUID == 0)) || { echo 'Run this as root: it makes namespaces.' >&2 && exit 2; }
  work=$(mktemp -d)
  trap 'rmdir "$work"' EXIT
  work=$work unshare --net --mount --uts --pid --mount-proc --kill-child bash tests/nodes.sh "$@"
  exit
fi

build=$(realpath "${RLINSIGHT_BUILD:-build}")
disk=$work/disk
timeout=5
holders=()
failures=0

# mpirun runs beside the bridge, as on a login node, and enters a node through the agent in place of ssh.
make_nodes() {
  mount -t tmpfs tmpfs "$work"
  mkdir "$disk" "$work/tmp"
  hostname login
  ip link set lo up
  ip link add name switch up type bridge
  ip address add 192.0.2.100/24 dev switch
  cat >"$work/agent" <<END
#!/bin/sh
holder=\$(cat "$work/\$1") && shift
TMPDIR=$disk/tmp exec nsenter --target "\$holder" --net --mount --uts sh -c "\$*"
END
  chmod +x "$work/agent"
  for node in 0 1 2; do
    unshare --net --mount --uts sleep infinity &
    holders+=($!)
    until [[ $(<"/proc/$!/comm") == sleep ]]; do sleep 0.02; done
    echo $! >"$work/node$node"
    ip link add name "port$node" up master switch type veth peer name eth0 netns $!
    "$work/agent" "node$node" "hostname node$node && mount -t tmpfs tmpfs $disk && mkdir $disk/tmp &&
      ip link set lo up && ip link set eth0 up && ip address add 192.0.2.$((node + 1))/24 dev eth0"
  done
}

disk_of() { echo "/proc/${holders[$1]}/root$disk"; }

# Writes a synthetic run, and deals it out to the nodes. A capture's folder stays together.
deal_out() {
  local node file unit
  local -A turns=()
  rm -rf "$disk/run" "$disk/out"
  for node in 0 1 2; do rm -rf "$(disk_of $node)"/{run,out}; done
  "$build/rlinsight-demo" --ranks=4 --replicas=2 --steps=2 "$@" "$disk/run" 2>/dev/null
  while read -r file; do
    unit=$file
    [[ ! $file =~ ^(.*_ascend_pt|.*/rank[0-9]+)/ ]] || unit=${BASH_REMATCH[1]}
    turns[$unit]=${turns[$unit]:-$(((${#turns[@]} + 1) % 3))}
    install -D -m 644 "$disk/$file" "$(disk_of "${turns[$unit]}")/$file"
  done < <(cd "$disk" && find run -type f | sort)
}

# Without --enable-recovery among `launcher`, Open MPI itself ends a job that has lost a process.
on_nodes() {
  TMPDIR=$work/tmp timeout --kill-after=5 60 mpirun --allow-run-as-root --host node0,node1,node2 --wdir "$disk" \
    --bind-to none --mca plm_rsh_agent "$work/agent" --mca plm_rsh_no_tree_spawn 1 --mca routed direct \
    --mca if_base_do_not_resolve 1 --mca pml ob1 --mca btl self,tcp ${launcher:+"$launcher"} \
    "$build/rlinsight-mpi" output.path=out pipeline.mpi_timeout_s=$timeout "$@" \
    </dev/null >"$work/stdout" 2>"$work/stderr"
}

# Usage: expect WHAT COMMAND...
expect() {
  if "${@:2}"; then return; fi
  echo "FAILED: $1. The run printed:"
  sed 's/^/    /' "$work/stderr"
  failures=$((failures + 1))
}

alone() { env -C "$disk" "$build/rlinsight" output.path=out pipeline.jobs=1 "$@" >"$work/expected" 2>"$work/stderr"; }
has_no_copies() { [[ -z $(find "$(disk_of "$1")/tmp" -name 'rlinsight-*') ]]; }

compare() {
  expect 'one process exits with 0' alone "$@"
  expect 'it exits with 0' on_nodes "$@"
  expect 'it runs on three hosts' grep -q '3 processes on 3 hosts' "$work/stderr"
  expect 'it writes the same files' diff -rq "$disk/out" "$(disk_of 0)/out"
  expect 'it prints the same' cmp "$work/expected" "$work/stdout"
  for node in 0 1 2; do expect "node$node removes its copies" has_no_copies $node; done
  echo "compared $(find "$disk/out" -type f | wc -l) files: $*"
}

views() {
  local timeline=('timeline.visualizer.type=[html,png,csv,perfetto,sqlite]' "timeline.what_if=['kernel:a=0.5+comm=2']")
  local flame='flame.visualizer.type=[html,svg,folded]'
  deal_out --kernels=40 torch && compare run 'preset=[timeline,flame]' "${timeline[@]}" "$flame"
  deal_out --kernels=40 mstx && compare run "${timeline[@]}"
  deal_out --kernels=40 nvtx && compare run "${timeline[@]}" baseline.path=run
  deal_out --kernels=40 --profile-steps=2 job && compare run 'preset=[log,timeline]' 'log.visualizer.type=[html,png,csv]'
  deal_out --layers=2 gmm && compare run preset=heatmap
  deal_out --kernels=40 msprobe && compare run/run baseline.path=run/baseline preset=precision
  deal_out --kernels=40 memory && compare run preset=memory
  deal_out pipeline && compare run preset=schedule 'schedule.visualizer.type=[html,png,perfetto,primus]'
  deal_out stacks && compare run preset=flame "$flame"
}

# Only this script's processes are visible here.
process_on() { pgrep --ns "${holders[$1]}" --nslist net -x rlinsight-mpi; }
kill_process() { kill -KILL "$(process_on "$1")"; }
cut_link() { ip link set "port$1" down; }
is_writing() { compgen -G "$(disk_of 0)/out/.rlinsight.*.tmp" >/dev/null; }
is_reading() { grep -q 'reading' "$work/stderr"; }
all_have_ended() { ! pgrep -x -r R,S,D rlinsight-mpi >/dev/null; }

# Usage: within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.05
  done
}

# Usage: interrupt MOMENT FAULT NODE MESSAGE
interrupt() {
  local code=0 node start
  rm -rf "$(disk_of 0)/out"
  cp -r "$work/earlier" "$(disk_of 0)/out"
  : >"$work/stderr"
  on_nodes run timeline.visualizer.type=html,perfetto &
  expect "it reaches $1" within 60 "$1"
  "$2" "$3"
  start=$SECONDS
  expect 'every process ends promptly' within $((2 * timeout + 5)) all_have_ended
  echo "$2 on node$3 when it $1${launcher:+, with $launcher}: all ended after $((SECONDS - start)) s"
  # mpirun itself waits for its daemon on the lost node.
  ip link set "port$3" up
  wait $! || code=$?
  expect 'mpirun ends' test $code -ne 124
  expect 'it says why' grep -qE "$4" "$work/stderr"
  [[ ${launcher:-} ]] || expect 'mpirun fails' test $code -ne 0
  # A killed process cannot remove its own temporary files.
  [[ $2$3 != kill_process0 ]] || rm -f "$(disk_of 0)"/out/.rlinsight.*.tmp
  [[ $2 != kill_process ]] || rm -rf "$(disk_of "$3")"/tmp/rlinsight-*
  expect 'the earlier report stays as it was' diff -rq "$work/earlier" "$(disk_of 0)/out"
  for node in 0 1 2; do expect "node$node removes its copies" has_no_copies $node; done
}

faults() {
  deal_out --kernels=300 torch
  "$build/rlinsight" "$disk/run" -o "$work/earlier" input.rank_list=0 >/dev/null 2>&1
  # An archive gives each node something to clean up, and a slow link makes the run last.
  for node in 0 1 2; do
    (cd "$(disk_of $node)" && tar -cf "$node.tar" run && rm -r run/* && mv "$node.tar" run)
    "$work/agent" "node$node" 'tc qdisc add dev eth0 root tbf rate 1mbit burst 8k latency 1s'
  done
  interrupt is_reading kill_process 2 'rank 2 .*node2 exited on signal 9'
  interrupt is_writing kill_process 2 'rank 2 .*node2 exited on signal 9'
  interrupt is_reading cut_link 2 "silent for $timeout s.* node2,"
  interrupt is_writing cut_link 2 "silent for $timeout s.* node2,"
  launcher=--enable-recovery interrupt is_writing kill_process 2 "silent for $timeout s.* node2,"
  launcher=--enable-recovery interrupt is_writing kill_process 0 "silent for $timeout s.* node0,"
}

(($# > 0)) || set -- views faults
make_nodes
for part in "$@"; do
  case $part in
  views) views ;;
  faults) faults ;;
  *) echo 'Give views, faults or both.' >&2 && exit 2 ;;
  esac
done
((failures == 0))
