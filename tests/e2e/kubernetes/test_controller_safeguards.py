"""What keeps the controller from losing data, and how a tenant gives consent."""

import pytest

from support import nodes
from support.checks import SHORT_WINDOW, listeners, queue_tags
from support.controller import HOME, condition
from support.manifests import graph
from support.objects import (
    CONFIG_MAP,
    DEFINITION,
    GRAPH,
    SECRET,
    config_map,
    definition,
    external,
    grant,
    item,
    manifest,
)

FLAGS = ("--aws-namespaces=*", *SHORT_WINDOW)


def test_a_refusal_advises_an_annotation_that_works(cloud, start_controller, kube):
    def refusal(name, saying):
        message = condition(controller.wait_for_ready(kube, GRAPH, name, "False", saying))[
            "message"
        ]
        assert "--" not in message

    cloud.client("sqs").create_queue(QueueName="jobs")
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.queue()))
    refusal("a", "stackctl.dev/adoption-policy: adopt-or-create on queue")
    kube.put(graph("a", nodes.queue(annotations={"adoption-policy": "adopt-or-create"})))
    controller.wait_for_ready(kube, GRAPH, "a")

    kube.put(graph("a", nodes.queue(queueName="tasks")))
    refusal("a", "stackctl.dev/replace-policy: allow on queue")
    kube.put(graph("a", nodes.queue(queueName="tasks", annotations={"replace-policy": "allow"})))
    controller.wait_for_ready(kube, GRAPH, "a")

    kube.put(graph("b", nodes.queue(queueName="tasks")))
    refusal("b", "stackctl.dev/take-over, set to any new value, on queue")
    kube.put(graph("b", nodes.queue(queueName="tasks", annotations={"take-over": "1"})))
    controller.wait_for_ready(kube, GRAPH, "b")
    assert cloud.census() == {"Queue": 1}


def suspend(document):
    document["metadata"]["annotations"] = {"kro.run/reconcile": "suspended"}
    return "suspended"


def spoil(document):
    document["spec"]["outputs"] = {"url": "${nowhere.status.queueURL}"}
    return "nowhere"


@pytest.mark.parametrize("halt", [suspend, spoil])
def test_a_policy_holds_though_no_pass_has_applied_it(cloud, start_controller, kube, halt):
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.role(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "a")
    edited = graph("a", nodes.role(), nodes.queue(annotations={"deletion-policy": "retain"}))
    saying = halt(edited)
    kube.put(edited)
    controller.wait_for_ready(kube, GRAPH, "a", "False", saying)
    kube.kubectl("delete", "rg", "a")
    assert cloud.census() == {"Queue": 1}


def test_retain_ends_a_delete_that_is_stuck(cloud, start_controller, kube):
    site = "kro.run/v1alpha1/Site"
    controller = start_controller(*FLAGS)
    kube.put(definition("Site", {"text": "string"}, nodes.bucket()))
    controller.wait_for_ready(kube, DEFINITION, "site")
    kube.put(manifest(site, "web", spec={}))
    controller.wait_for_ready(kube, site, "web")
    cloud.client("s3").put_object(Bucket="files", Key="index.html", Body=b"hello")

    kube.delete(site, "web")
    controller.wait_for_ready(kube, site, "web", "False", "not empty")
    kube.kubectl("annotate", "site", "web", "stackctl.dev/deletion-policy=retain")
    controller.wait_until_gone(kube, site, "web")
    assert cloud.client("s3").list_objects_v2(Bucket="files")["KeyCount"] == 1


@pytest.mark.parametrize("guard", ["flag", "definition"])
def test_a_definition_that_drops_a_node_needs_the_consent_of_each_instance(
    cloud, start_controller, kube, guard
):
    shop = "kro.run/v1alpha1/Shop"
    controller = start_controller(*FLAGS, *(["--data-loss=refuse"] if guard == "flag" else []))
    role = nodes.role(name="${schema.metadata.name}")
    queue = nodes.queue(queueName="${schema.metadata.name}")
    kube.put(definition("Shop", {"text": "string"}, role, queue))
    controller.wait_for_ready(kube, DEFINITION, "shop")
    for name in "ab":
        kube.put(manifest(shop, name, spec={}))
        controller.wait_for_ready(kube, shop, name)

    annotations = {"data-loss": "refuse"} if guard == "definition" else None
    kube.put(definition("Shop", {"text": "string"}, role, annotations=annotations))
    for name in "ab":
        controller.wait_for_ready(kube, shop, name, "False", "allow-data-loss: queue on the stack")
    assert cloud.census() == {"Role": 2, "Queue": 2}

    kube.kubectl("annotate", "shop", "a", "stackctl.dev/allow-data-loss=queue")
    controller.wait_for_ready(kube, shop, "a")
    assert cloud.census() == {"Role": 2, "Queue": 1}


def test_a_guard_that_is_only_annotated_on_a_definition_reaches_its_instances(
    cloud, start_controller, kube
):
    shop = "kro.run/v1alpha1/Shop"
    controller = start_controller(*FLAGS)
    queue = nodes.queue(includeWhen=["${schema.spec.queues}"])
    kube.put(definition("Shop", {"queues": "boolean"}, queue))
    controller.wait_for_ready(kube, DEFINITION, "shop")
    kube.put(manifest(shop, "a", spec={"queues": True}))
    controller.wait_for_ready(kube, shop, "a")

    controller.wait_until_idle()
    passes = controller.metric("stackctl_reconciles_total")
    kube.kubectl("annotate", "resourcegraphdefinition", "shop", "stackctl.dev/data-loss=refuse")
    controller.wait_for(lambda: controller.metric("stackctl_reconciles_total") > passes, "a pass")
    kube.put(manifest(shop, "a", spec={"queues": False}))
    controller.wait_for_ready(kube, shop, "a", "False", "destroy its data")
    assert cloud.census() == {"Queue": 1}


@pytest.mark.parametrize("is_retained", [False, True])
def test_a_tenant_takes_nothing_from_another_namespace_without_leave(
    cloud, start_controller, kube, new_namespace, is_retained
):
    other = new_namespace()
    controller = start_controller(*FLAGS)
    kube.put(graph("shop", nodes.queue(annotations={"deletion-policy": "retain"})))
    controller.wait_for_ready(kube, GRAPH, "shop")
    if is_retained:
        kube.kubectl("delete", "rg", "shop")

    grab = graph("shop", nodes.queue(annotations={"take-over": "1"}))
    other.put(grab)
    controller.wait_for_ready(other, GRAPH, "shop", "False", f"take-from: {kube.name}")
    other.kubectl("delete", "rg", "shop")
    assert queue_tags(cloud, "jobs")["stackctl.dev/stack"] == f"{kube.name}/shop"

    other.put(grab)
    controller.wait_for_ready(other, GRAPH, "shop", "False", "an administrator")
    other.kubectl("annotate", "namespace", other.name, f"stackctl.dev/take-from=a,{kube.name}")
    controller.wait_for_ready(other, GRAPH, "shop")
    assert queue_tags(cloud, "jobs")["stackctl.dev/stack"] == f"{other.name}/shop"


def test_an_orphaning_delete_retains_even_across_a_restart(cloud, start_controller, kube):
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.role(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "a")
    held = kube.get(GRAPH, "a")["metadata"]["finalizers"]
    cloud.faults.fail("TagQueue", "AccessDenied", "not now", status=403)
    kube.kubectl("delete", "rg", "a", "--cascade=orphan", "--wait=false")
    kube.patch(GRAPH, "a", {"metadata": {"finalizers": held}})  # as the garbage collector does
    controller.wait_for_ready(kube, GRAPH, "a", "False", "not now")
    controller.stop()

    cloud.faults.clear()
    controller = start_controller(*FLAGS)
    controller.wait_until_gone(kube, GRAPH, "a")
    assert cloud.census() == {"Role": 1, "Queue": 1}

    kube.put(graph("a", nodes.role(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "a")
    kube.kubectl("delete", "rg", "a")
    assert cloud.census() == {}


def serve(controller, cluster, *definitions):
    for it in definitions:
        cluster.home.put(it)
        controller.wait_for_ready(cluster.home, DEFINITION, it["metadata"]["name"])


def instance(kind, **spec):
    return manifest(f"kro.run/v1alpha1/{kind}", "one", spec=spec)


@pytest.mark.parametrize("value", ["${inner.status.word}", "x${inner.status.word.upperAscii()}"])
def test_a_mask_is_never_data(cluster, start_controller, kube, value):
    controller = start_controller()
    made = item("made", manifest(SECRET, "made", stringData={"word": "real"}))
    status = {"word": "${string(made.data.word)}"}
    copy = item("copy", manifest(SECRET, "copy", stringData={"word": value}))
    serve(
        controller,
        cluster,
        definition("Inner", {"x": "string"}, made, status=status),
        definition("Outer", {"x": "string"}, item("inner", instance("Inner")), copy),
    )
    kube.put(instance("Outer"))
    controller.wait_for_ready(kube, "kro.run/v1alpha1/Outer", "one", "False", "only shown as")
    assert kube.names(SECRET) == ["made"]


def test_a_delete_with_lost_records_waits_and_says_why(cloud, cluster, start_controller, kube):
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.queue(), nodes.vpc()))
    controller.wait_for_ready(kube, GRAPH, "a")
    controller.stop()
    cluster.request("DELETE", cluster.path(SECRET, None, HOME))
    kube.kubectl("delete", "rg", "a", "--wait=false")

    controller = start_controller(*FLAGS)
    controller.wait_for_ready(
        kube, GRAPH, "a", "False", "the objects of queue, vpc have its ownership tags"
    )
    kube.kubectl("annotate", "rg", "a", "stackctl.dev/deletion-policy=retain")
    controller.wait_until_gone(kube, GRAPH, "a")
    assert cloud.census() == {"Queue": 1, "VPC": 1}


def test_a_stack_waits_for_its_reader_to_go(start_controller, kube):
    controller = start_controller()
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["configmaps"]))
    kube.put(graph("a", item("settings", config_map("settings"))))
    kube.put(graph("b", external("theirs", CONFIG_MAP, name="settings")))
    controller.wait_for_ready(kube, GRAPH, "a")
    controller.wait_for_ready(kube, GRAPH, "b")
    kube.kubectl("delete", "rg", "a", "--wait=false")
    controller.wait_for_ready(kube, GRAPH, "a", "False", "reads ConfigMap")
    assert kube.names(CONFIG_MAP) == ["settings"]
    kube.kubectl("delete", "rg", "b")
    controller.wait_until_gone(kube, GRAPH, "a")
    assert kube.names(CONFIG_MAP) == []


@pytest.mark.usefixtures("namespace_controller")
def test_nested_instances_do_not_keep_each_other(cluster, start_controller, kube):
    space = f"{kube.name}-inner"
    inside = {"metadata": {"namespace": space}}
    inner = (external("given", CONFIG_MAP, name="given"), item("own", config_map("own", **inside)))
    after_space = {"annotations": {"depends-on": "space"}}
    outer = (
        item("space", manifest("v1/Namespace", space)),
        item("given", config_map("given")),
        item("inner", manifest("kro.run/v1alpha1/Inner", "one", spec={}, **after_space)),
        external("theirs", CONFIG_MAP, name="own", namespace=space),
    )
    controller = start_controller()
    serve(
        controller,
        cluster,
        definition("Inner", {"x": "string"}, *inner),
        definition("Outer", {"x": "string"}, *outer),
    )
    kube.put(instance("Outer"))
    for kind in ("Outer", "Inner"):
        controller.wait_for_ready(kube, f"kro.run/v1alpha1/{kind}", "one")
    kube.kubectl("delete", "outer", "one", "--wait=false")
    controller.wait_until_gone(kube, "kro.run/v1alpha1/Outer", "one")
    assert kube.names(CONFIG_MAP) == []
    assert space not in cluster.kubectl("get", "namespaces")


def test_passes_order_writes_and_deletes_too(cloud, start_controller, kube):
    def stack(blocks, *others):
        return graph("a", nodes.vpc(cidrBlocks=blocks), *nodes.balancer()[1:], *others)

    controller = start_controller(*FLAGS)
    extra = nodes.subnet("extra", cidrBlock="10.1.0.0/24")
    ports = (nodes.listener("a", 80), nodes.listener("b", 81))
    kube.put(stack(["10.0.0.0/16", "10.1.0.0/16"], extra, *ports))
    controller.wait_for_ready(kube, GRAPH, "a")
    second = listeners(cloud)[81]["ListenerArn"]
    kube.put(stack(["10.0.0.0/16"], nodes.listener("b", 80)))
    controller.wait_for_ready(kube, GRAPH, "a")
    assert {port: it["ListenerArn"] for port, it in listeners(cloud).items()} == {80: second}
    assert cloud.census()["Subnet"] == 2


def test_a_nested_instance_holds_the_data_of_its_nodes(cloud, cluster, start_controller, kube):
    controller = start_controller(*FLAGS, "--data-loss=refuse")
    spec = {"keep": "boolean"}
    middle = item("middle", instance("Middle"), includeWhen=["${schema.spec.keep}"])
    serve(
        controller,
        cluster,
        definition("Inner", spec, nodes.queue()),
        definition("Middle", spec, item("inner", instance("Inner"))),
        definition("Outer", spec, middle, nodes.role()),
    )
    kube.put(instance("Outer", keep=True))
    for kind in ("Outer", "Middle", "Inner"):
        controller.wait_for_ready(kube, f"kro.run/v1alpha1/{kind}", "one")

    kube.put(instance("Outer", keep=False))
    controller.wait_for_ready(kube, "kro.run/v1alpha1/Outer", "one", "False", "destroy its data")
    assert cloud.census() == {"Queue": 1, "Role": 1}
    kube.kubectl("annotate", "outer", "one", "stackctl.dev/allow-data-loss=middle")
    controller.wait_for_ready(kube, "kro.run/v1alpha1/Outer", "one")
    assert cloud.census() == {"Role": 1}
