#!/usr/bin/env bash
# Shows where the host's time goes, as a flame graph. Arguments are passed on as overrides.
#
#   STACKS_DATA_PATH  py-spy recordings, or torch or Ascend traces; synthetic demo data when unset
#   OUTPUT_PATH       the folder for the report (default: output)
#   RANK_LIST         all (default), or ranks such as 0-3,7
#   RLINSIGHT_BUILD   the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

choose_input stacks STACKS_DATA_PATH
report "$input" "${OUTPUT_PATH:-output}" preset=flame "input.rank_list=${RANK_LIST:-all}" "$@"
