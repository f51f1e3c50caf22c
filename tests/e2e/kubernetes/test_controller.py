"""ResourceGraphs in the controller: events, status, tenancy, policy and approval."""

import json

import pytest

from support.cluster import writes_in
from support.controller import HOME, condition
from support.manifests import graph
from support.objects import (
    CONFIG_MAP,
    DEPLOYMENT,
    GRAPH,
    POLICY,
    SECRET,
    config_map,
    deployment,
    external,
    grant,
    item,
    manifest,
    uid_of,
)

DEFAULT_ACCOUNT = {"kind": "ServiceAccount", "name": "default"}


@pytest.fixture
def tenant(kube):
    """A namespace whose default account may do anything there, and nothing elsewhere."""
    kube.put(*grant("all", DEFAULT_ACCOUNT, ["*"]))
    return kube


def gated(image="web:1"):
    ready = ["${web.status.observedGeneration == web.metadata.generation}"]
    return graph(
        "site",
        item("web", deployment("web", image), readyWhen=ready),
        item(
            "notes", config_map("notes", {"image": "${web.spec.template.spec.containers[0].image}"})
        ),
        outputs={"image": "${notes.data.image}"},
    )


def roll_out(namespace):
    generation = namespace.get(DEPLOYMENT, "web")["metadata"]["generation"]
    namespace.patch(DEPLOYMENT, "web", {"status": {"observedGeneration": generation}}, "/status")


def reasons(namespace):
    return {it["reason"] for it in namespace.list("v1/Event")}


def test_a_graph_waits_converges_is_repaired_rests_and_goes(start_controller, tenant, cluster):
    controller = start_controller("--leader-elect")
    start = len(cluster.audit())
    tenant.kubectl("apply", gated())
    waiting = controller.wait_for_ready(tenant, GRAPH, "site", "False", "waiting for web")
    assert waiting["status"]["state"] == "IN_PROGRESS"
    states = {it["id"]: it["state"] for it in waiting["status"]["nodes"]}
    assert states == {"web": "waiting", "notes": "blocked"}
    assert not tenant.get(CONFIG_MAP, "notes")
    writes = writes_in(cluster.audit(start))
    assert writes.index("patch resourcegraphs/site") < writes.index("patch deployments/web")

    roll_out(tenant)
    status = controller.wait_for_ready(tenant, GRAPH, "site")["status"]
    assert (status["state"], status["outputs"]) == ("ACTIVE", {"image": "web:1"})
    assert "ACTIVE" in tenant.kubectl("get", "rg")

    tenant.delete(CONFIG_MAP, "notes")
    controller.wait_for(lambda: tenant.get(CONFIG_MAP, "notes"), "the deleted child")
    tenant.patch(CONFIG_MAP, "notes", {"data": {"image": "meddled"}})
    controller.wait_for(
        lambda: tenant.get(CONFIG_MAP, "notes")["data"] == {"image": "web:1"}, "the repair"
    )

    tenant.kubectl("apply", gated("web:2"))
    controller.wait_for_ready(tenant, GRAPH, "site", "False", "waiting for web")
    roll_out(tenant)
    assert controller.wait_for_ready(tenant, GRAPH, "site")["status"]["outputs"]["image"] == "web:2"
    assert "Applied" in reasons(tenant)
    assert controller.fetch("/healthz") == controller.fetch("/readyz") == "ok\n"
    assert controller.metric('stackctl_changes_total{action="create"}') == 3

    tenant.kubectl("delete", "rg", "site")
    assert tenant.names(DEPLOYMENT) == tenant.names(CONFIG_MAP) == []


def test_an_idle_controller_writes_only_its_lease(start_controller, tenant, cluster):
    controller = start_controller("--leader-elect", "--resync=20ms")
    tenant.put(graph("ready", item("notes", config_map("idle"))), gated())
    controller.wait_for_ready(tenant, GRAPH, "ready")
    controller.wait_for_ready(tenant, GRAPH, "site", "False", "waiting for web")
    controller.stop()

    start = len(cluster.audit())
    controller = start_controller("--leader-elect", "--resync=20ms")
    controller.wait_for(lambda: controller.metric("stackctl_reconciles_total") >= 10, "resyncs")
    assert controller.metric('stackctl_reconciles_total{state="IN_PROGRESS"}') > 0
    writes = set(writes_in(cluster.audit(start)))
    assert {it for it in writes if "serviceaccounts" not in it} == {"update leases/stackctl"}


def test_a_change_costs_two_state_writes_and_leaves_no_lock(start_controller, tenant, cluster):
    controller = start_controller()
    start = len(cluster.audit())
    tenant.put(graph("site", item("notes", config_map("notes"))))
    controller.wait_for_ready(tenant, GRAPH, "site")

    (head,) = cluster.home.list(SECRET)
    name = head["metadata"]["name"]
    assert not [it for it in head["metadata"]["annotations"] if "locked" in it]
    writes = [it for it in writes_in(cluster.audit(start)) if "secrets" in it or "maps" in it]
    assert writes == [f"create secrets/{name}", "patch configmaps/notes", f"update secrets/{name}"]


def test_a_failure_names_its_node_and_delays_no_other_stack(start_controller, tenant):
    controller = start_controller("--workers=1")
    tenant.put(graph("site", item("web", deployment("web"))))
    controller.wait_for_ready(tenant, GRAPH, "site")
    tenant.put(graph("site", item("web", deployment("web", replicas=-1))))
    failed = controller.wait_for_ready(tenant, GRAPH, "site", "False", "web: ")
    assert failed["status"]["state"] == "ERROR"
    controller.wait_for(lambda: "Failed" in reasons(tenant), "a warning")

    tenant.put(graph("typo", item("notes", config_map("notes", {"a": "${nowhere.name}"}))))
    unresolved = controller.wait_for_ready(tenant, GRAPH, "typo", "False", "nowhere")
    assert condition(unresolved, "GraphResolved")["status"] == "False"

    tenant.put(graph("other", item("notes", config_map("other"))))
    controller.wait_for_ready(tenant, GRAPH, "other")
    tenant.kubectl("delete", "rg", "typo", "site")
    assert tenant.names(DEPLOYMENT) == []


def test_what_a_stack_reads_wakes_it(start_controller, tenant):
    controller = start_controller()
    data = {
        "named": "${source.data.key}",
        "selected": "${string(size(books))}",
        "output": "${base.status.outputs.value}",
    }
    tenant.put(
        graph(
            "reader",
            external("source", CONFIG_MAP, name="source"),
            external(
                "books", CONFIG_MAP, namespace=tenant.name, selector={"matchLabels": {"a": "b"}}
            ),
            external("base", GRAPH, name="base"),
            item("copy", config_map("copy", data)),
        )
    )
    controller.wait_for_ready(tenant, GRAPH, "reader", "False", "source")

    def expect(**wanted):
        def has_arrived():
            return wanted.items() <= (tenant.get(CONFIG_MAP, "copy") or {}).get("data", {}).items()

        controller.wait_for(has_arrived, wanted)

    def base(value):
        notes = item("notes", config_map("notes", {"key": value}))
        return graph("base", notes, outputs={"value": "${notes.data.key}"})

    tenant.put(config_map("source", {"key": "1"}), base("1"))
    expect(named="1", selected="0", output="1")
    tenant.put(config_map("source", {"key": "2"}))
    expect(named="2")
    tenant.put(config_map("book", metadata={"labels": {"a": "b"}}))
    expect(selected="1")
    tenant.patch(CONFIG_MAP, "book", {"metadata": {"labels": None}})
    expect(selected="0")
    tenant.put(base("2"))
    expect(output="2")

    tenant.delete(CONFIG_MAP, "source")
    tenant.kubectl("delete", "rg", "reader")
    assert not tenant.get(CONFIG_MAP, "copy")


def test_suspension(start_controller, tenant):
    controller = start_controller()
    site = graph("site", item("notes", config_map("notes")))
    site["metadata"]["annotations"] = {"kro.run/reconcile": "suspended"}
    tenant.put(site)
    controller.wait_for_ready(tenant, GRAPH, "site", "False", "ReconciliationSuspended")
    assert not tenant.get(CONFIG_MAP, "notes")
    tenant.kubectl("annotate", "rg", "site", "kro.run/reconcile-")
    controller.wait_for_ready(tenant, GRAPH, "site")


def test_a_tenant_has_only_its_own_rights(start_controller, tenant, new_namespace):
    controller = start_controller()
    victim = new_namespace()
    victim.put(*grant("all", DEFAULT_ACCOUNT, ["*"]))
    victim.put(manifest(SECRET, "login", stringData={"password": "hunter2"}), config_map("theirs"))
    own = graph("own", external("login", SECRET, name="login"), outputs={"type": "${login.type}"})
    victim.put(own)
    controller.wait_for_ready(victim, GRAPH, "own")  # so the controller has just read the Secret

    elsewhere = {"namespace": victim.name}
    loot = manifest(SECRET, "loot", data={"password": "${login.data.password}"})
    seize = config_map("theirs", metadata=elsewhere, annotations={"adoption-policy": "adopt"})
    attempts = {
        "read": [external("login", SECRET, name="login", **elsewhere), item("loot", loot)],
        "write": [item("notes", config_map("planted", metadata=elsewhere))],
        "seize": [item("theirs", seize)],
    }
    # Being able to read it must not be enough to have the controller delete it.
    victim.put(
        *grant("look", DEFAULT_ACCOUNT | {"namespace": tenant.name}, ["configmaps"], ["get"])
    )
    for name, nodes in attempts.items():
        tenant.put(graph(name, *nodes))
        controller.wait_for_ready(tenant, GRAPH, name, "False", f"{tenant.name}:default")
    peek = external("own", GRAPH, name="own", **elsewhere)
    tenant.put(graph("peek", peek, outputs={"type": "${own.status.outputs.type}"}))
    assert controller.wait_for_ready(tenant, GRAPH, "peek", "False")["status"]["outputs"] == {}

    tenant.delete(GRAPH, "seize")
    controller.wait_for(
        lambda: (
            not (it := tenant.get(GRAPH, "seize"))
            or (it["status"]["state"] == "DELETING" and condition(it)["reason"] == "Failed")
        ),
        "the delete to end",
    )
    assert tenant.names(SECRET) == []
    assert victim.names(CONFIG_MAP) == ["theirs"]

    tenant.put(graph("named", item("notes", config_map("notes")), serviceAccountName="powerless"))
    controller.wait_for_ready(tenant, GRAPH, "named", "False", f"{tenant.name}:powerless")


def policy(require):
    rule = {"match": {"kinds": ["ConfigMap"]}, "require": require, "message": "keep it small"}
    return manifest(POLICY, "small", spec={"rules": [rule]})


def test_policy_governs_every_stack(start_controller, tenant):
    controller = start_controller()
    tenant.put(policy("object.data.size == 'small'"))
    controller.wait_for_ready(tenant, POLICY, "small")
    tenant.put(graph("site", item("notes", config_map("notes", {"size": "large"}))))
    controller.wait_for_ready(tenant, GRAPH, "site", "False", "keep it small")

    tenant.put(policy("object.data.size =="))
    controller.wait_for_ready(tenant, POLICY, "small", "False", "every write is denied")
    tenant.put(graph("site", item("notes", config_map("notes", {"size": "small"}))))
    controller.wait_for_ready(tenant, GRAPH, "site", "False", "small")
    assert not tenant.get(CONFIG_MAP, "notes")

    tenant.delete(POLICY, "small")
    controller.wait_for_ready(tenant, GRAPH, "site")


def test_manual_approval(start_controller, tenant, cluster):
    controller = start_controller()

    def pending():
        stored = controller.wait_for_ready(tenant, GRAPH, "site", "False", "AwaitingApproval")
        return stored["status"]["plan"]

    def approve(digest):
        tenant.kubectl("annotate", "--overwrite", "rg", "site", f"stackctl.dev/approve={digest}")

    site = gated()
    site["spec"]["approval"] = "manual"
    tenant.put(site)
    first = pending()
    actions = {it["node"]: it["action"] for it in first["changes"]}
    assert actions == {"web": "create", "notes": "create"}
    passes = controller.metric("stackctl_reconciles_total")
    approve("not-the-digest")
    controller.wait_for(lambda: controller.metric("stackctl_reconciles_total") > passes, "a pass")
    assert not tenant.get(DEPLOYMENT, "web")

    approve(first["digest"])
    controller.wait_for_ready(tenant, GRAPH, "site", "False", "waiting for web")
    roll_out(tenant)  # the rest of the approved plan needs no second approval
    assert "plan" not in controller.wait_for_ready(tenant, GRAPH, "site")["status"]

    tenant.delete(CONFIG_MAP, "notes")
    repair = pending()
    assert not tenant.get(CONFIG_MAP, "notes")
    approve(repair["digest"])
    controller.wait_for_ready(tenant, GRAPH, "site")

    tenant.delete(GRAPH, "site")
    removal = pending()
    assert tenant.get(DEPLOYMENT, "web")
    approve(removal["digest"])
    controller.wait_until_gone(tenant, GRAPH, "site")
    assert not tenant.get(DEPLOYMENT, "web")


def test_a_stack_moves_between_shards_untouched(start_controller, stackctl, tenant):
    shards = {name: start_controller("--leader-elect", f"--selector=shard={name}") for name in "ab"}

    def site(shard, value):
        document = graph("site", item("notes", config_map("notes", {"key": value})))
        document["metadata"]["labels"] = {"shard": shard}
        return document

    def actions(shard):
        return [it["action"] for it in shards[shard].log if it["message"] == "changed"]

    tenant.put(site("a", "1"))
    shards["a"].wait_for_ready(tenant, GRAPH, "site")
    before = uid_of(tenant.get(CONFIG_MAP, "notes"))
    tenant.put(site("b", "2"))
    shards["b"].wait_for(lambda: actions("b"), "the second shard to act")
    assert (actions("a"), actions("b")) == (["create"], ["update"])
    assert uid_of(tenant.get(CONFIG_MAP, "notes")) == before

    seen = stackctl("status", "-o", "json", f"--state=kube://{HOME}", "-n", tenant.name, "site")
    assert f"{tenant.name}/notes" in json.dumps(seen.json)


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [("--selector=a in b", "unable to parse"), ("--listen=nonsense", "HOST:PORT")],
)
def test_bad_flags_stop_it_at_once(start_controller, stackctl, kube, flag, complaint):
    start_controller().stop()
    assert complaint in stackctl("controller", flag, status=1).stderr
