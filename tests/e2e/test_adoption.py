"""Each cell of the adoption table in docs/reference/lifecycle.md, and how an object is found."""

import json
import shutil

import pytest

from support import nodes, platform
from support.checks import assert_refused, assert_settled, creations, kill_after, queue_tags
from support.manifests import graph


def leave_nothing(stackctl, cloud):
    pass


def leave_unmarked(stackctl, cloud):
    cloud.client("sqs").create_queue(QueueName="jobs")


def leave(name, state, *, retained):
    def prepare(stackctl, cloud):
        stackctl.apply(graph(name, nodes.queue()), "--state", state)
        if retained:
            stackctl.delete(name, "--state", state, "--retain-all")

    return prepare


# What happens with no policy, with `adopt-or-create` or --adopt, and with `adopt`.
TABLE = {
    "nothing": (leave_nothing, "create", "create", "refuse"),
    "retained-by-this-holder": (leave("mine", "here", retained=True), "adopt", "adopt", "adopt"),
    "retained-under-this-name": (leave("mine", "away", retained=True), "adopt", "adopt", "adopt"),
    "unmarked": (leave_unmarked, "refuse", "adopt", "adopt"),
    "retained-by-another": (leave("theirs", "here", retained=True), "refuse", "adopt", "adopt"),
    "held-under-this-name": (leave("mine", "away", retained=False), "refuse", "adopt", "adopt"),
    "held-by-another": (leave("theirs", "here", retained=False), "refuse", "refuse", "refuse"),
}
COLUMN = {"no-policy": 1, "adopt-or-create": 2, "flag": 2, "adopt": 3}


@pytest.mark.parametrize("policy", COLUMN)
@pytest.mark.parametrize("found", TABLE)
def test_the_table(stackctl, cloud, found, policy):
    TABLE[found][0](stackctl, cloud)
    expected = TABLE[found][COLUMN[policy]]
    annotations = {"adoption-policy": policy} if policy.startswith("adopt") else None
    stack = graph("mine", nodes.queue(annotations=annotations))
    flags = ["--state", "here"] + (["--adopt"] if policy == "flag" else [])

    result = stackctl.apply(stack, *flags, status=1 if expected == "refuse" else 0)
    if expected == "refuse":
        assert_refused(result, "jobs")
        return
    assert result.actions == {"queue": expected}
    assert creations(result) == (["CreateQueue"] if expected == "create" else [])
    tags = queue_tags(cloud, "jobs")
    assert tags["stackctl.dev/stack"] == "default/mine"
    assert "stackctl.dev/retained" not in tags


def test_two_stacks_name_one_bucket(stackctl, cloud):
    first, second = graph("first", nodes.bucket()), graph("second", nodes.bucket(), nodes.queue())
    stackctl.apply(first)
    assert_refused(
        stackctl.apply(second, "--adopt", status=1), "files", "default/first", "take-over"
    )

    stackctl.apply(second, "--take-over", "bucket")
    assert stackctl.delete("first").writes == []
    assert cloud.inventory() == {"Bucket": ["files"], "Queue": ["jobs"]}


def test_a_policy_is_found_by_the_arn_made_from_its_path_and_name(stackctl, cloud):
    document = nodes.policy_text(Action="s3:GetObject", Resource="*")
    made = cloud.client("iam").create_policy(
        PolicyName="reader", Path="/team/", PolicyDocument=document
    )
    stack = graph("mine", nodes.policy(path="/team/"), outputs={"arn": nodes.arn_of("policy")})
    adopted = stackctl.apply(stack, "--adopt")
    assert (adopted.outputs, creations(adopted)) == ({"arn": made["Policy"]["Arn"]}, [])


def test_adoption_fields_name_an_object_that_has_no_natural_key(stackctl, cloud):
    vpc = cloud.client("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    annotations = {"adoption-policy": "adopt", "adoption-fields": json.dumps({"vpcID": vpc})}
    stackctl.apply(graph("mine", nodes.vpc(annotations=annotations), nodes.subnet()))
    assert cloud.inventory()["VPC"] == [vpc]
    stackctl.delete("mine")
    assert cloud.inventory() == {}


def test_a_read_only_node_is_never_written(stackctl, cloud):
    url = cloud.client("sqs").create_queue(QueueName="jobs")["QueueUrl"]
    annotations = {"adoption-policy": "adopt", "read-only": "true"}
    queue = nodes.queue(delaySeconds="5", annotations=annotations)
    applied = stackctl.apply(graph("mine", queue, outputs={"url": "${queue.status.queueURL}"}))
    assert (applied.outputs, applied.writes) == ({"url": url}, [])
    assert stackctl.delete("mine").writes == []


def test_with_the_state_lost_every_object_is_found_again(stackctl, cloud):
    stack = platform.platform()
    before = platform.assert_whole(cloud, stackctl.apply(stack))
    shutil.rmtree(stackctl.folder / ".stackctl")
    assert_refused(stackctl.apply(stack, status=1), "--adopt")

    adopted = stackctl.apply(stack, "--adopt")
    assert list(adopted.actions.values()) == ["adopt"] * 16
    assert creations(adopted) == []
    assert platform.assert_whole(cloud, adopted) == before
    assert_settled(stackctl, stack)
    stackctl.delete(platform.NAME)
    assert cloud.inventory() == {}


def test_with_the_state_lost_halfway_through_a_replacement_the_newer_wins(stackctl, cloud):
    old, new = (
        graph("app", nodes.vpc(), nodes.subnet(), nodes.instance(imageID=image))
        for image in ("ami-11111111", "ami-22222222")
    )
    stackctl.apply(old)
    older = cloud.inventory()["Instance"]
    kill_after(stackctl, cloud, "RunInstances", "apply", "--yes", new)
    (newer,) = set(cloud.inventory()["Instance"]) - set(older)
    shutil.rmtree(stackctl.folder / ".stackctl")

    assert creations(stackctl.apply(new, "--adopt")) == []
    assert cloud.inventory()["Instance"] == [newer]


def test_a_second_environment_takes_none_of_the_first_ones_named_objects(stackctl, cloud):
    def environment(name):
        return graph("app", nodes.queue(queueName=f"jobs-{name}"), nodes.role(name=f"app-{name}"))

    stackctl.apply(environment("dev"), "--state", "dev")
    second = stackctl.apply(environment("prod"), "--state", "prod", "--adopt")
    assert second.actions == {"queue": "create", "role": "create"}
    assert_settled(stackctl, environment("dev"), "--state", "dev")
    stackctl.delete("app", "--state", "prod")
    assert cloud.inventory() == {"Queue": ["jobs-dev"], "Role": ["app-dev"]}


def test_scopes_keep_apart_even_objects_with_no_name(stackctl, cloud):
    for scope in ("dev", "prod"):
        stackctl.apply(graph("app", nodes.vpc()), "--scope", scope, "--adopt")
    assert cloud.census() == {"VPC": 2}
    stackctl.delete("app", "--scope", "dev")
    assert_settled(stackctl, graph("app", nodes.vpc()), "--scope", "prod")
    assert cloud.census() == {"VPC": 1}


def test_a_name_that_is_taken_between_the_look_and_the_create_is_not_ours(stackctl, cloud):
    looked = cloud.faults.hold_reply("GetRole")
    process = stackctl.start("apply", "--yes", graph("mine", nodes.role()))
    process.wait_until(looked.struck.is_set, "the look")
    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)
    looked.release()
    assert "--adopt" in process.wait(status=1).stderr
    assert stackctl.delete("mine").writes == []
    assert cloud.inventory() == {"Role": ["app"]}


def test_after_a_handover_the_old_holder_writes_no_kind_at_all(stackctl, cloud):
    stackctl.apply(platform.platform(), "--state", "blue")
    stackctl.apply(platform.platform(), "--state", "green", "--adopt")
    assert stackctl.apply(platform.platform(2), "--state", "blue").writes == []
    assert stackctl.delete(platform.NAME, "--state", "blue").writes == []
    stackctl.delete(platform.NAME, "--state", "green")
    assert cloud.inventory() == {}


def test_kills_while_retaining_and_while_adopting_lose_nothing(stackctl, cloud):
    stack = platform.platform()
    before = platform.assert_whole(cloud, stackctl.apply(stack))
    retain_all = ("delete", "--yes", platform.NAME, "--retain-all")
    kill_after(stackctl, cloud, "TagQueue", *retain_all)
    stackctl(*retain_all)
    kill_after(stackctl, cloud, "UntagRole", "apply", "--yes", stack)
    assert platform.assert_whole(cloud, stackctl.apply(stack)) == before
    assert_settled(stackctl, stack)
