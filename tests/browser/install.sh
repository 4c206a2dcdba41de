#!/usr/bin/env bash
# Installs the npm packages of the browser tests and linters, unless those of this lock file are there.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

if ! cmp --silent package-lock.json node_modules/.installed-lock; then
  npm ci --ignore-scripts
  cp package-lock.json node_modules/.installed-lock
fi
