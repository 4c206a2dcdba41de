#!/usr/bin/env bash
# Fails, with exit code 3, when a run has a straggler or is slower than its baseline.
# Arguments are passed on as overrides, so gate.rules=[...] replaces the rule below.
#
#   PROFILE_PATH         this run's profiles; when unset, a synthetic slow run is compared with a healthy one
#   BASELINE_PATH        an earlier summary.json or profile folder; when unset, only the rules are checked
#   MAX_REGRESSION_PCT   how much slower a stage may be per step (default: 10)
#   OUTPUT_PATH          the folder for the report (default: output)
#   GITHUB_STEP_SUMMARY  if set, summary.md is appended to it
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

[[ -x $build/rlinsight ]] || build_programs
output=${OUTPUT_PATH:-output}
if [[ -z ${PROFILE_PATH:-} ]]; then
  echo "PROFILE_PATH is not set, so this run uses synthetic demo data, which is meant to fail." >&2
  write_demo torch
  PROFILE_PATH=$demo
  if [[ -z ${BASELINE_PATH:-} ]]; then
    export BASELINE_PATH=$scratch/healthy_demo
    "$build/rlinsight-demo" torch "$BASELINE_PATH" --healthy
  fi
fi

settings=()
[[ $* == *gate.rules=* ]] || settings+=("gate.rules=['findings[kind=straggler].#==0']")
if [[ -n ${BASELINE_PATH:-} ]]; then
  settings+=("baseline.path=\${oc.env:BASELINE_PATH}" "baseline.max_regression_pct=${MAX_REGRESSION_PCT:-10}")
fi

status=0
report "$PROFILE_PATH" "$output" "${settings[@]}" "$@" || status=$?
# With 1 and 2 nothing was written, and a summary.md there would be an earlier run's.
if [[ -n ${GITHUB_STEP_SUMMARY:-} && $status != [12] ]]; then
  cat -- "$output/summary.md" >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
