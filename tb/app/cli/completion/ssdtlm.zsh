#compdef ssdtlm
# Completion of ssdtlm for zsh. The command itself says what may follow.
_ssdtlm() {
  local -a found
  found=(${(f)"$(${~words[1]} completion --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#found == 0 )); then
    compset -P '*='
    _files
  else
    compadd -S '' -- ${(M)found:#*=}
    compadd -- ${found:#*=}
  fi
}
if [[ $funcstack[1] == _ssdtlm ]]; then _ssdtlm; else compdef _ssdtlm ssdtlm; fi
