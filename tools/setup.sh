#!/usr/bin/env bash
# Installs what is missing, and says so first.
#
#   setup.sh JOB             the Debian packages for one of the jobs at the end of this file
#   setup.sh python FOLDER   the pinned Python tools, into a virtual environment
#   setup.sh data FOLDER PACKAGE VERSION   one package's own files, into FOLDER/PACKAGE
#   setup.sh program FOLDER PACKAGE VERSION   a Python program, into a virtual environment of its own
set -euo pipefail

BUILD_PACKAGES=(gcc g++ make pkg-config libminizip-dev libyaml-dev libjansson-dev libcurl4-openssl-dev libssl-dev
    libigraph-dev libsqlite3-dev libexpat1-dev libpcre2-dev zlib1g-dev libmicrohttpd-dev
    libjemalloc-dev ca-certificates tzdata)
TEST_PACKAGES=(dpkg-dev libcmocka-dev python3 python3-venv)
LINT_PACKAGES=(clang-format-14 clang-tidy-14 shellcheck) # other versions lay code out differently

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; make sure that you have the like of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing Debian packages${as_root:+ with sudo}: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_tools() {
    local folder=$1 requirements
    requirements=$(dirname "$0")/requirements.txt
    cmp --silent "$requirements" "$folder/requirements.txt" && return
    echo "Installing the pinned Python tools in $folder"
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
    cp "$requirements" "$folder/requirements.txt"
}

install_data() {
    local folder=$1 package=$2 version=$3
    [[ -e $folder/$package/$version ]] && return
    echo "Installing the data of $package $version in $folder"
    rm -rf "${folder:?}/$package"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile \
        --target "$folder/$package" "$package==$version"
    touch "$folder/$package/$version"
}

install_program() {
    local folder=$1 package=$2 version=$3
    [[ -e $folder/$version ]] && return
    echo "Installing $package $version in $folder"
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$package==$version"
    touch "$folder/$version"
}

# Parallel make targets may get here together, and neither apt nor pip can run twice at once.
exec 9<"$0"
flock 9

case ${1-} in
build) install_packages "${BUILD_PACKAGES[@]}" ;;
test) install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" ;;
lint) install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}" ;;
fuzz) install_packages "${BUILD_PACKAGES[@]}" clang libclang-rt-dev ;;
deb) install_packages "${BUILD_PACKAGES[@]}" dpkg-dev ;;
image) install_packages "${BUILD_PACKAGES[@]}" umoci ;;
bench) install_packages "${BUILD_PACKAGES[@]}" time ;;
shells) install_packages zsh fish ;;
browser) install_packages chromium ;;
python) install_python_tools "$2" ;;
program) install_program "$2" "$3" "$4" ;;
data) install_data "$2" "$3" "$4" ;;
*)
    echo "usage: $0 build | test | lint | fuzz | deb | image | bench | shells | browser | python FOLDER | data ... | program ..." >&2
    exit 1
    ;;
esac
