#!/usr/bin/env bash
# Run from the top of the checkout:
#
#   install.sh add DESTDIR PREFIX BINARY
#   install.sh remove DESTDIR PREFIX
set -euo pipefail
umask 022

prefix=${3/#\~\//$HOME/} # sh leaves the tilde in `make install PREFIX=~/.local`
root=$2$prefix

PROGRAM=bin/stackctl
MANUAL_PAGE=share/man/man1/stackctl.1
DOCUMENTS=share/doc/stackctl
declare -A COMPLETIONS=(
    [bash]=share/bash-completion/completions/stackctl
    [fish]=share/fish/vendor_completions.d/stackctl.fish
    [zsh]=share/zsh/site-functions/_stackctl
)
# Debian's zsh looks in site-functions only under /usr/local.
if [[ $prefix == /usr && -e /etc/debian_version ]]; then
    COMPLETIONS[zsh]=share/zsh/vendor-completions/_stackctl
fi

# They keep their places relative to each other, so that their links hold.
list_documents() {
    find README.md charts docs examples stacks -type f \( -name '*.md' -o -name '*.yaml' \)
}

install_output() {
    local target=$1 text
    text=$("${@:2}")
    mkdir -p "$(dirname "$root/$target")"
    printf '%s\n' "$text" >"$root/$target"
}

add() {
    local binary=$1 shell document
    install -D "$binary" "$root/$PROGRAM"
    install_output "$MANUAL_PAGE" "$binary" help -o man
    for shell in "${!COMPLETIONS[@]}"; do
        install_output "${COMPLETIONS[$shell]}" "$binary" completion "$shell"
    done
    list_documents | while read -r document; do
        install -D --mode=644 "$document" "$root/$DOCUMENTS/$document"
    done
}

# File by file, as the user may have put something of their own beside an example.
remove() {
    local file
    [[ -e $root/$PROGRAM ]] || echo "There is no $root/$PROGRAM; is PREFIX right?" >&2
    for file in "$PROGRAM" "$MANUAL_PAGE" "${COMPLETIONS[@]}"; do
        rm -f "$root/$file"
    done
    [[ -d $root/$DOCUMENTS ]] || return 0
    list_documents | while read -r file; do
        rm -f "$root/$DOCUMENTS/$file"
    done
    find "$root/$DOCUMENTS" -type d -empty -delete
    [[ ! -d $root/$DOCUMENTS ]] || echo "Left other files in $root/$DOCUMENTS" >&2
}

case $1 in
add) add "$4" ;;
remove) remove ;;
*)
    echo "usage: $0 add DESTDIR PREFIX BINARY | remove DESTDIR PREFIX" >&2
    exit 1
    ;;
esac
