# shellcheck shell=bash
# Bash completion for rlinsight. The build appends _rlinsight_words and _rlinsight_values, from the key table.

# Sets `word` to the argument before the cursor, without its quoting, and `kept` to the start of it that bash will
# not replace. COMP_WORDS would not do, because bash splits it at each = and :.
_rlinsight_read_word() {
  local line=${COMP_LINE:0:COMP_POINT} quote='' char i
  for ((i = 0; i < ${#line}; i++)); do
    char=${line:i:1}
    if [[ $char == "$quote" ]]; then
      quote=''
    elif [[ $char == \\ && $quote != \' ]]; then
      i=$((i + 1))
      word+=${line:i:1}
    elif [[ -n $quote ]]; then
      word+=$char
    elif [[ $char == [\'\"] ]]; then
      quote=$char kept=$word
    elif [[ $char == [[:space:]] ]]; then
      word='' kept=''
    else
      word+=$char
      if [[ $char == [=:] && ${COMP_WORDBREAKS-=:} == *"$char"* ]]; then kept=$word; fi
    fi
  done
}

# Offers LEAD + CANDIDATE for each candidate that continues the word.
_rlinsight_offer() {
  local lead=$1 candidate
  for candidate in "${@:2}"; do
    candidate=$lead$candidate
    if [[ $candidate == "$word"* ]]; then COMPREPLY+=("${candidate:${#kept}}"); fi
  done
}

_rlinsight_offer_paths() {
  local lead=${word%%=*}= path
  compopt -o filenames 2>/dev/null
  while IFS= read -r path; do
    # Bash marks a folder itself, but only if it sees the whole path.
    if [[ $kept != "$lead" && -d ${path/#\~/$HOME} ]]; then path+=/; fi
    _rlinsight_offer "$lead" "$path"
  done < <(compgen -f -- "${word#*=}")
}

_rlinsight() {
  local word='' kept='' key values
  COMPREPLY=()
  _rlinsight_read_word
  if [[ $word != *=* ]]; then
    read -ra values <<<"$(_rlinsight_words)"
    _rlinsight_offer "${word%%[!+]*}" "${values[@]}"
  else
    key=${word%%=*}
    read -ra values <<<"$(_rlinsight_values "${key##*+}")"
    case ${values[0]:-} in
      path) _rlinsight_offer_paths ;;
      one) _rlinsight_offer "$key=" "${values[@]:1}" ;;
      list) _rlinsight_offer "${word%"${word##*[=,[]}"}" "${values[@]:1}" ;;
    esac
  fi
  if [[ ${COMPREPLY[0]:-} == *[=/] ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}

complete -F _rlinsight rlinsight rlinsight-mpi
