#!/usr/bin/env bash
# Prints how many compilers may run at once: one per core, as far as memory and a container's limits allow.
set -euo pipefail

if [[ ${CMAKE_BUILD_PARALLEL_LEVEL:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "$CMAKE_BUILD_PARALLEL_LEVEL"
  exit 0
fi

bytes_per_job=$((1536 * 1024 * 1024))
# Training images often set these to 1, and nproc would obey them.
jobs=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)

# Lowers the count to AMOUNT / PER_JOB. An amount that is no number ("max", -1, nothing) is no limit.
limit_to() {
  [[ ${1:-} =~ ^[0-9]+$ && ${2:-} =~ ^[0-9]+$ ]] || return 0
  local allowed=$(($1 / $2))
  ((allowed >= jobs)) || jobs=$((allowed > 1 ? allowed : 1))
}

cgroup() { cat "/sys/fs/cgroup/$1" 2>/dev/null || true; }

read -r quota period <<<"$(cgroup cpu.max)"
limit_to "$quota" "$period"
limit_to "$(cgroup cpu/cpu.cfs_quota_us)" "$(cgroup cpu/cpu.cfs_period_us)"
limit_to "$(cgroup memory.max)" "$bytes_per_job"
limit_to "$(cgroup memory/memory.limit_in_bytes)" "$bytes_per_job"
limit_to "$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)" $((bytes_per_job / 1024))
echo "$jobs"
