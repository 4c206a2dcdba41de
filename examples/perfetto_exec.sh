#!/usr/bin/env bash
# Exports a run as rl_timeline.pftrace, to open in ui.perfetto.dev. Arguments are passed on as overrides.
#
#   PROFILER_DATA_PATH  torch, Ascend or Nsight profiles; synthetic demo data when unset
#   OUTPUT_PATH         the folder for the trace (default: output)
#   DETAIL              all (default), device or stages
#   RANK_LIST           all (default), or ranks such as 0-3,7
#   RLINSIGHT_BUILD     the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

choose_input torch PROFILER_DATA_PATH
report "$input" "${OUTPUT_PATH:-output}" timeline.visualizer.type=perfetto \
  "timeline.visualizer.perfetto_detail=${DETAIL:-all}" "input.rank_list=${RANK_LIST:-all}" "$@"
