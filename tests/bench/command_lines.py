"""stackctl and Terraform behind one face. Each step gives its figures, and checks its outcome."""

import json
import os

import yaml

from bench.measure import run
from support.binary import ROOT

REGION = "us-east-1"
TERRAFORM = ROOT / ".tools/terraform"


def aws_environment(url, folder):
    return {
        "HOME": str(folder),
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "bench",
        "AWS_SECRET_ACCESS_KEY": "bench",
        "AWS_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Stackctl:
    def __init__(self, binary, folder, url, manifest):
        folder.mkdir()
        self._binary, self._folder = binary, folder
        self._environment = aws_environment(url, folder)
        (folder / "stack.yaml").write_text(yaml.dump(manifest, Dumper=yaml.CSafeDumper))

    def _run(self, *arguments):
        command = [self._binary, *arguments, "-f", "stack.yaml"]
        return run(command, self._folder, self._environment)[0]

    def apply(self):
        return self._run("apply", "--yes")

    def plan_nothing(self):
        return self._run("plan", "--detailed-exitcode")

    def delete(self):
        return self._run("delete", "--yes")


class Terraform:
    """With its defaults, but for what would leave loopback. `init` is not counted."""

    BINARY = TERRAFORM / "bin/terraform"

    def __init__(self, folder, url, resources):
        folder.mkdir()
        self._folder = folder
        self._environment = {
            **aws_environment(url, folder),
            "PATH": os.defpath,
            "CHECKPOINT_DISABLE": "1",
            "TF_CLI_CONFIG_FILE": str(folder / "terraformrc"),
            # Go sends all that is not for loopback to the proxy, where it fails the run.
            "HTTP_PROXY": url,
            "HTTPS_PROXY": url,
        }
        mirror = json.dumps(str(TERRAFORM / "plugins"))
        (folder / "terraformrc").write_text(
            f"provider_installation {{\n filesystem_mirror {{\n path = {mirror}\n }}\n}}\n"
        )
        provider = {
            "skip_credentials_validation": True,
            "skip_metadata_api_check": True,
            "skip_requesting_account_id": True,
            "s3_use_path_style": True,
        }
        configuration = {"provider": {"aws": provider}, "resource": resources}
        (folder / "main.tf.json").write_text(json.dumps(configuration))
        self._run("init")

    @classmethod
    def is_installed(cls):
        return cls.BINARY.exists()

    def _run(self, *arguments):
        return run([self.BINARY, *arguments, "-no-color"], self._folder, self._environment)[0]

    def apply(self):
        return self._run("apply", "-auto-approve")

    def plan_nothing(self):
        return self._run("plan", "-detailed-exitcode")
