#!/usr/bin/env bash
# Installs what is missing, builds the fuzzer, and runs each target for so many seconds of CPU time,
# one on each core.
# Usage: bash tests/fuzz/run.sh [TARGET|all] [SECONDS]    (all and 600 by default)
set -euo pipefail
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.."

chosen=${1:-all}
seconds=${2:-600}
build=build/fuzz
targets=()
for dictionary in tests/fuzz/dictionaries/*.dict; do targets+=("$(basename "$dictionary" .dict)"); done
if [[ " all ${targets[*]} " != *" $chosen "* || ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "Give all or one of: ${targets[*]}; and then a number of seconds." >&2
  exit 2
fi
[[ $chosen == all ]] || targets=("$chosen")

bash cmake/install_dependencies.sh sanitize
bash cmake/configure.sh "$build" -DRLINSIGHT_TESTS=ON -DRLINSIGHT_FUZZ=ON \
  -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DRLINSIGHT_MPI=OFF \
  -DCMAKE_CXX_FLAGS_RELEASE='-O1 -g1 -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations' \
  -DCMAKE_CXX_FLAGS='-fsanitize=address,undefined,fuzzer-no-link'
cmake --build "$build" --target rlinsight-fuzz --parallel "$(bash cmake/jobs.sh)"

# The readers take files, which are fastest in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fuzz() {
  local target=$1 work=$build/$1 runs edges
  mkdir -p "$work/corpus" "$work/findings"
  rm -f "$work/passed"
  local inputs=("$work/corpus")
  [[ ! -d tests/fuzz/findings/$target ]] || inputs+=("tests/fuzz/findings/$target")
  # An empty environment, because overrides can read it.
  if env -i PATH=/usr/lib/llvm-19/bin TMPDIR="$scratch" FUZZ_TARGET="$target" FUZZ_CPU_SECONDS="$seconds" FUZZ_FOLDER="$work" \
    ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=32 UBSAN_OPTIONS=print_stacktrace=1 \
    "$build/tests/rlinsight-fuzz" -dict="tests/fuzz/dictionaries/$target.dict" -max_len=8192 -len_control=100 -timeout=60 \
    -malloc_limit_mb=256 -report_slow_units=60 -close_fd_mask=2 -print_final_stats=1 -artifact_prefix="$work/findings/" \
    "${inputs[@]}" >"$work/log" 2>&1 && [[ -z $(ls "$work/findings") ]]; then
    touch "$work/passed"
  fi
  runs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$work/log")
  edges=$(sed -n 's/^#.* cov: \([0-9]*\).*/\1/p' "$work/log" | tail -1)
  echo "$target: ${runs:-no} executions, ${edges:-no} edges covered"
}

export -f fuzz
export build scratch seconds
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(bash cmake/jobs.sh)" bash -c 'fuzz "$1"' fuzz

failed=()
for target in "${targets[@]}"; do [[ -e $build/$target/passed ]] || failed+=("$target"); done
if ((${#failed[@]} > 0)); then
  echo "Findings in: ${failed[*]}. See $build/TARGET/log, and the inputs in $build/TARGET/findings." >&2
  exit 1
fi
