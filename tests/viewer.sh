#!/usr/bin/env bash
# Runs the unit tests of the pages' TypeScript in Node.js. It needs neither a browser nor a build.
# Usage: bash tests/viewer.sh [options of node --test]
set -euo pipefail
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."

bundles=$(mktemp -d)
trap 'rm -rf "$bundles"' EXIT
shopt -s globstar

# NODE_PATH lets a test import by the path from the top: "src/report/web/format".
NODE_PATH=$PWD esbuild tests/unit/**/*.test.mjs --bundle --platform=node --format=esm --target=node18 \
  --tsconfig=src/tsconfig.json --loader:.css=empty --sourcemap=inline --log-level=warning \
  --outbase=tests/unit --outdir="$bundles" --out-extension:.js=.mjs
node --enable-source-maps --test "$@" "$bundles"/**/*.test.mjs
