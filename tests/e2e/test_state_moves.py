"""`state mv`, `state forget`, and a stack that was renamed in its file."""

from support import cloud_nodes, nodes
from support.checks import assert_refused, assert_settled, queue_tags
from support.manifests import graph
from support.objects import CONFIG_MAP, config_map, item, manifest


def move(stackctl, *arguments, **options):
    return stackctl("state", "mv", "--yes", "-o", "json", *arguments, **options)


def forget(stackctl, *arguments, **options):
    return stackctl("state", "forget", "--yes", "-o", "json", *arguments, **options)


def test_a_renamed_stack_is_noticed_and_keeps_its_objects(stackctl, cloud):
    def write(name):
        secret = nodes.role(name=None, description="${params.key}")
        parts = (*nodes.network(), secret, cloud_nodes.log_group(), nodes.bucket(name=None))
        stack = graph(name, *parts, params={"key": ""}, outputs={"vpc": nodes.VPC_ID})
        return ("-f", stackctl.write("stack.yaml", stack), "--set-secret", "key=open-sesame")

    outputs = stackctl.apply(*write("site")).outputs
    before = cloud.inventory()
    renamed = write("shop")
    assert (
        "stackctl state mv default/site default/shop" in stackctl.plan(*renamed, status=None).text
    )
    assert "state mv" not in stackctl.plan(graph("other", nodes.queue())).text

    preview = move(stackctl, "site", "shop", "--dry-run")
    assert (set(preview.actions.values()), preview.writes) == ({"move"}, [])
    assert_refused(stackctl("state", "mv", "site", "shop", status=1), "--yes")
    move(stackctl, "site", "shop")
    assert [it["name"] for it in stackctl("list", "-o", "json").json["stacks"]] == ["default/shop"]
    assert stackctl("output", "shop", "-o", "json").json == outputs
    assert cloud.inventory() == before
    assert_settled(stackctl, *renamed)
    assert move(stackctl, "site", "shop").writes == []
    stackctl.delete("shop")
    assert cloud.inventory() == {}


def test_nodes_move_with_their_policies_and_keep_what_they_use(stackctl, cloud):
    group = nodes.security_group(annotations={"protect": "true"})
    stackctl.apply(graph("a", nodes.vpc(), group, nodes.queue()), graph("b", nodes.role("queue")))
    assert_refused(move(stackctl, "a", "b", "queue", status=1), "queue=NEW")
    assert_refused(move(stackctl, "a", "b", "grup", status=1), 'did you mean "group"')
    move(stackctl, "a", "b", "group", "queue=jobs")
    tags = queue_tags(cloud, "jobs")
    assert (tags["stackctl.dev/stack"], tags["stackctl.dev/node"]) == ("default/b", "jobs")
    assert_refused(stackctl.delete("a", status=1), "stack default/b reads VPC")
    assert_refused(stackctl.delete("b", status=1), "protected")
    assert_refused(
        stackctl.apply(graph("a", nodes.vpc(), nodes.queue()), status=1), "belongs to stack"
    )


def test_a_move_passes_the_policies_and_does_not_cross_regions(stackctl, cloud):
    stackctl.apply(graph("a", nodes.queue()))
    rules = [{"match": {"actions": ["move", "release"]}, "require": False, "message": "it stays"}]
    policy = manifest("stackctl.dev/v1alpha1/StackPolicy", "rules", spec={"rules": rules})
    file = ("--policy", stackctl.write("policy.yaml", policy))
    assert_refused(move(stackctl, "a", "b", *file, status=1), "it stays")
    assert_refused(forget(stackctl, "a", "queue", *file, status=1), "it stays")
    stackctl.apply(graph("far", nodes.vpc()), "--region", "eu-west-1")
    assert_refused(move(stackctl, "a", "far", "queue", status=1), "another account, region")


def test_a_retained_object_is_not_parted_from_what_it_needs(stackctl, cloud):
    stackctl.apply(
        graph("a", nodes.vpc(), nodes.security_group(annotations={"deletion-policy": "retain"}))
    )
    stackctl.apply(graph("a", nodes.vpc()))
    assert_refused(move(stackctl, "a", "b", "vpc", status=1), "move both")
    move(stackctl, "a", "b", "vpc", "group")
    assert stackctl.delete("b").actions == {"vpc": "retain"}


def test_a_forgotten_object_has_no_marks_and_outlives_its_stack(stackctl, cloud):
    stack = graph("s", nodes.queue(tags={"own": "tag"}), cloud_nodes.log_group(), nodes.role())
    stackctl.apply(stack)
    assert forget(stackctl, "s", "queue", "logs").actions == {"queue": "release", "logs": "release"}
    assert queue_tags(cloud, "jobs") == {"own": "tag"}
    assert "no stack owns it" in stackctl.plan(stack, status=1).text
    assert stackctl.delete("s").actions == {"role": "delete"}
    assert stackctl("retained", "-o", "json").json["retained"] == []
    assert sum(cloud.census().values()) == 2


def test_an_object_that_cannot_be_reached_can_be_forgotten(stackctl, cloud):
    stackctl.apply(graph("s", nodes.vpc(), nodes.security_group()))
    cloud.faults.fail("DescribeSecurityGroups", "UnauthorizedOperation", status=403)
    forget(stackctl, "s", "group", status=1)
    forgotten = forget(stackctl, "s", "group", "--keep-tags")
    assert forgotten.calls == []
    assert "it depends on vpc" in forgotten.text


def test_kubernetes_objects_move_and_are_forgotten(stackctl, kube):
    def stack(name, *maps):
        return (graph(name, *(item(it, config_map(it)) for it in maps)), "-n", kube.name)

    stackctl.apply(*stack("a", "one", "two"))
    uid = kube.get(CONFIG_MAP, "one")["metadata"]["uid"]
    move(stackctl, "a", "b", "-n", kube.name)
    assert_settled(stackctl, *stack("b", "one", "two"))
    forget(stackctl, "b", "one", "-n", kube.name)
    stackctl.delete("b", "-n", kube.name)
    left = kube.get(CONFIG_MAP, "one")
    assert (left["metadata"]["uid"], left["data"]) == (uid, {"key": "value"})
    assert not any("stackctl" in it for it in left["metadata"].get("annotations", {}))
    assert kube.get(CONFIG_MAP, "two") is None
