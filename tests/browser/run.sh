#!/usr/bin/env bash
# Tests the pages in the Chromium on PATH (or $CHROMIUM), with the programs in $RLINSIGHT_BUILD or build/.
# core.test.mjs runs in Firefox (or $FIREFOX); CORE_BROWSER=chromium tells whether a failure is only Firefox's.
# Usage: bash tests/browser/run.sh [options of node, such as --test-name-pattern=TEXT]
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")

# The same engine, without the browser's own interface, which takes more time to start for each page than most tests do.
if [[ -z ${CHROMIUM:-} ]] && shell=$(command -v chromium-headless-shell); then export CHROMIUM=$shell; fi

bash "$here/install.sh"
cd "$here"
# One process for all that use Chromium, so that it and Playwright start once. Firefox comes and goes by itself.
status=0
node "$@" --input-type=module --eval "$(for file in *.test.mjs; do [[ $file == core.* ]] || echo "import './$file';"; done)" || status=1
node "$@" core.test.mjs || status=1
exit "$status"
