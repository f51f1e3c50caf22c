#!/usr/bin/env bash
# Shows stackctl's main job against moto on loopback: demo.sh STACKCTL PYTHON
set -euo pipefail

binary=$(realpath "$1")
python=$(realpath --no-symlinks "$2")
example=$(realpath "$(dirname "$0")/../examples/first-stack")
folder=$(mktemp -d)
moto=

clean_up() {
    [[ -z $moto ]] || { kill "$moto" && wait "$moto"; } 2>/dev/null || true
    rm -rf "$folder"
}
trap clean_up EXIT

start_moto() {
    : >moto.log
    MOTO_EC2_LOAD_DEFAULT_AMIS=false "$python" -m moto.server --host 127.0.0.1 --port 0 &>moto.log &
    moto=$!
    until AWS_ENDPOINT_URL=$(grep -m 1 -oE 'http://127\.0\.0\.1:[0-9]+' moto.log); do
        kill -0 "$moto" 2>/dev/null || { cat moto.log >&2 && exit 1; }
        sleep 0.1
    done
    export AWS_ENDPOINT_URL
}

step() {
    printf '\n\n# %s\n$ stackctl %s\n' "$1" "${*:2}"
    "$binary" "${@:2}"
}

# The demo must never see the user's own account or state.
unset "${!AWS_@}" "${!STACKCTL_@}"
export AWS_ACCESS_KEY_ID=demo AWS_SECRET_ACCESS_KEY=demo AWS_REGION=us-west-2
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
export AWS_EC2_METADATA_DISABLED=true no_proxy=127.0.0.1

cd "$folder"
cp "$example/stack.yaml" .
start_moto
echo "moto is standing in for AWS at $AWS_ENDPOINT_URL. The stack is $example/stack.yaml."

step "Apply a stack. Independent nodes are made at once." \
    apply -f stack.yaml --yes
step "Rename the role. The new one is made before the old one is deleted." \
    apply -f stack.yaml --yes --set roleName=shop-packer
step "Delete the stack, but keep the bucket." \
    delete shop --yes --retain invoices
step "See what was kept." \
    retained
step "Apply again. The bucket is adopted, with no id typed." \
    apply -f stack.yaml --yes
