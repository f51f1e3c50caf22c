#!/usr/bin/env bash
# Gets the programs that the cluster tests run, unless KUBEBUILDER_ASSETS names a folder of them.
set -euo pipefail

FOLDER=.tools/kubernetes
PACKAGES=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm etcd)

[[ -n ${KUBEBUILDER_ASSETS-} ]] && exit 0

# Parallel make targets may get here together.
exec 9<"$0"
flock 9
[[ -x $FOLDER/bin/kube-apiserver && -x $FOLDER/bin/etcd && -x $FOLDER/bin/helm ]] && exit 0

for installer in micromamba mamba conda; do
    if command -v "$installer" >/dev/null; then
        echo "Installing ${PACKAGES[*]} from conda-forge in $FOLDER"
        exec "$installer" create --quiet --yes --prefix "$PWD/$FOLDER" \
            --override-channels --channel conda-forge "${PACKAGES[@]}"
    fi
done

echo "The cluster tests need kube-apiserver, kube-controller-manager, etcd, kubectl and helm:" >&2
echo "install micromamba, mamba or conda, or set KUBEBUILDER_ASSETS to a folder that has them." >&2
