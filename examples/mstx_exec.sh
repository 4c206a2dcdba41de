#!/usr/bin/env bash
# Draws the timeline of Ascend profiles (*_ascend_pt folders). Arguments are passed on as overrides.
#
#   MSTX_PROFILER_DATA_PATH   the profiles; synthetic demo data when unset
#   OUTPUT_PATH               the folder for the report (default: output)
#   VIS_TYPE                  html (default), png, csv, or a list such as [html,png]
#   RANK_LIST                 all (default), or ranks such as 0-3,7
#   RLINSIGHT_BUILD           the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

run_timeline mstx MSTX_PROFILER_DATA_PATH "$@"
