"""`make test-image`: the unpacked image runs as a pod would run it."""

import json
import shutil
import subprocess
from pathlib import Path

import yaml

from support.binary import ROOT
from support.controller import HOME, condition, install
from support.manifests import graph
from support.objects import GRAPH, config_map, grant, item


def unpack(folder):
    """Returns the root of its files, and how its process is to be run."""
    layout, bundle = folder / "layout", folder / "bundle"
    shutil.unpack_archive(ROOT / "build/stackctl-image.tar", layout)
    (image,) = json.loads((layout / "index.json").read_text())["manifests"]
    tag = image["annotations"]["org.opencontainers.image.ref.name"]
    subprocess.run(["umoci", "unpack", "--image", f"{layout}:{tag}", bundle], check=True)
    return bundle / "rootfs", json.loads((bundle / "config.json").read_text())["process"]


def test_the_image_reads_utf16(stackctl, tmp_path):
    root, process = unpack(tmp_path)
    stack = graph("site", item("notes", config_map("notes", {"owner": "Zoë"})))
    (root / "site.yaml").write_text(yaml.safe_dump(stack, allow_unicode=True), encoding="utf-16")
    stackctl.binary = shutil.which("chroot")
    assert "Zoë" in stackctl(root, process["args"][0], "render", "-f", "/site.yaml").stdout


def test_the_image_runs_unprivileged_with_the_installed_rights(stackctl, kube, cluster, tmp_path):
    root, process = unpack(tmp_path)
    install(cluster, stackctl)
    *_, deployment = yaml.safe_load_all(stackctl("install").stdout)
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    arguments = [it.replace("=:8080", "=127.0.0.1:0") for it in container["args"]]

    account = root / "var/run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    shutil.copy(cluster.ca_file, account / "ca.crt")
    (account / "token").write_text("expired")
    user = process["user"]
    stackctl.binary = shutil.which("chroot")
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": cluster.port}
    command = (f"--userspec={user['uid']}:{user['gid']}", root, process["args"][0], *arguments)
    settings = {"env": pod | {"KUBECONFIG": None, "HOME": "/"}}
    assert "rejected our credentials" in stackctl(*command, status=1, **settings).stderr

    (account / "token").write_text(cluster.token_of(HOME, "stackctl"))
    running = stackctl.start(*command, **settings)
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["configmaps"]))
    kube.put(graph("site", item("notes", config_map("notes"))))
    running.wait_until(lambda: condition(kube.get(GRAPH, "site")).get("status") == "True", "Ready")
    assert user["uid"] != 0
    assert f"Uid:\t{user['uid']}\t" in Path(f"/proc/{running.popen.pid}/status").read_text()
    kube.kubectl("delete", "rg", "site")
    running.popen.terminate()
    running.wait()
