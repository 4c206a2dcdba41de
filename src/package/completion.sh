# shellcheck shell=bash
# Bash completion for rlinsight. The build appends _rlinsight_words and _rlinsight_values, from the key table.

# Sets `word` to the argument before the cursor, without its quoting, and `kept` to the start of it that bash will
# not replace. `previous` is the argument before it. COMP_WORDS would not do, because bash splits it at each = and :.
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
      previous=${word:-$previous} word='' kept=''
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

# Offers the paths that continue the word after LEAD.
_rlinsight_offer_paths() {
  local lead=$1 path
  while IFS= read -r path; do
    compopt -o filenames 2>/dev/null
    # Bash marks a folder itself, but only if it sees the whole path.
    if [[ $kept != "$lead" && -d ${path/#\~/$HOME} ]]; then path+=/; fi
    _rlinsight_offer "$lead" "$path"
  done < <(compgen -f -- "${word#"$lead"}")
}

_rlinsight() {
  local word='' kept='' previous='' key values
  COMPREPLY=()
  _rlinsight_read_word
  key=${word%%=*}
  if [[ $previous == -o || $previous == --output ]]; then
    _rlinsight_offer_paths ''
  elif [[ $previous == -h || $previous == --help ]]; then
    read -ra values <<<"$(_rlinsight_values --help)"
    _rlinsight_offer '' "${values[@]:1}"
  elif [[ $word != *=* ]]; then
    read -ra values <<<"$(_rlinsight_words)"
    _rlinsight_offer "${word%%[!+]*}" "${values[@]}"
    _rlinsight_offer_paths ''
  else
    read -ra values <<<"$(_rlinsight_values "${key##*+}")"
    case ${values[0]:-} in
      path) _rlinsight_offer_paths "$key=" ;;
      one) _rlinsight_offer "$key=" "${values[@]:1}" ;;
      list) _rlinsight_offer "${word%"${word##*[=,[]}"}" "${values[@]:1}" ;;
      *) _rlinsight_offer_paths '' ;; # a folder such as lr=0.1
    esac
  fi
  if [[ ${COMPREPLY[0]:-} == *[=/] ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}

complete -F _rlinsight rlinsight rlinsight-mpi
