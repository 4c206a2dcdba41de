#!/usr/bin/env bash
# Installs what is missing and builds build/rlinsight in Release. RLINSIGHT_BUILD names another folder.
# Usage: bash cmake/build.sh [CMake options]
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${RLINSIGHT_BUILD:-$root/build}

bash "$root/cmake/install_dependencies.sh" build
bash "$root/cmake/configure.sh" "$build" "$@"
cmake --build "$build" --parallel "$(bash "$root/cmake/jobs.sh")"
