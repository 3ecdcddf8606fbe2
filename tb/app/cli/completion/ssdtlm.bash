# shellcheck shell=bash
# Completion of ssdtlm for bash. The command itself says what may follow.
_ssdtlm() {
  local line=${COMP_LINE:0:COMP_POINT}
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" completion --line="$line" 2>/dev/null)
  # Bash replaces only what follows the word's last '='.
  local word=${line##* }
  if [[ $word == *=* && $COMP_WORDBREAKS == *=* ]]; then
    COMPREPLY=("${COMPREPLY[@]#"${word%=*}="}")
  fi
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
}
complete -o default -F _ssdtlm ssdtlm
