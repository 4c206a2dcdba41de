#!/usr/bin/env bash
# Installs what is missing, and runs tests under the sanitizers. Any report fails the run.
# Usage: bash tests/sanitize.sh [--short] [address] [thread]    (both by default; address includes UBSan)
# --short compiles half as much, names functions but no lines in its reports, and needs the plain rlinsight-demo to be built.
set -euo pipefail
if [[ -n ${RLINSIGHT_BUILD:-} ]]; then RLINSIGHT_BUILD=$(realpath -m -- "$RLINSIGHT_BUILD"); fi
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."

plain=${RLINSIGHT_BUILD:-$PWD/build}
jobs=$(bash cmake/jobs.sh)
short=false lines=-g1
if [[ ${1:-} == --short ]]; then short=true lines=-g0 && shift; fi

# build FOLDER FLAGS TARGET...
# Compiling takes longer than the tests do, so nothing is optimised.
build() {
  bash cmake/configure.sh "$1" -DRLINSIGHT_TESTS=ON -DRLINSIGHT_MPI=OFF \
    -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_FLAGS_RELEASE="-O0 $lines -w" -DCMAKE_CXX_FLAGS="$2" &&
    cmake --build "$1" --parallel "$jobs" --target "${@:3}" &&
    ln -sf "$plain/rlinsight-demo" "$1/"
}

# run FOLDER COMMAND...
# Shows the output of those that fail. Reports go to files, since a test may expect the program to fail.
run() {
  local reports=$1/reports status=0
  rm -rf "$reports" && mkdir "$reports"
  local options="log_path='$reports/report':exitcode=99:halt_on_error=1"
  # shellcheck disable=SC2016  # for the inner shell
  printf '%s\n' "${@:2}" |
    RLINSIGHT_BUILD=$1 RLINSIGHT_SANITIZED=1 RC_PARAMS=seed=1 PATH=$1/tests:$PATH:/usr/lib/llvm-19/bin \
      ASAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1 TSAN_OPTIONS=$options \
      xargs -d '\n' -n 1 -P "$jobs" "${fixed_layout[@]}" bash -c \
      'output=$(timeout 600 $0 2>&1) && echo "passed: $0" || { printf "%s\nFAILED: %s\n" "$output" "$0"; exit 1; }' ||
    status=1
  if [[ -n $(ls "$reports") ]]; then cat "$reports"/* >&2 && status=1; fi
  return "$status"
}

check_address() {
  local folder=$plain/address modules
  mapfile -t modules < <(find tests/unit tests/fuzz -name '*_test.cpp' -printf '%h\n' | sed 's#.*/##' | sort -u)
  if $short; then modules=(io fuzz); fi
  local programs=("${modules[@]/%/_tests}") commands=()
  local flags=(-fsanitize={address,undefined} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
    "-fsanitize-ignorelist=\"$PWD/tests/sanitize_ignore.txt\"" -fsanitize-address-outline-instrumentation
    -fsanitize-address-use-after-return=never)
  local names=(timeline operators perfetto sql precision heatmap schedule flame memory memory_snapshots log_formats)
  if ! $short; then names+=(steps work gates own_files shipped_files unchecked_gates views_together log replay); fi
  for name in "${names[@]}"; do commands+=("node tests/cli/$name.test.mjs"); done
  build "$folder" "${flags[*]}" rlinsight "${programs[@]}" && run "$folder" "${programs[@]}" "${commands[@]}"
}

# The unit tests that start threads, and each command-line test that names them in its title.
check_thread() {
  local folder=$plain/thread programs=({base,io}_tests)
  local commands=('io_tests --gtest_filter=*Parallel*:OutputSet*:Zlib*' base_tests)
  if ! $short; then
    programs+=(cluster_tests rlinsight)
    commands+=(cluster_tests)
    for name in timeline replay sql perfetto precision heatmap schedule flame memory; do
      commands+=("node --test-name-pattern=threads|pipeline.jobs|planted.overflow tests/cli/$name.test.mjs")
    done
  fi
  build "$folder" -fsanitize=thread "${programs[@]}" && run "$folder" "${commands[@]}"
}

(($# > 0)) || set -- thread address
for check in "$@"; do
  [[ $check =~ ^(address|thread)$ ]] || { echo "Unknown check '$check'. Give address or thread." >&2 && exit 2; }
done
bash cmake/install_dependencies.sh sanitize

# The demo only makes the tests' input, so the plain one will do.
if ! $short; then
  bash cmake/configure.sh "$plain"
  cmake --build "$plain" --parallel "$jobs" --target rlinsight-demo
fi

# ThreadSanitizer cannot place its memory among addresses that are randomised by more than 30 bits.
fixed_layout=(setarch --addr-no-randomize)
if ! "${fixed_layout[@]}" true 2>/dev/null; then
  fixed_layout=(env)
  echo "Address randomisation cannot be turned off here. If ThreadSanitizer fails to start, run" \
    "'sysctl vm.mmap_rnd_bits=28' on the host, or the container with --security-opt seccomp=unconfined." >&2
fi

failed=()
for check in "$@"; do
  echo "== Sanitizer: $check"
  case $check in
    address) check_address ;;
    thread) check_thread ;;
  esac || failed+=("$check")
done

if ((${#failed[@]} > 0)); then
  echo "Failed under: ${failed[*]}" >&2
  exit 1
fi
echo "No findings."
