#!/usr/bin/env bash
# Type-checks the viewer, and runs eslint on all TypeScript and JavaScript. Warnings are errors.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

bash tests/browser/install.sh
tools=tests/browser/node_modules/.bin
"$tools/tsc" --project src
"$tools/eslint" --config tests/browser/eslint.config.mjs --max-warnings 0 .
