#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. One failing suite does not hide the others.
# Usage: bash tests/run.sh [CMake options]
set -euo pipefail
if [[ -n ${RLINSIGHT_BUILD:-} ]]; then RLINSIGHT_BUILD=$(realpath -m -- "$RLINSIGHT_BUILD"); fi
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."

bash cmake/install_dependencies.sh test
bash cmake/build.sh -DRLINSIGHT_TESTS=ON "$@"

failed=()

echo "== Unit tests"
ctest --test-dir "${RLINSIGHT_BUILD:-build}" --parallel "$(bash cmake/jobs.sh)" \
  --output-on-failure --no-tests=error --timeout 120 || failed+=(unit)

echo "== Unit tests of the viewer"
bash tests/viewer.sh || failed+=(viewer)

echo "== Command-line tests"
# The files are listed because Node.js versions disagree on what a folder argument means.
node --test tests/cli/*.test.*js || failed+=(command-line)

echo "== Browser tests"
bash tests/browser/run.sh || failed+=(browser)

if ((${#failed[@]} > 0)); then
  echo "Failed suites: ${failed[*]}" >&2
  exit 1
fi
echo "All tests passed."
