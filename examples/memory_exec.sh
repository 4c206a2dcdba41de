#!/usr/bin/env bash
# Shows each rank's peak of device memory, and who holds it. Arguments are passed on as overrides.
#
#   MEMORY_DATA_PATH  Ascend profiles, CUDA memory snapshots or torch traces; synthetic demo data when unset
#   OUTPUT_PATH       the folder for the report (default: output)
#   RANK_LIST         all (default), or ranks such as 0-3,7
#   RLINSIGHT_BUILD   the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

choose_input memory MEMORY_DATA_PATH
report "$input" "${OUTPUT_PATH:-output}" preset=memory "input.rank_list=${RANK_LIST:-all}" "$@"
