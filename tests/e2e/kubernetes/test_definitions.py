"""kro's ResourceGraphDefinitions in the controller."""

import re

from support.cluster import writes_in
from support.controller import condition, serve
from support.objects import (
    CONFIG_MAP,
    CRD,
    DEFINITION,
    POLICY,
    config_map,
    crd,
    definition,
    item,
    manifest,
    uid_of,
)

NOTE = "kro.run/v1alpha1/Note"
SPEC = {"text": "string | required=true", "copies": "integer | default=2 maximum=5"}


def note_definition(spec=SPEC, **options):
    page = config_map("${schema.metadata.name}-${string(i)}", {"text": "${schema.spec.text}"})
    index = config_map("${schema.metadata.name}", {"pages": "${string(size(pages))}"})
    return definition(
        "Note",
        spec,
        item("index", index),
        item("pages", page, forEach=[{"i": "${lists.range(schema.spec.copies)}"}]),
        status={"pages": "${size(pages)}"},
        **options,
    )


def note(name="memo", **spec):
    return manifest(NOTE, name, spec={"text": "hello", **spec})


def test_a_definition_from_creation_to_deletion(start_controller, kube):
    controller = start_controller()
    status = serve(controller, kube, note_definition())["status"]
    assert (status["state"], status["topologicalOrder"]) == ("Active", ["pages", "index"])

    assert "less than or equal to 5" in kube.kubectl("apply", note(copies=6), status=1)
    kube.kubectl("apply", note())
    memo = controller.wait_for_ready(kube, NOTE, "memo")
    assert (memo["spec"]["copies"], memo["status"]["pages"]) == (2, 2)
    assert kube.kubectl("get", "notes.kro.run").split()[:7] == [
        *("NAME", "STATE", "READY", "AGE"),
        *("memo", "ACTIVE", "True"),
    ]
    labels = kube.get(CONFIG_MAP, "memo-1")["metadata"]["labels"]
    assert (labels["kro.run/instance-id"], labels["kro.run/node-id"]) == (uid_of(memo), "pages")

    kube.kubectl("apply", note(copies=1))
    assert controller.wait_for_ready(kube, NOTE, "memo")["status"]["pages"] == 1
    assert kube.names(CONFIG_MAP) == ["memo", "memo-0"]

    edited = note_definition()
    edited["spec"]["resources"].append(item("extra", config_map("extra")))
    serve(controller, kube, edited)
    controller.wait_for(lambda: kube.get(CONFIG_MAP, "extra"), "instances to follow the edit")

    kube.delete(DEFINITION, "note")
    controller.wait_for_ready(kube, DEFINITION, "note", "False", "once no Note is left")
    kube.delete(CONFIG_MAP, "extra")
    controller.wait_for(lambda: kube.get(CONFIG_MAP, "extra"), "instances to be served meanwhile")
    kube.kubectl("delete", "notes.kro.run", "memo")
    controller.wait_until_gone(kube, DEFINITION, "note")
    assert kube.names(CONFIG_MAP) == []


def test_faulty_definitions_change_nothing(start_controller, kube):
    controller = start_controller()
    serve(controller, kube, note_definition())
    kube.put(note())
    controller.wait_for_ready(kube, NOTE, "memo")

    tighter = SPEC | {"copies": "integer | default=2 maximum=3"}
    kube.put(note_definition(tighter))
    refused = controller.wait_for_ready(kube, DEFINITION, "note", "False", "breaking changes")
    assert "spec.copies gets a tighter maximum" in condition(refused)["message"]
    assert refused["status"]["state"] == "Inactive"
    kube.put(note_definition({"copies": "integer"}))
    controller.wait_for_ready(kube, DEFINITION, "note", "False", "InvalidResourceGraph")
    kube.put(note(copies=4))
    assert controller.wait_for_ready(kube, NOTE, "memo")["status"]["pages"] == 4

    consent = {"kro.run/allow-breaking-changes": "true"}
    serve(controller, kube, note_definition(tighter, annotations=consent))
    schema = kube.get(CRD, "notes.kro.run")["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert schema["properties"]["spec"]["properties"]["copies"]["maximum"] == 3

    group = f"{kube.name}.example.com"
    kube.put(crd(group, "Note"))
    usurper = note_definition(group=group)
    usurper["metadata"]["name"] = "usurper"
    kube.put(usurper)
    controller.wait_for_ready(kube, DEFINITION, "usurper", "False", "not made for this definition")


def test_nested_instances_go_in_order_even_without_their_definitions(
    start_controller, kube, cluster
):
    controller = start_controller()
    inner = note("${schema.metadata.name}", copies=1)
    inner["metadata"]["namespace"] = kube.name
    summary = config_map("summary", {"pages": "${string(memo.status.pages)}"})
    summary["metadata"]["namespace"] = kube.name
    binder = definition(
        "Binder",
        {"open": "boolean | default=true"},
        item("memo", inner, readyWhen=["${memo.status.state == 'ACTIVE'}"]),
        item("summary", summary),
        scope="Cluster",
    )
    serve(controller, kube, note_definition(), binder)
    kube.put(manifest("kro.run/v1alpha1/Binder", "blue", spec={}))
    controller.wait_for_ready(kube, "kro.run/v1alpha1/Binder", "blue")
    assert kube.get(CONFIG_MAP, "summary")["data"] == {"pages": "1"}

    controller.stop()
    for name in ("note", "binder"):
        kube.patch(DEFINITION, name, {"metadata": {"finalizers": None}})
        kube.delete(DEFINITION, name)
    start = len(cluster.audit())
    start_controller()
    kube.kubectl("delete", "binder", "blue")
    deletes = [it for it in writes_in(cluster.audit(start)) if it.startswith("delete")]
    assert [re.sub("-[0-9a-f]{32}$", "", it) for it in deletes] == [
        "delete configmaps/summary",
        "delete notes/blue",
        "delete configmaps/blue",
        "delete configmaps/blue-0",
        f"delete secrets/stack-{kube.name}-note-blue",
        "delete secrets/stack--cluster-binder-blue",
    ]


def test_deleting_the_crd_retains_everything(start_controller, kube):
    controller = start_controller()
    serve(controller, kube, note_definition())
    kube.put(note())
    controller.wait_for_ready(kube, NOTE, "memo")
    before = uid_of(kube.get(CRD, "notes.kro.run"))

    kube.delete(CRD, "notes.kro.run")
    controller.wait_for(
        lambda: (it := kube.get(CRD, "notes.kro.run")) and uid_of(it) != before, "a new CRD"
    )
    children = kube.list(CONFIG_MAP)
    assert ["stackctl.dev/retained" in it["metadata"]["annotations"] for it in children] == [
        True
    ] * 3

    controller.wait_for(
        lambda: "No resources" in kube.kubectl("get", "notes.kro.run", status=None), "it"
    )
    kube.put(note())
    controller.wait_for_ready(kube, NOTE, "memo")
    assert [uid_of(it) for it in kube.list(CONFIG_MAP)] == [uid_of(it) for it in children]


def test_what_kro_left_is_adopted_or_cleared(start_controller, kube, cluster):
    """With objects as kro leaves them; `make test-kro` does the same with kro itself."""
    controller = start_controller()
    serve(controller, kube, note_definition())
    controller.stop()

    def leave(name):
        instance = note(name, copies=0)
        instance["metadata"] |= {
            "finalizers": ["kro.run/finalizer"],
            "annotations": {"applyset.kubernetes.io/contains-group-kinds": "ConfigMap"},
        }
        labels = {"kro.run/instance-id": uid_of(kube.put(instance))}
        child = config_map(name, {"pages": "0", "dropped": "since"}, metadata={"labels": labels})
        path = cluster.path(CONFIG_MAP, name, kube.name) + "?fieldManager=kro.run/applyset"
        kube.put(config_map(f"{name}-copy", metadata={"labels": labels}))
        return cluster.request("PATCH", path, child, "application/apply-patch+yaml")

    child = leave("live")
    leave("dying")
    kube.delete(NOTE, "dying")
    rule = {
        "require": f"change.action != 'delete' || change.stack != '{kube.name}/Note/dying'",
        "message": "not yet",
    }
    kube.put(manifest(POLICY, "hold", spec={"rules": [rule]}))
    controller = start_controller()
    live = controller.wait_for_ready(kube, NOTE, "live")
    controller.wait_for_ready(kube, NOTE, "dying", "False", "not yet")
    assert kube.get(CONFIG_MAP, "dying")
    kube.delete(POLICY, "hold")
    controller.wait_until_gone(kube, NOTE, "dying")

    assert live["metadata"]["finalizers"] == ["stackctl.dev/finalizer"]
    assert kube.names(CONFIG_MAP) == ["dying-copy", "live", "live-copy"]
    adopted = kube.get(CONFIG_MAP, "live")
    assert (uid_of(adopted), adopted["data"]) == (uid_of(child), {"pages": "0"})
    assert {it["manager"] for it in adopted["metadata"]["managedFields"]} == {"stackctl"}


def test_deleting_a_refused_namesake_spares_the_others_objects(start_controller, kube):
    controller = start_controller()
    group = f"{kube.name}.example.com"
    twin = note_definition(group=group)
    twin["metadata"]["name"] = "twin"
    serve(controller, kube, note_definition(), twin)
    kube.put(note())
    controller.wait_for_ready(kube, NOTE, "memo")
    before = uid_of(kube.get(CONFIG_MAP, "memo"))

    other = f"{group}/v1alpha1/Note"
    namesake = manifest(other, "memo", spec={"text": "hello"})
    namesake["metadata"]["finalizers"] = ["kro.run/finalizer"]
    kube.put(namesake)
    controller.wait_for_ready(kube, other, "memo", "False", "has this name too")
    kube.delete(other, "memo")
    controller.wait_until_gone(kube, other, "memo")
    assert uid_of(kube.get(CONFIG_MAP, "memo")) == before


def test_own_conditions_replace_ours(start_controller, kube):
    controller = start_controller()
    legible = (
        "${runtime.newCondition({type: 'Legible', reason: 'Checked', message: '',"
        " status: page.data.text == 'hello' ? 'True' : 'False'})}"
    )
    page = item("page", config_map("page", {"text": "${schema.spec.text}"}))
    status = {"conditions": [legible]}
    serve(controller, kube, definition("Note", SPEC, page, status=status))
    kube.put(note())
    controller.wait_for(lambda: condition(kube.get(NOTE, "memo"), "Legible"), "its own condition")
    stored = kube.get(NOTE, "memo")["status"]
    assert [(it["type"], it["status"]) for it in stored["conditions"]] == [("Legible", "True")]


def test_a_status_that_cannot_be_stored_is_not_left_green(start_controller, kube):
    controller = start_controller()
    page = item("page", config_map("page", {"text": "${schema.spec.text}"}))
    status = {"texts": "${lists.range(schema.spec.copies).map(i, page.data.text)}"}
    serve(controller, kube, definition("Note", SPEC, page, status=status))
    kube.put(note())
    controller.wait_for_ready(kube, NOTE, "memo")
    kube.put(note(text="x" * 700_000, copies=5))
    controller.wait_for_ready(kube, NOTE, "memo", "False", "cannot be stored")
