#!/usr/bin/env bash
# sandbox.sh STACKCTL PYTHON [COMMAND...]: runs the command, or a shell, in a temporary folder, with
# the stand-in on loopback in place of AWS and with both programs on the PATH.
set -euo pipefail

binary=$(realpath "$1")
python=$(realpath --no-symlinks "$2")
tests=$(realpath "$(dirname "$0")/../tests")
shift 2
folder=$(mktemp -d)
stand_in=

clean_up() {
    [[ -z $stand_in ]] || { kill "$stand_in" && wait "$stand_in"; } 2>/dev/null || true
    rm -rf "$folder"
}
trap clean_up EXIT

start_stand_in() {
    local log=$folder/stand-in.log
    : >"$log"
    PYTHONPATH=$tests "$python" -m cloud &>"$log" &
    stand_in=$!
    until AWS_ENDPOINT_URL=$(grep -m 1 -oE 'http://127\.0\.0\.1:[0-9]+' "$log"); do
        kill -0 "$stand_in" 2>/dev/null || { cat "$log" >&2 && exit 1; }
        sleep 0.1
    done
    export AWS_ENDPOINT_URL
}

# Nothing in here may see the user's own account, cluster or state.
unset "${!AWS_@}" "${!STACKCTL_@}" "${!KUBERNETES_@}"
export AWS_ACCESS_KEY_ID=AKIASTACKCTLTESTS000 AWS_SECRET_ACCESS_KEY=not-a-real-secret
export AWS_REGION=us-west-2 AWS_DEFAULT_REGION=us-west-2
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null KUBECONFIG=/dev/null
export AWS_EC2_METADATA_DISABLED=true no_proxy=127.0.0.1

mkdir "$folder/bin" "$folder/work"
ln -s "$binary" "$folder/bin/stackctl"
PATH=$folder/bin:$(dirname "$python"):$PATH
cd "$folder/work"
start_stand_in
echo "A stand-in for AWS is at $AWS_ENDPOINT_URL."

if (($#)); then
    "$@"
else
    echo "When you exit this shell, its account and its folder, $PWD, are discarded."
    PS1='sandbox$ ' HISTFILE='' bash --norc || true
fi
