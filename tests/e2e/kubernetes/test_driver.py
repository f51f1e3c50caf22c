"""The lifecycle of Kubernetes objects, from the command line."""

import base64

import pytest

from support.cluster import READER, ApiError, writes_in
from support.manifests import graph, node
from support.objects import (
    CONFIG_MAP,
    CRD,
    DEPLOYMENT,
    JOB,
    SECRET,
    config_map,
    crd,
    deployment,
    grant,
    item,
    job,
    manifest,
    uid_of,
)
from support.waiting import wait_until

CLAIM = "v1/PersistentVolumeClaim"


@pytest.fixture
def apply(stackctl, kube):
    return lambda *arguments, **options: stackctl.apply("-n", kube.name, *arguments, **options)


def paths(change):
    return [field["path"] for field in change["fields"]]


def test_create_rest_edit_repair_and_delete(stackctl, kube, cluster, apply):
    def site(image, data):
        web = deployment("web", image)
        web["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80}]
        notes = config_map("notes", {"uid": "${web.metadata.uid}", **data})
        return graph("site", item("web", web), item("notes", notes))

    first = site("web:1", {"old": "x"})
    assert apply(first).actions == {"web": "create", "notes": "create"}
    web = kube.get(DEPLOYMENT, "web")
    assert kube.get(CONFIG_MAP, "notes")["data"] == {"uid": uid_of(web), "old": "x"}
    assert web["metadata"]["annotations"]["stackctl.dev/stack"] == f"{kube.name}/site"
    assert web["spec"]["selector"] == {"matchLabels": {"app": "web"}}
    assert web["spec"]["template"]["metadata"] == {"labels": {"app": "web"}}

    start = len(cluster.audit())
    assert apply(first).actions == {}
    assert {it["verb"] for it in cluster.audit(start)} == {"get"}  # not even a dry run

    kube.patch(CONFIG_MAP, "notes", {"data": {"theirs": "stays"}})
    second = site("web:2", {})
    edited = apply(second)
    assert paths(edited.change("web")) == ["spec.template.spec.containers[0].image"]
    assert paths(edited.change("notes")) == ["data.old"]
    assert kube.get(CONFIG_MAP, "notes")["data"] == {"uid": uid_of(web), "theirs": "stays"}

    kube.patch(DEPLOYMENT, "web", {"spec": {"replicas": 9}})
    kube.delete(CONFIG_MAP, "notes")
    repaired = apply(second)
    assert repaired.actions == {"web": "update", "notes": "create"}
    assert repaired.change("web")["reason"] == "drift"
    assert kube.get(DEPLOYMENT, "web")["spec"]["replicas"] == 1

    start = len(cluster.audit())
    stackctl.delete("-n", kube.name, "site")
    assert writes_in(cluster.audit(start)) == ["delete configmaps/notes", "delete deployments/web"]


def test_a_value_that_the_server_rewrites_is_no_change(cluster, apply):
    web = deployment("web")
    web["spec"]["template"]["spec"]["containers"][0]["resources"] = {"limits": {"cpu": "0.5"}}
    apply(graph("site", item("web", web)))
    start = len(cluster.audit())
    assert apply(graph("site", item("web", web))).actions == {}
    assert writes_in(cluster.audit(start)) == []


def test_an_ignored_field_survives_another_update(kube, apply):
    def site(image):
        annotations = {"ignore-drift": "spec.replicas"}
        return graph("site", item("web", deployment("web", image, annotations=annotations)))

    apply(site("web:1"))
    kube.patch(DEPLOYMENT, "web", {"spec": {"replicas": 7}})
    assert apply(site("web:1")).actions == {}
    assert apply(site("web:2")).actions == {"web": "update"}
    assert kube.get(DEPLOYMENT, "web")["spec"]["replicas"] == 7


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        (JOB, job("it", "task:1"), job("it", "task:2")),
        (DEPLOYMENT, deployment("it", app="old"), deployment("it", app="new")),
        (
            CONFIG_MAP,
            config_map("it", {"a": "1"}, immutable=True),
            config_map("it", {"a": "2"}, immutable=True),
        ),
    ],
    ids=["job template", "selector", "immutable data"],
)
def test_an_immutable_field_replaces_with_consent(kube, apply, kind, before, after):
    apply(graph("site", item("it", before)))
    first = uid_of(kube.get(kind, "it"))
    assert "--allow-replace" in apply(graph("site", item("it", after)), status=1).text
    assert uid_of(kube.get(kind, "it")) == first

    assert apply("--allow-replace=it", graph("site", item("it", after))).actions == {
        "it": "replace"
    }
    assert uid_of(kube.get(kind, "it")) != first


def test_an_invalid_edit_never_costs_the_old_object(kube, apply):
    apply(graph("site", item("web", deployment("web"))))
    invalid = graph("site", item("web", deployment("web", app="new", replicas=-1)))
    assert "greater than or equal to 0" in apply("--allow-replace=web", invalid, status=1).text
    assert kube.get(DEPLOYMENT, "web")["spec"]["replicas"] == 1


def test_a_new_name_replaces_and_a_new_id_moves(kube, cluster, apply):
    apply(graph("site", item("notes", config_map("first"))))
    start = len(cluster.audit())
    assert apply(graph("site", item("notes", config_map("second")))).actions == {"notes": "replace"}
    assert writes_in(cluster.audit(start)) == ["patch configmaps/second", "delete configmaps/first"]

    before = uid_of(kube.get(CONFIG_MAP, "second"))
    assert apply(graph("site", item("memo", config_map("second")))).actions == {"memo": "move"}
    after = kube.get(CONFIG_MAP, "second")
    assert (uid_of(after), after["metadata"]["annotations"]["stackctl.dev/node"]) == (
        before,
        "memo",
    )


def test_a_claim_holds_data(kube, apply):
    def site(name):
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        return graph("site", item("disk", manifest(CLAIM, name, spec=spec)))

    apply(site("first"))
    assert "--allow-replace" in apply(site("second"), status=1).text
    assert kube.names(CLAIM) == ["first"]


def test_adoption_needs_consent_and_respects_other_stacks(kube, apply):
    theirs = uid_of(kube.put(config_map("notes", {"theirs": "stays"})))
    notes = item("notes", config_map("notes", {"ours": "too"}))
    assert "--adopt" in apply(graph("site", notes), status=1).text
    assert apply("--adopt", graph("site", notes)).actions == {"notes": "adopt"}
    adopted = kube.get(CONFIG_MAP, "notes")
    assert (uid_of(adopted), adopted["data"]) == (theirs, {"theirs": "stays", "ours": "too"})
    assert f"{kube.name}/site" in apply("--adopt", graph("rival", notes), status=1).text


def test_a_retained_object_loses_its_owner_and_is_adopted_again(stackctl, kube, apply):
    owner = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "name": "owner",
        "uid": "${owner.metadata.uid}",
    }
    kept = config_map("kept", metadata={"ownerReferences": [owner]})
    site = graph("site", item("owner", config_map("owner")), item("kept", kept))
    apply(site)
    assert kube.get(CONFIG_MAP, "kept")["metadata"]["ownerReferences"]

    stackctl.delete("-n", kube.name, "--retain=kept", "site")
    metadata = kube.get(CONFIG_MAP, "kept")["metadata"]
    assert "stackctl.dev/retained" in metadata["annotations"]
    assert not metadata.get("ownerReferences")

    assert apply(site).change("kept")["action"] == "adopt"
    metadata = kube.get(CONFIG_MAP, "kept")["metadata"]
    assert "stackctl.dev/retained" not in metadata["annotations"]
    assert metadata["ownerReferences"]


def test_only_recorded_identities_are_deleted(stackctl, kube, apply):
    apply(graph("site", item("notes", config_map("notes"))))
    marks = kube.get(CONFIG_MAP, "notes")["metadata"]["annotations"]
    kube.delete(CONFIG_MAP, "notes")
    kube.put(config_map("notes"), config_map("copy", annotations=marks))
    stackctl.delete("-n", kube.name, "site")
    assert kube.names(CONFIG_MAP) == ["copy", "notes"]


def test_secret_data_is_applied_and_shown_nowhere(stackctl, kube, apply):
    def site(data):
        return graph("site", item("login", manifest(SECRET, "login", stringData=data)))

    runs = [apply(site({"password": "first-hunter2", "old": "second-hunter2"}))]
    runs.append(apply(site({"password": "third-hunter2"})))
    assert runs[-1].actions == {"login": "update"}
    stored = kube.get(SECRET, "login")["data"]
    assert stored == {"password": base64.b64encode(b"third-hunter2").decode()}
    assert apply(site({"password": "third-hunter2"})).actions == {}

    state = b"".join(it.read_bytes() for it in stackctl.folder.glob(".stackctl/**/*.*"))
    seen = state + "".join(it.text for it in runs).encode()
    for secret in (b"first-hunter2", b"second-hunter2", b"third-hunter2"):
        assert secret not in seen
        assert base64.b64encode(secret) not in seen


def test_a_secret_may_hold_its_own_name(kube, apply):
    login = manifest(SECRET, "postgres", stringData={"username": "postgres"})
    site = graph("site", item("login", login), outputs={"name": "${login.metadata.name}"})
    assert apply(site).outputs == {"name": "postgres"}


def test_an_immutable_edit_beside_a_secret_is_noticed(kube, apply):
    def site(image):
        container = {"name": "a", "image": image, "args": ["${params.key}"]}
        template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
        once = manifest(JOB, "once", spec={"template": template})
        return graph("site", item("job", once), params={"key": ""}), "--set-secret", "key=hunter2"

    apply(*site("first"))
    assert apply(*site("first")).actions == {}
    assert "cannot change in place" in apply(*site("second"), status=1).text


def test_a_crd_and_an_object_of_its_kind_go_in_one_apply(stackctl, kube, apply):
    group = f"{kube.name}.example.com"
    widget = manifest(f"{group}/v1/Widget", "one", spec={"size": 3})
    site = graph("site", item("widget", widget), item("widgets", crd(group, "Widget")))
    assert apply(site).actions == {"widgets": "create", "widget": "create"}
    assert kube.get(f"{group}/v1/Widget", "one")["spec"] == {"size": 3}
    assert apply(site).actions == {}
    stackctl.delete("-n", kube.name, "site")
    assert not kube.get(CRD, f"widgets.{group}")

    assert "serves no kind Widget" in apply(graph("site", item("widget", widget)), status=1).text


def test_someone_who_may_only_read_can_plan(stackctl, kube, cluster, apply):
    kube.put(*grant("read", {"kind": "User", "name": READER}, ["configmaps"], ["get"]))
    kube.put(config_map("notes", {"key": "old"}))
    site = graph("site", item("notes", config_map("notes", {"key": "new"})))
    plan = stackctl.plan(
        "-n", kube.name, "--adopt", "--kubeconfig", cluster.kubeconfig(READER), site
    )
    assert paths(plan.change("notes")) == ["data.key"]


def test_the_cluster_route_hands_objects_to_ack(stackctl, kube, cluster, apply):
    queue = "sqs.services.k8s.aws/v1alpha1/Queue"
    kube.put(crd("sqs.services.k8s.aws", "Queue", "v1alpha1"))
    cluster.kubectl("wait", "--for=condition=Established", "crd", "queues.sqs.services.k8s.aws")
    theirs = {"services.k8s.aws/adoption-policy": "adopt", "services.k8s.aws/region": "eu-west-1"}

    def site(name, queue_name):
        spec = {"queueName": queue_name}
        return graph("site", node("jobs", "sqs/Queue", spec, name=name, annotations=theirs))

    try:
        assert apply("--aws=auto", site("jobs", "first")).actions == {"jobs": "create"}
        assert theirs.items() <= kube.get(queue, "jobs")["metadata"]["annotations"].items()
        refused = apply("--aws=cluster", "--allow-replace=jobs", site("jobs", "second"), status=1)
        assert "change metadata.name too" in refused.text
        apply("--aws=cluster", "--allow-replace=jobs", site("renamed", "second"))
        assert kube.names(queue) == ["renamed"]
        stackctl.delete("-n", kube.name, "site")  # it keeps its route, whatever --aws says
        assert kube.names(queue) == []
    finally:
        cluster.kubectl("delete", "crd", "queues.sqs.services.k8s.aws")


def test_a_cluster_on_loopback_is_never_reached_through_a_proxy(stackctl, kube):
    stack = graph("app", item("settings", config_map("settings")))
    stackctl.apply(stack, "-n", kube.name, env={"HTTPS_PROXY": "http://127.0.0.1:1"})
    assert kube.names(CONFIG_MAP) == ["settings"]


def test_a_create_waits_for_a_webhook_that_is_not_up_yet(stackctl, cluster, kube):
    hook = {
        "name": "late.example.com",
        "clientConfig": {"url": "https://127.0.0.1:1/"},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": kube.name}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["CREATE"],
                "resources": ["configmaps"],
            }
        ],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    kind = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration"
    cluster.request("POST", cluster.path(kind), manifest(kind, kube.name, webhooks=[hook]))

    def is_refused():
        try:
            cluster.request(
                "POST", f"{cluster.path(CONFIG_MAP, None, kube.name)}?dryRun=All", config_map("x")
            )
        except ApiError:
            return True
        return False

    wait_until(is_refused, "the webhook to count")
    start = len(cluster.audit())
    stack = graph("app", item("settings", config_map("settings")))
    process = stackctl.start("apply", "--yes", "--visibility-window=2s", "-n", kube.name, stack)
    process.wait_until(lambda: len(writes_in(cluster.audit(start))) > 8, "many tries")
    cluster.request("DELETE", cluster.path(kind, kube.name))
    process.wait()
    assert kube.names(CONFIG_MAP) == ["settings"]
