# Completion of ssdtlm for fish. The command itself says what may follow.
function __ssdtlm_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l found ($words[1] completion --line="$words $word" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$word"
    end
end
complete -c ssdtlm -f -a '(__ssdtlm_complete)'
