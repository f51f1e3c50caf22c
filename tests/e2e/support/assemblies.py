"""The cloud assemblies that `make cdk-apps` synthesized, and a docker for their images."""

import json
import shutil
import sys

from support.binary import ROOT

FOLDER = ROOT / ".tools/cdk/out"
DOCKER = f"""#!{sys.executable}
import json, sys, boto3
with open(__file__ + ".log", "a") as log:
    print(json.dumps([*sys.argv[1:], sys.stdin.read()]), file=log)
if sys.argv[1] == "push":
    repository, tag = sys.argv[2].split("/", 1)[1].split(":")
    manifest = {{"schemaVersion": 2, "layers": [{{"digest": tag}}]}}
    manifest["mediaType"] = "application/vnd.oci.image.manifest.v1+json"
    ecr = boto3.client("ecr", "us-west-2")
    ecr.put_image(repositoryName=repository, imageTag=tag, imageManifest=json.dumps(manifest))
"""


def assembly(name, edition=1):
    return "-f", FOLDER / f"{name}-{edition}"


def copy_of(stackctl, name):
    return shutil.copytree(FOLDER / f"{name}-1", stackctl.folder / "cdk.out")


def install_docker(stackctl):
    """Gives a function that lists its runs: the arguments of each, and then its input."""
    program = stackctl.scratch / "docker"
    program.write_text(DOCKER)
    program.chmod(0o755)
    stackctl.environment["PATH"] = f"{stackctl.scratch}:{stackctl.environment['PATH']}"
    return lambda: [json.loads(it) for it in program.with_suffix(".log").read_text().splitlines()]
