"""`make test-release`: what is committed builds, installs and packages, and is hardened."""

import shutil

import pytest

from support.binary import ROOT
from support.installation import assert_does_its_job, assert_is_complete, run


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    clone = folder / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "install", f"PREFIX={folder}/installed/usr", cwd=clone)
    run("make", "deb", cwd=clone)
    (package,) = clone.glob("build/stackctl_*.deb")
    run("dpkg-deb", "--extract", package, folder / "packaged")
    shutil.rmtree(clone)
    return folder


@pytest.fixture(params=["installed", "packaged"])
def prefix(built, request):
    return built / request.param / "usr"


def test_it_needs_no_checkout(prefix, stackctl, cloud):
    assert_is_complete(prefix)
    assert_does_its_job(prefix, stackctl, cloud)


def test_it_is_hardened(prefix):
    facts = run("readelf", "-W", "--dynamic", "--segments", "--dyn-syms", prefix / "bin/stackctl")
    for sign in ("Flags: NOW PIE", "GNU_RELRO", "__stack_chk_fail", "printf_chk"):
        assert sign in facts
    (stack,) = [line for line in facts.splitlines() if "GNU_STACK" in line]
    assert " RW " in stack
