#!/usr/bin/env bash
# Says where a run's time went and why it grows, from its log. Arguments are passed on as overrides.
#
#   LOG_PATH          a console log, JSON lines, TensorBoard events, a CSV export, or a folder of them;
#                     synthetic demo data when unset
#   OUTPUT_PATH       the folder for the report (default: output)
#   RLINSIGHT_BUILD   the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

choose_input log LOG_PATH
report "$input" "${OUTPUT_PATH:-output}" 'log.visualizer.type=[html,png,csv]' "$@"
