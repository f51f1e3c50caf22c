#!/usr/bin/env bash
# Gets Node and the CDK, and synthesizes the apps of tests/cdk/apps.js into .tools/cdk/out.
set -euo pipefail

FOLDER=$PWD/.tools/cdk
PACKAGES=(aws-cdk-lib@2.278.0 constructs@10.8.1 @aws-cdk/lambda-layer-kubectl-v33@2.2.2 aws-cdk@2.1149.0)

export PATH=$PWD/.tools/node/bin:$PATH CDK_DISABLE_CLI_TELEMETRY=true
tools/node.sh "$FOLDER" "${PACKAGES[@]}"

rm -rf "$FOLDER/out"
NODE_PATH=$FOLDER/node_modules node tests/cdk/apps.js "$FOLDER/out"
touch "$FOLDER/out/done"
