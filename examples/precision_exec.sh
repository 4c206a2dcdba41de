#!/usr/bin/env bash
# Finds the first overflow in msprobe dumps, and the first divergence from a baseline. Arguments are passed on as
# overrides.
#
#   PRECISION_DATA_PATH   the dumps; synthetic demo data, with its own baseline, when unset
#   BASELINE_PATH         dumps of a sound run to compare with (default: none)
#   OUTPUT_PATH           the folder for the report (default: output)
#   RANK_LIST             all (default), or ranks such as 0-3,7
#   STEP, ROLE            keep only these steps, and these roles or stages (default: all)
#   RLINSIGHT_BUILD       the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

input=${PRECISION_DATA_PATH:-}
export REPORT_BASELINE=${BASELINE_PATH:-}
[[ -x $build/rlinsight ]] || build_programs
if [[ -z $input ]]; then
  echo "PRECISION_DATA_PATH is not set, so this run uses synthetic demo data." >&2
  write_demo msprobe
  input=$demo/run
  REPORT_BASELINE=${REPORT_BASELINE:-$demo/baseline}
fi

settings=(preset=precision "input.rank_list=${RANK_LIST:-all}")
[[ -z $REPORT_BASELINE ]] || settings+=("baseline.path=\${oc.env:REPORT_BASELINE}")
[[ -z ${STEP:-} ]] || settings+=("precision.parser.step=$STEP")
[[ -z ${ROLE:-} ]] || settings+=("precision.parser.role=$ROLE")
report "$input" "${OUTPUT_PATH:-output}" "${settings[@]}" "$@"
