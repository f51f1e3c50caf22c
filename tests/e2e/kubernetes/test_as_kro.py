"""What kro's tools read, and `controller --as-kro`."""

import base64
import hashlib

import pytest

from support.controller import clear, condition, install, serve
from support.fleet import NAME, SITE, Fleet, site
from support.objects import (
    CONFIG_MAP,
    CRD,
    DEFINITION,
    DEPLOYMENT,
    REVISION,
    SECRET,
    config_map,
    definition,
    external,
    item,
    job,
    manifest,
    uid_of,
    with_outputs,
)

AS_KRO = "--as-kro"
CLAIM = "v1/PersistentVolumeClaim"
APPLYSET = "applyset.kubernetes.io/"
MODES = pytest.mark.parametrize("flags", [(), (AS_KRO,)], ids=["own", "as-kro"])


def claim(name, **options):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return manifest(CLAIM, name, spec=spec, **options)


def start(controller, kube, document, name="one", saying=None, **spec):
    serve(controller, kube, document)
    kube.put(manifest(SITE, name, spec=spec))
    return controller.wait_for_ready(kube, SITE, name, *(("False", saying) if saying else ()))


def managers(stored):
    entries = stored["metadata"]["managedFields"]
    return [it["manager"] for it in entries if it["operation"] == "Apply"]


def marks(stored):
    return [it for it in stored["metadata"].get("annotations", {}) if "stackctl.dev" in it]


def hash_of(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def assert_inventory(metadata, kinds, namespaces=""):
    """kro deletes no instance whose hash is wrong."""
    written = metadata["annotations"]
    assert written[APPLYSET + "contains-group-kinds"] == kinds
    assert written[APPLYSET + "additional-namespaces"] == namespaces
    hashed = "\0".join([metadata["labels"][APPLYSET + "id"], kinds, namespaces])
    assert written["internal.kro.run/applyset-inventory-hash"] == f"sha256:{hash_of(hashed)}"


@MODES
def test_an_instance_is_the_parent_of_an_applyset(start_controller, kube, flags):
    controller = start_controller(*flags)
    keys = item(
        "keys",
        manifest(SECRET, NAME + "-${string(i)}", stringData={"of": "${page.metadata.name}"}),
        forEach=[{"i": "${lists.range(schema.spec.zero)}"}],
    )
    metadata = start(controller, kube, site("1", keys), zero=3)["metadata"]
    identifier = f"applyset-{hash_of(f'one.{kube.name}.Site.kro.run')}-v1"
    assert metadata["labels"][APPLYSET + "id"] == identifier
    assert_inventory(metadata, "ConfigMap,Secret")
    assert metadata["annotations"][APPLYSET + "tooling"].startswith(
        "kro/" if flags else "stackctl/"
    )

    kube.patch(SITE, "one", {"spec": {"zero": 2}})
    controller.wait_for_ready(kube, SITE, "one")
    names = (APPLYSET + "part-of", "kro.run/collection-index", "kro.run/collection-size")
    labels = [[it["metadata"]["labels"][name] for name in names] for it in kube.list(SECRET)]
    assert labels == [[identifier, "0", "2"], [identifier, "1", "2"]]

    kube.patch(SITE, "one", {"spec": {"zero": 0}})
    metadata = controller.wait_for_ready(kube, SITE, "one")["metadata"]
    assert_inventory(metadata, "ConfigMap")


def test_the_flag_may_come_and_go(start_controller, kube):
    controller = start_controller("--kro-version=v0.9.3")
    start(controller, kube, site("1", item("copy", config_map("copy", {"of": "${page.kind}"}))))
    first = uid_of(kube.get(CONFIG_MAP, "one"))
    for flags, manager, finalizer in (
        ((AS_KRO,), "kro.run/applyset", "kro.run/finalizer"),
        ((), "stackctl", "stackctl.dev/finalizer"),
    ):
        controller.stop()
        controller = start_controller(*flags)
        controller.wait_for(lambda it=controller: it.metric("stackctl_reconciles_total"), "a pass")
        controller.wait_until_idle()
        page = kube.get(CONFIG_MAP, "one")
        assert (uid_of(page), managers(page), bool(marks(page))) == (first, [manager], not flags)
        assert page["metadata"]["labels"]["app.kubernetes.io/managed-by"] == manager.split(".")[0]
        assert page["metadata"]["labels"]["kro.run/kro-version"] == "v0.9.3"
        assert page["metadata"]["annotations"]["internal.kro.run/apply-order"] == "1"
        for kind, name in ((SITE, "one"), (DEFINITION, "site")):
            assert kube.get(kind, name)["metadata"]["finalizers"] == [finalizer]


def test_children_with_no_records_are_taken_untouched(start_controller, kube, cluster):
    """Under --as-kro they are as kro leaves them. check_kro.py has kro itself make them."""
    controller = start_controller(AS_KRO)
    start(controller, kube, site("1", item("data", claim(NAME))))
    controller.stop()
    before = [kube.get(it, "one") for it in (CONFIG_MAP, CLAIM)]
    cluster.request("DELETE", cluster.path(SECRET, None, cluster.home.name))

    controller = start_controller(AS_KRO)
    controller.wait_for(lambda: controller.metric("stackctl_reconciles_total"), "a pass")
    controller.wait_until_idle()
    assert kube.get(SITE, "one")["status"]["state"] == "ACTIVE"
    assert [kube.get(it, "one") for it in (CONFIG_MAP, CLAIM)] == before
    kube.delete(SITE, "one")
    controller.wait_until_gone(kube, SITE, "one")
    assert kube.names(CLAIM) == []


def test_what_nobody_owns_is_taken_unless_it_holds_data(start_controller, kube):
    controller = start_controller(AS_KRO)
    kube.put(config_map("shared"), claim("one"))
    shared = item("shared", config_map("shared", {"by": NAME}))
    start(controller, kube, site("1", shared))
    assert kube.get(CONFIG_MAP, "shared")["data"]["by"] == "one"

    start(controller, kube, site("1", shared), "two", f"belongs to stack {kube.name}/Site/one")
    kube.delete(SITE, "two")
    controller.wait_until_gone(kube, SITE, "two")
    assert kube.get(CONFIG_MAP, "shared")["data"]["by"] == "one"
    kube.put(site("1", shared, item("data", claim(NAME))))
    controller.wait_for_ready(kube, SITE, "one", "False", "no stack owns it")


def test_a_claim_is_made_again_but_neither_replaced_nor_pruned_by_kro(start_controller, kube):
    controller = start_controller(AS_KRO)
    start(controller, kube, site("1", item("data", claim("first"))))
    kube.delete(CLAIM, "first")
    controller.wait_for(lambda: kube.get(CLAIM, "first"), "a new claim")
    kube.put(site("1", item("data", claim("second"))))
    controller.wait_for_ready(kube, SITE, "one", "False", "leaves its data behind")

    kube.put(site("1", item("data", claim("first", annotations={"deletion-policy": "retain"}))))
    controller.wait_for_ready(kube, SITE, "one")
    kube.delete(SITE, "one")
    controller.wait_until_gone(kube, SITE, "one")
    assert APPLYSET + "part-of" not in kube.get(CLAIM, "first")["metadata"]["labels"]
    kube.put(manifest(SITE, "one", spec={}))
    controller.wait_for_ready(kube, SITE, "one")
    assert "stackctl.dev/retained" not in marks(kube.get(CLAIM, "first"))


def test_a_namespace_goes_with_the_claim_that_was_made_in_it(
    start_controller, kube, namespace_controller
):
    controller = start_controller(AS_KRO)
    space = item("space", manifest("v1/Namespace", f"{kube.name}-inner"))
    inside = item("data", claim("data", metadata={"namespace": "${space.metadata.name}"}))
    metadata = start(controller, kube, site("1", space, inside))["metadata"]
    assert_inventory(metadata, "ConfigMap,Namespace,PersistentVolumeClaim", f"{kube.name}-inner")
    kube.delete(SITE, "one")
    controller.wait_until_gone(kube, SITE, "one")
    assert kube.get("v1/Namespace", f"{kube.name}-inner") is None


def test_one_nodes_fault_does_not_hold_up_the_others(start_controller, kube):
    controller = start_controller(AS_KRO)
    start(controller, kube, site("1", item("task", job(NAME, "task:1"))))
    kube.put(site("2", item("task", job(NAME, "task:2"))))
    stored = controller.wait_for_ready(kube, SITE, "one", "False", "cannot change in place")
    assert (stored["status"]["state"], kube.get(CONFIG_MAP, "one")["data"]["version"]) == (
        "ERROR",
        "2",
    )


def test_states_are_kros(start_controller, kube):
    controller = start_controller(AS_KRO)
    other = item("other", config_map("other"))
    optional = site("${schema.spec.text}", other, spec={"text": "string"})
    assert start(controller, kube, optional, saying="no field")["status"]["state"] == "IN_PROGRESS"
    assert kube.get(CONFIG_MAP, "other")
    kube.patch(SITE, "one", {"spec": {"text": "1"}})
    controller.wait_for_ready(kube, SITE, "one")

    kube.patch(CONFIG_MAP, "one", {"metadata": {"finalizers": ["example.com/hold"]}})
    kube.delete(CONFIG_MAP, "one")
    controller.wait_for_ready(
        kube, SITE, "one", "False", f'ResourceDeleting resource "{kube.name}/one"'
    )
    kube.patch(CONFIG_MAP, "one", {"metadata": {"finalizers": None}})
    controller.wait_for_ready(kube, SITE, "one")

    kube.patch(SITE, "one", {"metadata": {"annotations": {"kro.run/reconcile": "suspended"}}})
    assert controller.wait_for_ready(kube, SITE, "one", "False")["status"]["state"] == "ACTIVE"


def test_a_removed_node_goes_while_another_is_unready(start_controller, kube):
    controller = start_controller(AS_KRO)
    start(controller, kube, site("1", item("more", config_map("more")), gated=True))
    kube.put(site("2", gated=True))
    controller.wait_until_gone(kube, CONFIG_MAP, "more")
    assert kube.get(SITE, "one")["status"]["state"] == "IN_PROGRESS"


@MODES
def test_an_output_shows_a_secret_only_as_kro(start_controller, kube, flags):
    kube.put(manifest(SECRET, "source", stringData={"key": "hunter2"}))
    reader = external("source", SECRET, name="source")
    document = definition("Site", {}, reader, status={"key": "${base64.encode(source.data.key)}"})
    shown = start(start_controller(*flags), kube, document)["status"]["key"]
    assert shown == (base64.b64encode(b"hunter2").decode() if flags else "(sensitive)")


def output_types(kube):
    version = kube.get(CRD, "reports.kro.run")["spec"]["versions"][0]
    declared = version["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]
    return {name: it for name, it in declared.items() if name not in ("state", "conditions")}


def test_a_crd_declares_only_output_types_that_kro_infers_too(start_controller, kube):
    """kro refuses to take back any other. check_kro.py has kro itself judge."""
    document = with_outputs()
    container = {"name": "app", "image": "app:1", "resources": {"limits": {"cpu": "1"}}}
    labels = {"app": "app"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    app = manifest(DEPLOYMENT, "app", spec={"selector": {"matchLabels": labels}, "template": pod})
    app["metadata"] |= {"labels": labels, "annotations": {"pause": "1s"}}
    kube.put(app)
    created = kube.get(DEPLOYMENT, "app")["metadata"]["creationTimestamp"]
    open_object = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    text = {"type": "string"}
    narrow = {
        **dict.fromkeys(("name", "since"), text),
        "replicas": {"type": "integer"},
        "named": {"type": "boolean"},
        **{it: {"type": "array", "items": text} for it in ("finalizers", "times")},
        "states": {"type": "array", "items": open_object},
        **dict.fromkeys(("labels", "metadata", "nested"), open_object),
    }
    for count, flags in enumerate([(), (AS_KRO,), ()]):
        controller = start_controller(*flags)
        serve(controller, kube, document)
        controller.wait_until_idle()
        if flags:
            assert output_types(kube) == narrow
        else:
            assert output_types(kube).keys() == document["spec"]["schema"]["status"].keys()
        kube.put(manifest("kro.run/v1alpha1/Report", f"one{count}", spec={}))
        shown = controller.wait_for_ready(kube, "kro.run/v1alpha1/Report", f"one{count}")["status"]
        assert (shown["since"], shown["nested"]) == (created, {"since": created})
        assert (shown["labels"], shown["limit"]) == (labels, "1")
        controller.stop()


@pytest.mark.parametrize("deletes_crd", [False, True])
def test_a_definition_goes_at_once_and_no_child_with_it(start_controller, kube, deletes_crd):
    controller = start_controller(AS_KRO, *(["--allow-crd-deletion"] if deletes_crd else []))
    start(controller, kube, site("1"))
    kube.delete(DEFINITION, "site")
    controller.wait_until_gone(kube, DEFINITION, "site")
    if deletes_crd:
        controller.wait_until_gone(kube, CRD, "sites.kro.run")
    controller.wait_until_idle()
    assert kube.get(CONFIG_MAP, "one")
    assert bool(kube.get(CRD, "sites.kro.run")) != deletes_crd
    if not deletes_crd:
        kube.patch(SITE, "one", {"spec": {"zero": 1}})
        left = controller.wait_for_ready(kube, SITE, "one", "False", "is missing")
        assert left["status"]["state"] == "ACTIVE"


def is_degraded(stored):
    """By Argo CD's rules for kro's kinds."""
    status = stored.get("status", {})
    for it in status.get("conditions", []):
        if it.get("observedGeneration") != stored["metadata"]["generation"]:
            continue
        if (it["type"], it["status"]) == ("Ready", "True"):
            return False
        if it["status"] == "False" and it["type"] != "RolledOut":
            return stored["kind"] != "Site" or status["state"] in ("ERROR", "FAILED")
    return False


@MODES
def test_argo_sees_nothing_degraded_in_a_healthy_life(start_controller, kube, cluster, flags):
    controller = start_controller(*flags)
    beginning = cluster.version(DEFINITION)
    serve(controller, kube, site("1", rollout="1"))
    wider = {"zero": "integer | default=0", "more": "string | default=more"}
    fleet = Fleet(controller, kube, site("1", spec=wider, rollout="1"), size=1)
    fleet.wait_for_phase("Complete", 2)

    settled = cluster.version(SITE)  # a change to a CRD ends its kind's history
    kube.put(manifest(SITE, "later", spec={}))
    more = item("more", config_map(NAME + "-${schema.spec.more}"))
    kube.put(site("2", more, spec=wider, rollout="1"))
    fleet.wait_for_phase("Complete", 3)
    kube.patch(SITE, "site0", {"spec": {"more": "other"}})
    controller.wait_for_ready(kube, SITE, "site0")
    for kind, version in ((DEFINITION, beginning), (SITE, settled)):
        states = cluster.states_since(kind, version)
        assert len(states) > 5
        assert [it["status"] for it in states if is_degraded(it)] == []

    kube.put(site("${missing.name}", spec=wider))
    refused = controller.wait_for_ready(kube, DEFINITION, "site", "False")
    assert is_degraded(refused)
    assert [condition(refused, it)["status"] for it in ("KindReady", "ControllerReady")] == [
        "True"
    ] * 2


def test_authored_conditions_do_not_flap(start_controller, kube, cluster):
    def authored(name, holds):
        status = f"{holds} ? 'True' : 'False'"
        members = f"type: '{name}', status: {status}, reason: 'Seen', message: ''"
        return "${runtime.newCondition({" + members + "})}"

    document = site("${string(schema.spec.zero)}")
    document["spec"]["schema"]["status"] = {
        "conditions": [
            authored("Ready", "page.kind != ''"),
            authored("Seen", "page.data.seen != ''"),
        ]
    }
    controller = start_controller()
    start(controller, kube, document)
    kube.patch(CONFIG_MAP, "one", {"data": {"seen": "yes"}})
    controller.wait_for(lambda: condition(kube.get(SITE, "one"), "Seen"), "the second condition")

    version = cluster.version(SITE)
    kube.patch(CONFIG_MAP, "one", {"data": {"seen": None}})
    kube.patch(SITE, "one", {"spec": {"zero": 1}})
    controller.wait_for_ready(kube, SITE, "one")
    shown = {
        tuple((it["type"], it["lastTransitionTime"]) for it in state["status"]["conditions"])
        for state in cluster.states_since(SITE, version)
    }
    assert [[name for name, _ in it] for it in shown] == [["Ready", "Seen"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "site"}, "spec.schema.kind"),
        ({"apiVersion": "one"}, "spec.schema.apiVersion"),
        ({"shortNames": ["a", "a"]}, "Duplicate"),
        ({"categories": ["All"]}, "spec.schema.categories"),
    ],
)
def test_a_bad_definition_is_refused_at_admission(stackctl, kube, cluster, change, message):
    install(cluster, stackctl)
    document = site("1")
    document["spec"]["schema"] |= change
    assert message in kube.kubectl("apply", document, status=1)


def test_nodes_are_checked_at_admission_and_explained(stackctl, kube, cluster):
    install(cluster, stackctl)
    assert "exactly one of" in kube.kubectl("apply", site("1", {"id": "empty"}), status=1)
    assert "readyWhen" in kube.kubectl("explain", "rgd.spec.resources")


def test_a_new_image_alone_installs_the_kind_of_revisions(
    stackctl, start_controller, kube, cluster
):
    install(cluster, stackctl)
    clear(cluster)
    kube.kubectl("delete", "crd", "graphrevisions.internal.kro.run")
    serve(start_controller(), kube, site("1"))
    assert kube.names(REVISION) == ["site-r00001"]


def test_an_edit_that_says_the_same_is_no_revision(start_controller, kube):
    controller = start_controller()
    document = site("1", item("more", config_map("more")))
    serve(controller, kube, document)
    document["spec"]["resources"].reverse()
    document["spec"]["resources"][0]["readyWhen"] = []
    document["spec"]["schema"]["metadata"] = {"labels": {}}
    assert serve(controller, kube, document)["metadata"]["generation"] == 2
    assert kube.names(REVISION) == ["site-r00001"]
