"""The Helm chart installs what `stackctl install` prints."""

import json
import subprocess

import pytest
import yaml

from support.binary import ROOT
from support.cluster import TOOLS
from support.controller import install
from support.waiting import wait_until


def rendered(tmp_path, namespace, **values):
    (tmp_path / "values.json").write_text(json.dumps(values))
    command = [TOOLS / "helm", "template", ROOT / "charts/stackctl", "--include-crds"]
    command += ["--namespace", namespace, "--values", tmp_path / "values.json"]
    done = subprocess.run(command, env={"HOME": str(tmp_path)}, capture_output=True, check=True)
    return [it for it in yaml.safe_load_all(done.stdout) if it]


def by_name(objects):
    return {(it["kind"], it["metadata"]["name"]): it for it in objects}


@pytest.mark.parametrize(
    ("namespace", "values", "flags"),
    [
        ("stackctl-system", {}, []),
        (
            "platform",
            {"image": "example.com/stackctl:2", "args": ["--as-kro=true"]},
            ["--image=example.com/stackctl:2", "--as-kro"],
        ),
    ],
)
def test_it_equals_install(stackctl, tmp_path, namespace, values, flags):
    printed = by_name(yaml.safe_load_all(stackctl("install", "-n", namespace, *flags).stdout))
    del printed["Namespace", namespace]  # Helm makes it
    assert by_name(rendered(tmp_path, namespace, **values)) == printed


def test_a_tenant_may_use_generated_kinds_and_no_definitions(stackctl, kube, cluster, tmp_path):
    install(cluster, stackctl)
    tenants = {kube.name: [{"kind": "User", "name": "tenant"}]}
    objects = by_name(rendered(tmp_path, "stackctl-system", tenants=tenants))
    kube.put(objects["RoleBinding", "stackctl-instances-edit"])

    def may_create(resource, namespace):
        attributes = {"verb": "create", "group": "kro.run", "resource": resource}
        spec = {"user": "tenant", "resourceAttributes": {**attributes, "namespace": namespace}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return cluster.request("POST", path, {"spec": spec})["status"]["allowed"]

    wait_until(lambda: may_create("sites", kube.name), "the binding")
    assert not may_create("sites", "default")
    assert not may_create("resourcegraphdefinitions", "")
