"""stackctl and Terraform behind one face. Each step gives its figures, and checks its outcome."""

import json

import yaml

from bench.measure import run
from support import terraform

REGION = "us-east-1"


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

    def __init__(self, folder, url, resources, parallelism=10):
        folder.mkdir()
        self._parallelism = f"-parallelism={parallelism}"
        self._folder = folder
        self._environment = {**aws_environment(url, folder), **terraform.prepare(folder, url)}
        configuration = {"provider": {"aws": terraform.PROVIDER}, "resource": resources}
        (folder / "main.tf.json").write_text(json.dumps(configuration))
        self._run("init")

    @staticmethod
    def is_installed():
        return terraform.BINARY.exists()

    def _run(self, *arguments):
        return run([terraform.BINARY, *arguments, "-no-color"], self._folder, self._environment)[0]

    def apply(self):
        return self._run("apply", "-auto-approve", self._parallelism)

    def plan_nothing(self):
        return self._run("plan", "-detailed-exitcode", self._parallelism)

    def delete(self):
        return self._run("destroy", "-auto-approve", self._parallelism)
