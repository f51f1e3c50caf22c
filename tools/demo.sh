#!/usr/bin/env bash
# Shows stackctl's main job against the stand-in on loopback: demo.sh STACKCTL PYTHON
set -euo pipefail

tools=$(realpath "$(dirname "$0")")
stack=$(realpath "$tools/../examples/first-stack/stack.yaml")
template=$(realpath "$tools/../examples/cloudformation/stack.yaml")

step() {
    printf '\n\n# %s\n$ stackctl %s\n' "$1" "${*:2}"
    stackctl "${@:2}"
}

show() {
    cp "$1" stack.yaml
    echo "The stack is $1."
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
    cp "$2" template.yaml
    step "Apply a CloudFormation template, with no CloudFormation." \
        apply -f template.yaml --name jobs --set Env=prod --yes
}

export -f step show
exec "$tools/sandbox.sh" "$1" "$2" bash -ec 'show "$@"' demo "$stack" "$template"
