#compdef stackctl
_stackctl() {
    local -a found
    found=(${(f)"$(stackctl __complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if (( $#found )); then
        compadd -a found
    else
        compset -P '-*='
        _files
    fi
}
if [[ $funcstack[1] == _stackctl ]]; then _stackctl; else compdef _stackctl stackctl; fi
