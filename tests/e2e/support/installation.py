"""What a user can expect of stackctl once it is installed, however that was done."""

import os
import subprocess

from support.assemblies import copy_of
from support.binary import ROOT
from support.manual import PAGES, links

BUILD_SECONDS = 3600


def run(*command, cwd=None, env=None):
    """Apart from the `make` that may be running the tests."""
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment | (env or {}),
        capture_output=True,
        text=True,
        timeout=BUILD_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return sorted(str(it.relative_to(folder)) for it in folder.rglob("*") if not it.is_dir())


def assert_is_complete(prefix):
    share = prefix / "share"
    assert list(share.glob("man/man1/stackctl.1*"))
    for pattern in ("bash-completion/*/stackctl", "zsh/*/_stackctl", "fish/*/stackctl.fish"):
        (completion,) = share.glob(pattern)
        assert "__complete" in completion.read_text()

    documents = share / "doc/stackctl"
    assert files_in(documents / "stacks") == files_in(ROOT / "stacks")
    for page in PAGES:
        for target, _ in links(documents / page.relative_to(ROOT)):
            assert target.exists() == (ROOT / target.relative_to(documents)).exists(), page
    assert [it for it in prefix.rglob("*") if it.stat().st_mode & 0o026 != 0o004] == []


def assert_does_its_job(prefix, stackctl, cloud):
    """With an instance of a kro definition in stacks/, a template and a cloud assembly."""
    stackctl.binary = prefix / "bin/stackctl"
    example = ("-f", prefix / "share/doc/stackctl/examples/network")
    before = cloud.inventory()

    vpc = stackctl.apply(*example, "--set", "nat=none").outputs["vpcID"]
    assert cloud.client("ec2").describe_vpcs(VpcIds=[vpc])["Vpcs"][0]["CidrBlock"] == "10.0.0.0/16"
    stackctl.delete("main")
    assert cloud.inventory() == before

    template = ("-f", prefix / "share/doc/stackctl/examples/cloudformation/stack.yaml")
    for source in (template, ("-f", copy_of(stackctl, "events"))):
        assert set(stackctl.apply(*source).actions.values()) == {"create"}
        assert stackctl.plan(*source).actions == {}
