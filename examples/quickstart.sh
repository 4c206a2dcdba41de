#!/usr/bin/env bash
# Installs what is missing, builds rlinsight, and writes the report of a synthetic demo run.
#
#   OUTPUT_PATH       the folder for the report (default: output)
#   RLINSIGHT_BUILD   the build folder (default: build/ in the repository)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

output=${OUTPUT_PATH:-output}
[[ $output == /* ]] || output=$PWD/$output

build_programs
write_demo torch
report "$demo" "$output" 'timeline.visualizer.type=[html,png]'

cat <<END

This report shows a synthetic run with one slow training rank and one slow rollout replica.
  Open in a browser:  $output/rl_timeline.html
  For a slide:        $output/rl_timeline.png
For your own run:     $(printf '%q' "$build/rlinsight") input.path=FOLDER
END
