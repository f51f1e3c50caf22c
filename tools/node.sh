#!/usr/bin/env bash
# node.sh FOLDER PACKAGE...: gets Node, and installs the packages in the folder.
set -euo pipefail

NODE=nodejs=22
HOME_OF_NODE=$PWD/.tools/node
folder=$1
shift

export PATH=$HOME_OF_NODE/bin:$PATH
mkdir -p "$folder"
if [[ ! -x $HOME_OF_NODE/bin/node ]]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "This needs Node from conda-forge, and so micromamba, mamba or conda." >&2
        exit 1
    fi
    echo "Installing $NODE from conda-forge in $HOME_OF_NODE"
    "$installer" create --quiet --yes --prefix "$HOME_OF_NODE" \
        --override-channels --channel conda-forge "$NODE"
fi
if [[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]]; then
    npm install --prefix "$folder" --silent --no-audit --no-fund --no-update-notifier \
        --ignore-scripts --save-exact "$@"
    echo "$*" >"$folder/installed"
fi
