#!/usr/bin/env bash
# Configures FOLDER as a Release build with one translation unit per module.
# Usage: bash cmake/configure.sh FOLDER [CMake options]
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=${1:?Give the build folder.}
shift

options=(-S "$root" -B "$folder" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@")

# An existing folder keeps its generator and its other options.
if [[ -f $folder/CMakeCache.txt ]]; then
  cmake "${options[@]}" >/dev/null 2>&1 && exit 0
  echo "The settings in $folder no longer work, as after moving the project; configuring afresh." >&2
  rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
fi
if command -v ninja >/dev/null; then options+=(-G Ninja); fi
cmake "${options[@]}" >/dev/null
