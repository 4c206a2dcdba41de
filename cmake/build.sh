#!/usr/bin/env bash
# Installs what is missing and builds build/rlinsight in Release.
# Usage: bash cmake/build.sh [CMake options]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

bash cmake/install_dependencies.sh build
bash cmake/configure.sh build "$@"
cmake --build build --parallel "$(bash cmake/jobs.sh)"
