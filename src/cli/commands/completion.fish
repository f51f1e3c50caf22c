function __stackctl_complete
    set -l before (commandline -opc)
    set -l word (commandline -ct)
    set -e before[1]
    set -l found (stackctl __complete -- $before "$word" 2>/dev/null)
    if not set -q found[1]
        set -l flag (string match -r -- '^-.*=' "$word")
        set -l path (string replace -r -- '^-.*=' '' "$word")
        set found "$flag"(__fish_complete_path "$path")
    end
    string join \n -- $found
end
complete -c stackctl -f -a '(__stackctl_complete)'
