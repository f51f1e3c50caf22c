#!/usr/bin/env bash
# image.sh BINARY ARCHIVE: packs the binary, its libraries and the system's certificate
# authorities as an OCI image. There is nothing else in it, not even a shell.
set -euo pipefail

binary=$1
archive=$(realpath --canonicalize-missing "$2")
user=65532
version=$("$binary" version | grep --only-matching --max-count=1 '[0-9][0-9A-Za-z.-]*' | head -1)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

install -D --strip "$binary" "$root/usr/local/bin/stackctl"
for library in $(ldd "$binary" | grep --only-matching '/[^ ]*'); do
    install -D "$library" "$root$library"
done
install -D --mode=644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
# iconv loads this to read UTF-16, so ldd does not list it.
converters=$(dirname "$(realpath "$(ldd "$binary" | grep --only-matching '/[^ ]*/libc\.so\.6')")")/gconv
install -D --mode=644 --target-directory="$root$converters" "$converters"/{UTF-16.so,gconv-modules}
install -d "$root/usr/share"
cp --recursive /usr/share/zoneinfo "$root/usr/share/" # for named time zones in expressions
echo "stackctl:x:$user:$user::/:/sbin/nologin" >"$root/etc/passwd"
echo "stackctl:x:$user:" >"$root/etc/group"
echo "hosts: files dns" >"$root/etc/nsswitch.conf"
chmod -R u=rwX,go=rX "$root"

image=$work/layout:$version
umoci init --layout "$work/layout"
umoci new --image "$image"
umoci insert --rootless --image "$image" "$root" /
umoci config --image "$image" --config.user "$user:$user" --config.env PATH=/usr/local/bin \
    --config.entrypoint /usr/local/bin/stackctl --config.cmd controller \
    --config.label org.opencontainers.image.title=stackctl \
    --config.label "org.opencontainers.image.version=$version"
umoci gc --layout "$work/layout"
tar --create --file "$archive" --directory "$work/layout" .
echo "Wrote $2, tagged $version"
