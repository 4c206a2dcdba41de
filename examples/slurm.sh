#!/usr/bin/env bash
# Reads a run's profiles with one rlinsight-mpi process on each node. Arguments are passed on as overrides.
#
#   PROFILE_PATH=/shared/run sbatch --nodes=4 examples/slurm.sh
#   PROFILE_PATH=/tmp/ray/session_latest/logs/nsight sbatch --nodelist='gpu[01-16]' --nodes=16 examples/slurm.sh
#
#   PROFILE_PATH   the profiles: on a shared file system, or at this path on each node's own disk
#   OUTPUT_PATH    the folder for the report, which the first node writes (default: output)
#
#SBATCH --job-name=rlinsight
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
set -euo pipefail

# Each process runs a thread on every core of its node, so it must not be bound to one.
srun --mpi=pmix --ntasks-per-node=1 --cpus-per-task="$SLURM_CPUS_ON_NODE" --cpu-bind=none --kill-on-bad-exit=1 \
  rlinsight-mpi "input.path=${PROFILE_PATH:?Set PROFILE_PATH to the folder with the profiles.}" \
  "output.path=${OUTPUT_PATH:-output}" "$@"
