# shellcheck shell=bash
_stackctl() {
    # COMP_WORDS is also split at = and :, and only what follows the last of those is replaced.
    local line=${COMP_LINE:0:COMP_POINT} words
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    local kept=${words[${#words[@]} - 1]%"$2"}
    mapfile -t COMPREPLY < <("$1" __complete -- "${words[@]:1}" 2>/dev/null)
    COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}
complete -o default -F _stackctl stackctl
