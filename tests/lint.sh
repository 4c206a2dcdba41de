#!/usr/bin/env bash
# Checks all code; every warning is an error.
# Usage: bash tests/lint.sh [format] [tidy] [web] [shell] [python]    (all five by default)
set -euo pipefail
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Prints the project's files that match the given tests of find.
project_files() {
  find .ci cmake examples include src tests -name node_modules -prune -o -type f \( "$@" \) -print | sort
}

# One unity file per module, and the few sources that are compiled alone.
translation_units() {
  sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/lint/compile_commands.json | grep -v /build/lint/embedded/
}

# A source that no target compiles would escape clang-tidy unnoticed.
check_all_sources_are_compiled() {
  local compiled source status=0
  compiled=$(translation_units && translation_units | grep /Unity/ | xargs -d '\n' cat)
  while read -r source; do
    [[ $compiled == *"/$source"* ]] && continue
    echo "$source is in no CMake target, so it cannot be checked. Add it to one." >&2
    status=1
  done < <(project_files -name '*.cpp')
  return "$status"
}

check_format() {
  project_files -name '*.cpp' -o -name '*.h' | xargs -d '\n' clang-format-19 --dry-run --Werror
}

check_tidy() {
  # clang-tidy cannot read g++'s precompiled headers.
  bash cmake/configure.sh build/lint -DRLINSIGHT_TESTS=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON || return
  check_all_sources_are_compiled || return
  # The compile commands are g++'s, and some of its options mean nothing to clang.
  translation_units | xargs -d '\n' -n 1 -P "$(bash cmake/jobs.sh)" \
    clang-tidy-22 -p build/lint --config-file=.clang-tidy --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Qunused-arguments --extra-arg=-fno-caret-diagnostics
}

check_web() { bash tests/browser/lint.sh; }

check_shell() { project_files -name '*.sh' -o -path .ci/run | xargs -d '\n' shellcheck --external-sources; }

check_python() {
  flake8 --max-line-length 120 tests/samples/record &&
    mypy --strict --ignore-missing-imports --cache-dir /dev/null tests/samples/record
}

(($# > 0)) || set -- format tidy web shell python
bash cmake/install_dependencies.sh lint

failed=()
for check in "$@"; do
  echo "== Lint: $check"
  case $check in
    format) check_format ;;
    tidy) check_tidy ;;
    web) check_web ;;
    shell) check_shell ;;
    python) check_python ;;
    *) echo "Unknown check '$check'. Give format, tidy, web, shell or python." >&2 && exit 2 ;;
  esac || failed+=("$check")
done

if ((${#failed[@]} > 0)); then
  echo "Failed checks: ${failed[*]}" >&2
  exit 1
fi
echo "No findings."
