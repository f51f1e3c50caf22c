#!/usr/bin/env bash
# sandbox.sh STACKCTL PYTHON [COMMAND...]: runs the command, or a shell, in a temporary folder, with
# moto on loopback in place of AWS and with both programs on the PATH.
set -euo pipefail

binary=$(realpath "$1")
python=$(realpath --no-symlinks "$2")
shift 2
folder=$(mktemp -d)
moto=

clean_up() {
    [[ -z $moto ]] || { kill "$moto" && wait "$moto"; } 2>/dev/null || true
    rm -rf "$folder"
}
trap clean_up EXIT

start_moto() {
    local log=$folder/moto.log
    : >"$log"
    MOTO_EC2_LOAD_DEFAULT_AMIS=false \
        "$python" -m moto.server --host 127.0.0.1 --port 0 &>"$log" &
    moto=$!
    until AWS_ENDPOINT_URL=$(grep -m 1 -oE 'http://127\.0\.0\.1:[0-9]+' "$log"); do
        kill -0 "$moto" 2>/dev/null || { cat "$log" >&2 && exit 1; }
        sleep 0.1
    done
    export AWS_ENDPOINT_URL
}

# Nothing in here may see the user's own account, cluster or state.
unset "${!AWS_@}" "${!STACKCTL_@}" "${!KUBERNETES_@}"
export AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox
export AWS_REGION=us-west-2 AWS_DEFAULT_REGION=us-west-2
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null KUBECONFIG=/dev/null
export AWS_EC2_METADATA_DISABLED=true no_proxy=127.0.0.1

mkdir "$folder/bin" "$folder/work"
ln -s "$binary" "$folder/bin/stackctl"
PATH=$folder/bin:$(dirname "$python"):$PATH
cd "$folder/work"
# The examples attach AWS's own policies. They are slow to load, and the demo needs none.
(($#)) || export MOTO_IAM_LOAD_MANAGED_POLICIES=true
start_moto
echo "moto is standing in for AWS at $AWS_ENDPOINT_URL."

if (($#)); then
    "$@"
else
    echo "When you exit this shell, its account and its folder, $PWD, are discarded."
    PS1='sandbox$ ' HISTFILE='' bash --norc || true
fi
