#!/usr/bin/env bash
# Draws measured or simulated pipeline-parallel schedules. Arguments are passed on as overrides.
#
#   PP_DATA_PATH      Primus dumps, or a YAML file such as examples/pp_simulation.yaml; synthetic demo data when unset
#   OUTPUT_PATH       the folder for the report (default: output)
#   VIS_TYPE          html (default), png, primus, or a list such as [html,png]
#   ITERATIONS        all (default), or iterations such as 7 or 2-4
#   RANK_LIST         all (default), or ranks such as 0-3,7
#   RLINSIGHT_BUILD   the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

choose_input pipeline PP_DATA_PATH
report "$input" "${OUTPUT_PATH:-output}" preset=schedule "input.rank_list=${RANK_LIST:-all}" \
  "schedule.visualizer.type=${VIS_TYPE:-html}" "schedule.parser.iterations=${ITERATIONS:-all}" "$@"
