"""stackctl's controller or kro's, alone in a cluster of its own, with an administrator's rights."""

import http.client
import itertools
import json
import queue
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager

import yaml

from bench.measure import Daemon, cpu_seconds
from support.cluster import WITNESS, ApiError, Cluster, Namespace
from support.controller import HOME, is_established
from support.objects import CRD, crd
from support.waiting import wait_until

SILENCE_SECONDS = 90
# Logging is as kro's Helm chart sets it. Its listeners would be on every address.
KRO_FLAGS = [
    "--metrics-bind-address=0",
    "--health-probe-bind-address=0",
    "--pprof-bind-address=127.0.0.1:0",
    "--zap-devel=false",
    "--zap-encoder=json",
]
KRO_TUNING = [
    "--dynamic-controller-concurrent-reconciles=16",
    "--client-qps=100000",
    "--client-burst=100000",
    "--dynamic-controller-rate-limiter-rate-limit=100000",
    "--dynamic-controller-rate-limiter-burst-limit=100000",
    "--dynamic-controller-rate-limiter-min-delay=5ms",
    "--zap-log-level=error",
]


def kro_crds():
    """What kro needs of its own two CRDs, so that its binary is all that must be given."""

    def loose(**properties):
        keeps_all = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        return {**keeps_all, "properties": properties}

    definitions = crd("kro.run", "ResourceGraphDefinition", "v1alpha1")
    revisions = crd("internal.kro.run", "GraphRevision", "v1alpha1")
    for it in (definitions, revisions):
        it["spec"]["scope"] = "Cluster"
        it["spec"]["versions"][0]["subresources"] = {"status": {}}
    revisions["spec"]["versions"][0].update(
        schema={"openAPIV3Schema": loose(spec=loose(snapshot=loose(name={"type": "string"})))},
        selectableFields=[{"jsonPath": ".spec.snapshot.name"}],
    )
    return [definitions, revisions]


def stackctl_program(binary, *flags):
    """(command, CRDs)"""
    crds = subprocess.run([binary, "install", "--crds"], env={}, check=True, capture_output=True)
    return [binary, "controller", *flags], list(yaml.safe_load_all(crds.stdout))


def kro_program(binary, *, tuned):
    return [binary, *KRO_FLAGS, *(KRO_TUNING if tuned else [])], kro_crds()


class Arena:
    def __init__(self, cluster, daemon):
        self.cluster, self.daemon = cluster, daemon
        self.namespace = Namespace(cluster, "bench")

    @property
    def server_cpu_seconds(self):
        return sum(cpu_seconds(pid) for pid in self.cluster.pids)

    def path(self, kind, name=None):
        return self.cluster.path(kind, name, self.namespace.name)

    def define(self, definition):
        """Returns the kind of its instances, once they can be made."""
        schema = definition["spec"]["schema"]
        schema.update(group="kro.run", scope="Namespaced")
        kind = f"kro.run/v1alpha1/{schema['kind']}"
        self.namespace.put(definition)

        def is_served():
            stored = self.namespace.get(
                "kro.run/v1alpha1/ResourceGraphDefinition", definition["metadata"]["name"]
            )
            try:
                return stored.get("status", {}).get("state") == "Active" and self.path(kind)
            except ApiError:
                return False

        wait_until(is_served, f"{kind} to be served")
        return kind

    def create(self, manifest):
        kind = f"{manifest['apiVersion']}/{manifest['kind']}"
        self.cluster.request("POST", self.path(kind), manifest)

    def watch(self, *kinds):
        """An endless iterator of (when it arrived, type, object), from now on."""
        events = queue.SimpleQueue()
        for kind in kinds:
            listing = self.cluster.request("GET", self.path(kind) + "?limit=1")
            start = (self.path(kind), listing["metadata"]["resourceVersion"], events)
            threading.Thread(target=self._follow, args=start, daemon=True).start()
        return (events.get(timeout=SILENCE_SECONDS) for _ in itertools.count())

    def _follow(self, path, version, events):
        context = ssl.create_default_context(cafile=self.cluster.ca_file)
        connection = http.client.HTTPSConnection("127.0.0.1", self.cluster.port, context=context)
        try:
            while True:  # the server ends a watch that falls behind
                query = f"?watch=1&resourceVersion={version}"
                connection.request(
                    "GET", path + query, headers={"Authorization": f"Bearer {WITNESS}"}
                )
                for line in connection.getresponse():
                    event = json.loads(line)
                    version = event["object"]["metadata"]["resourceVersion"]
                    events.put((time.perf_counter(), event["type"], event["object"]))
        except (OSError, http.client.HTTPException):  # the cluster has been stopped
            connection.close()


@contextmanager
def arena(folder, program, environment=None):
    command, crds = program
    folder.mkdir()
    cluster = Cluster(folder, audits=False)
    try:
        cluster.start()
        home = Namespace(cluster, HOME)
        home.put(*crds)
        wait_until(lambda: all(map(is_established, home.list(CRD))), "the CRDs")
        variables = {"HOME": str(folder), "KUBECONFIG": str(cluster.kubeconfig())}
        with Daemon(command, folder, {**variables, **(environment or {})}) as daemon:
            yield Arena(cluster, daemon)
    finally:
        cluster.stop()


def is_ready(stored):
    conditions = stored.get("status", {}).get("conditions", [])
    return any(it["type"] == "Ready" and it["status"] == "True" for it in conditions)


def await_ready(events, count):
    """When the last of `count` objects was seen to be Ready."""
    ready = set()
    for when, _, stored in events:
        if is_ready(stored):
            ready.add(stored["metadata"]["name"])
        if len(ready) == count:
            return when
    raise AssertionError("the watch has ended")
