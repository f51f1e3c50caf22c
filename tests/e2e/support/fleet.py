"""A definition with many instances, and ways to look at its rollout."""

import os

from support.controller import condition, serve
from support.objects import CONFIG_MAP, DEFINITION, config_map, definition, item, manifest

SIZE = int(os.environ.get("FLEET", "8"))
SITE = "kro.run/v1alpha1/Site"
NAME = "${schema.metadata.name}"
STEPS = "1,25%,100%"
# It compiles, and fails for every instance that has the default.
FAULT = "${string(100 / schema.spec.zero)}"
# A page is ready once the test has copied its version into `seen`.
GATE = '${page.data.?seen.orValue("1") == page.data.version}'


def site(version, *more, gated=False, spec=None, **annotations):
    extras = {"readyWhen": [GATE]} if gated else {}
    return definition(
        "Site",
        spec or {"zero": "integer | default=0"},
        item("page", config_map(NAME, {"version": version}), **extras),
        *more,
        annotations={key.replace("_", "-"): value for key, value in annotations.items()},
    )


class Fleet:
    """`controller` may be replaced."""

    def __init__(self, controller, kube, first, size=SIZE, labels=lambda index: {}):
        self.controller, self.kube = controller, kube
        self.names = [f"site{index}" for index in range(size)]
        serve(controller, kube, first)
        for index, name in enumerate(self.names):
            kube.put(manifest(SITE, name, metadata={"labels": labels(index)}, spec={}))
        self.wait_for(lambda it: it.get("instances", {}).get("ready") == size, "all to be ready")

    @property
    def status(self):
        stored = self.kube.get(DEFINITION, "site")
        return stored["status"] if condition(stored) else {}

    def wait_for(self, check, what):
        try:
            return self.controller.wait_for(lambda: check(it := self.status) and it, what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.status}") from None

    def wait_for_phase(self, phase, revision):
        def check(status):
            rollout = status.get("rollout", {})
            return (rollout.get("phase"), rollout.get("revision")) == (phase, revision)

        return self.wait_for(check, f"revision {revision} to be {phase}")

    def wait_for_counts(self, *rows):
        return self.wait_for(
            lambda it: it.get("instances", {}).get("revisions") == list(rows), rows
        )

    def on_version(self, version):
        """By their objects, not by their status."""
        pages = {it["metadata"]["name"]: it.get("data", {}) for it in self.kube.list(CONFIG_MAP)}
        return [it for it in self.names if pages.get(it, {}).get("version") == version]

    def release(self, names, version):
        for name in names:
            self.kube.patch(CONFIG_MAP, name, {"data": {"seen": version}})

    def annotate(self, kind, name, key, value):
        self.kube.patch(kind, name, {"metadata": {"annotations": {f"stackctl.dev/{key}": value}}})
