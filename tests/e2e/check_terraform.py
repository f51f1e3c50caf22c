"""`make test-terraform`: what the real Terraform applied moves in, and Terraform lets go of it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import yaml

from support import terraform
from support.account import adopt, assert_builds_a_copy, discover, specs_in
from support.binary import ROOT
from support.manual import follow


def test_a_configuration_with_a_module_moves_in(stackctl, cloud):
    folder = shutil.copytree(Path(__file__).with_name("terraform"), stackctl.folder / "terraform")
    (folder / "provider.tf.json").write_text(json.dumps({"provider": {"aws": terraform.PROVIDER}}))
    url = stackctl.environment["AWS_ENDPOINT_URL"]
    environment = {**stackctl.environment, **terraform.prepare(folder, url)}

    def run(*words):
        command = [terraform.BINARY, words[0], "-no-color", *words[1:]]
        ran = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    run("init")
    run("apply", "-auto-approve")
    state = json.loads((folder / "terraform.tfstate").read_text())
    count = sum(len(it["instances"]) for it in state["resources"])
    assert count >= 30
    cloud.settle()
    before = cloud.inventory()

    imported = stackctl("import", "--from-terraform", "terraform/terraform.tfstate")
    shown = stackctl("import", "--from-terraform", "-", stdin=run("show", "-json"))
    specs = specs_in(yaml.safe_load(imported.stdout))
    assert specs_in(yaml.safe_load(shown.stdout)) == specs
    assert "left out" not in imported.stderr
    assert re.findall(r"\b[a-z]+-[0-9a-f]{8,}|123456789012|horse", json.dumps(specs)) == []

    shutil.copy(stackctl.folder / "removed.tf", folder / "main.tf")
    run("plan", "-out=plan")
    changes = json.loads(run("show", "-json", "plan"))["resource_changes"]
    assert [it["change"]["actions"] for it in changes] == [["forget"]] * count
    run("apply", "plan")

    adopt(stackctl, imported)
    assert cloud.inventory() == before
    assert discover(stackctl, "--unmanaged") == {}
    assert_builds_a_copy(stackctl, cloud, imported.stdout)


def test_the_guide(stackctl, cloud):
    provider = {"provider": {"aws": terraform.PROVIDER}}
    stackctl.write("provider.tf.json", json.dumps(provider))
    stackctl.environment |= terraform.prepare(
        stackctl.folder, stackctl.environment["AWS_ENDPOINT_URL"]
    )
    stackctl.environment["PATH"] += f":{terraform.BINARY.parent}"
    follow(ROOT / "docs/guides/from-terraform.md", stackctl)
    assert cloud.census() == {"VPC": 1, "Subnet": 2}
