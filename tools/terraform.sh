#!/usr/bin/env bash
# Gets Terraform and its AWS provider for the benchmarks, which go on without them if that fails.
set -euo pipefail

FOLDER=.tools/terraform
PACKAGES=(terraform=1.15.5 terraform-provider-aws=6.46.0)

[[ -x $FOLDER/bin/terraform ]] && exit 0

if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "Terraform will not be measured: getting it takes micromamba, mamba or conda." >&2
    exit 0
fi
echo "Installing ${PACKAGES[*]} from conda-forge in $FOLDER"
"$installer" create --quiet --yes --prefix "$PWD/$FOLDER" \
    --override-channels --channel conda-forge "${PACKAGES[@]}" ||
    echo "Terraform will not be measured: it could not be installed." >&2
