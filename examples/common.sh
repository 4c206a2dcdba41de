# shellcheck shell=bash
# What the example scripts share. They source this file.

repository=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build=${RLINSIGHT_BUILD:-$repository/build}
[[ $build == /* ]] || build=$PWD/$build

build_programs() {
  RLINSIGHT_BUILD=$build bash "$repository/cmake/build.sh" >&2
}

# report INPUT OUTPUT [key=value ...]
# The paths travel in the environment, since commas, brackets and quotes have a meaning in an override.
report() {
  REPORT_INPUT=$1 REPORT_OUTPUT=$2 "$build/rlinsight" \
    "input.path=\${oc.env:REPORT_INPUT}" "output.path=\${oc.env:REPORT_OUTPUT}" "${@:3}"
}

# write_demo KIND: sets $demo to a folder of synthetic profiles, which lasts until the script ends.
write_demo() {
  [[ -x $build/rlinsight-demo ]] || build_programs
  scratch=$(mktemp -d)
  trap 'rm -rf -- "$scratch"' EXIT
  demo=$scratch/$1_demo
  "$build/rlinsight-demo" "$1" "$demo"
}

# choose_input KIND VARIABLE: sets $input to the path in the variable of that name, or to a demo of KIND.
choose_input() {
  input=${!2:-}
  [[ -x $build/rlinsight ]] || build_programs
  if [[ -z $input ]]; then
    echo "$2 is not set, so this run uses synthetic demo data." >&2
    write_demo "$1"
    input=$demo
  fi
}

# run_timeline PARSER VARIABLE [key=value ...]: VARIABLE is the name of the one that holds the input path.
run_timeline() {
  choose_input "$1" "$2"
  report "$input" "${OUTPUT_PATH:-output}" "timeline.parser.type=$1" \
    "timeline.visualizer.type=${VIS_TYPE:-html}" "input.rank_list=${RANK_LIST:-all}" "${@:3}"
}
