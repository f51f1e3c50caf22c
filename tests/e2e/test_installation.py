"""Installing and packaging, with the binary that is already built. check_release.py builds too."""

import shutil

import pytest

from support.binary import BINARY, ROOT
from support.installation import assert_does_its_job, assert_is_complete, files_in, run


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "tests"))
    (folder / "tests").mkdir()
    (folder / "build").mkdir()
    shutil.copy(BINARY, folder / "build/stackctl")
    return folder


def make(checkout, *arguments):
    run("make", "--old-file=build/stackctl", "VARIANT=release", *arguments, cwd=checkout)


def test_the_installed_program_needs_no_checkout(stackctl, cloud, checkout, tmp_path):
    make(checkout, "install", f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/stackctl")
    shutil.rmtree(checkout)

    prefix = tmp_path / "a stage/opt/stackctl"
    assert_is_complete(prefix)
    assert_does_its_job(prefix, stackctl, cloud)


def test_uninstall_removes_only_what_was_installed(checkout, tmp_path):
    prefix = tmp_path / "prefix"
    make(checkout, "install", f"PREFIX={prefix}")
    others = ["bin/other", "share/doc/stackctl/examples/network/mine.yaml"]
    for name in others:
        (prefix / name).touch()

    make(checkout, "uninstall", f"PREFIX={prefix}")
    assert files_in(prefix) == others


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's packaging tools")
def test_the_package_needs_no_checkout(stackctl, cloud, checkout, tmp_path):
    quickly = {"DPKG_DEB_COMPRESSOR_TYPE": "none"}
    run("tools/deb.sh", "build/stackctl", tmp_path, cwd=checkout, env=quickly)
    shutil.rmtree(checkout)
    (package,) = tmp_path.glob("stackctl_*.deb")

    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in ("libcurl4", "libsqlite3-0", "libyaml-0-2", "ca-certificates", "tzdata"):
        assert name in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_is_complete(tmp_path / "root/usr")
    assert_does_its_job(tmp_path / "root/usr", stackctl, cloud)
