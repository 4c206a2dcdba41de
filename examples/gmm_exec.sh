#!/usr/bin/env bash
# Draws the expert loads of msprobe or SGLang dumps. Arguments are passed on as overrides.
#
#   GMM_DATA_PATH     the dumps; synthetic demo data when unset
#   OUTPUT_PATH       the folder for the report (default: output), or FILE.png
#   RANK_LIST         all (default), or ranks such as 0-3,7
#   DPI               the picture's resolution (default: 200)
#   CMAP              a matplotlib colormap (default: viridis)
#   GMM_PER_LAYER     grouped matmuls in one MoE layer (default: 3)
#   STEP              only these steps, such as 1,2
#   ROLE              only these roles, such as actor_update
#   RLINSIGHT_BUILD   the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

choose_input gmm GMM_DATA_PATH
report "$input" "${OUTPUT_PATH:-output}" preset=heatmap "input.rank_list=${RANK_LIST:-all}" \
  "heatmap.visualizer.dpi=${DPI:-200}" "heatmap.visualizer.cmap=${CMAP:-viridis}" \
  "heatmap.visualizer.gmm_per_layer=${GMM_PER_LAYER:-3}" \
  "heatmap.parser.step=${STEP:-null}" "heatmap.parser.role=${ROLE:-null}" "$@"
