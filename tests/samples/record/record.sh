#!/usr/bin/env bash
# Records the samples of one producer anew, in an environment from conda-forge. Needs micromamba.
# Usage: bash tests/samples/record/record.sh torch|torch-delay|py-spy VERSION PYTHON_VERSION [ENVIRONMENTS]
#        ENVIRONMENTS is a folder that keeps the environment for the next run.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

producer=${1:-} version=${2:-} python=${3:-}
case ${python:+$producer} in
  torch) package=pytorch-cpu scripts=(torch_traces.py torch_tensors.py) ;;
  torch-delay) package=pytorch-cpu scripts=(torch_delay.py) ;;
  py-spy) package=py-spy scripts=(py_spy_stacks.py) ;;
  *) echo "Give torch, torch-delay or py-spy, its version and Python's, as in: record.sh torch 2.14.1 3.13" >&2 && exit 2 ;;
esac

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
name=$producer-$version
environment=$(realpath -m "${4:-$work}/${producer%-delay}-$version")
[[ -d $environment ]] ||
  micromamba create --yes --quiet --prefix "$environment" --override-channels --channel conda-forge \
    "$package=$version" "python=$python"

# Profilers write down paths, so all that they can see is in two folders, which scrub.py then renames.
mkdir "$work/samples"
cp "$here"/*.py "$work"
cd "$work"
export PATH=$environment/bin:$PATH TMPDIR=$work GLOO_SOCKET_IFNAME=lo OMP_NUM_THREADS=1
for script in "${scripts[@]}"; do python "$script" samples; done
python scrub.py samples "$environment" "$work"

rm -rf "${here:?}/../$name"
mv samples "$here/../$name"
