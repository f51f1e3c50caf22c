#!/usr/bin/env bash
# deb.sh BINARY FOLDER, from the top of the checkout: writes a Debian package for this
# distribution and architecture.
set -euo pipefail
umask 022

binary=$1
version=$("$binary" version | cut --delimiter=' ' --fields=2)
architecture=$(dpkg --print-architecture)
package=$2/stackctl_${version}_$architecture.deb

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/stackctl # where dpkg-shlibdeps expects it

# Whoever builds the package maintains it.
maintainer() {
    local name email
    name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || id --user --name)}
    email=${DEBEMAIL:-$(git config user.email 2>/dev/null || echo "$(id --user --name)@localhost")}
    echo "$name <$email>"
}

library_packages() (
    cd "$work"
    echo "Source: stackctl" >debian/control
    dpkg-shlibdeps -O --warnings=0 "$root/usr/bin/stackctl" | sed 's/^shlibs:Depends=//'
)

tools/install.sh add "$root" /usr "$binary"
strip --remove-section=.comment "$root/usr/bin/stackctl"
gzip -9 --no-name "$root/usr/share/man/man1/stackctl.1"
# These are inside the binary, so their notices travel with it.
cat docs/reference/licences.md /usr/share/doc/{libigraph-dev,libjemalloc-dev,libminizip-dev}/copyright \
    >"$root/usr/share/doc/stackctl/copyright"

mkdir "$root/DEBIAN"
libraries=$(library_packages)
igraph=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version})' libigraph-dev)
(cd "$root" && find usr -type f -exec md5sum {} + | sort --key=2 >DEBIAN/md5sums)
cat >"$root/DEBIAN/control" <<EOF
Package: stackctl
Version: $version
Architecture: $architecture
Maintainer: $(maintainer)
Installed-Size: $(du --summarize --apparent-size --block-size=1K "$root/usr" | cut --fields=1)
Depends: $libraries, ca-certificates, tzdata
Built-Using: $igraph
Section: admin
Priority: optional
Description: apply a graph of AWS and Kubernetes resources
 stackctl reads its own ResourceGraph, a kro definition or plain ACK manifests,
 and creates, adopts, repairs, replaces or deletes the objects in dependency
 order. It is both a command line and an in-cluster controller.
EOF

dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Wrote $package"
