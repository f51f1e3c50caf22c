"""`import --from-terraform`, on states that are written here. check_terraform.py has real ones."""

import json
import re

import pytest
import yaml

from support import nodes
from support.account import adopt, create, specs_in

ARN = "arn:aws:sqs:us-west-2:123456789012:"


def resource(type_name, name, *instances, **members):
    listed = [it if "attributes" in it else {"attributes": it} for it in instances]
    return {"mode": "managed", "type": type_name, "name": name, "instances": listed, **members}


def queue(name, key=None, **members):
    attributes = {"id": f"https://sqs/{name}", "name": name, "arn": ARN + name}
    return {"attributes": attributes, **({} if key is None else {"index_key": key}), **members}


def state(*resources, **members):
    return json.dumps({"version": 4, "resources": resources, **members}, indent=2)


def run(stackctl, text, *flags, **options):
    (stackctl.folder / "state").write_bytes(text if isinstance(text, bytes) else text.encode())
    return stackctl("import", "--from-terraform", "state", *flags, **options)


def removed(stackctl):
    return re.findall(
        r"from = (\S+)\n  lifecycle {\n    destroy = false",
        (stackctl.folder / "removed.tf").read_text(),
    )


def make_queues(cloud, *names, **options):
    for name in names:
        cloud.client("sqs").create_queue(QueueName=name, **options)


def test_modules_keys_and_parts(stackctl, cloud):
    make_queues(cloud, "a", "b", "c")
    create(cloud, "AWS::ECS::Cluster", ClusterName="main")
    create(cloud, "AWS::Kinesis::Stream", Name="clicks", ShardCount=1)
    imported = run(
        stackctl,
        state(
            resource("aws_sqs_queue", "this", queue("a", 0), module='module.jobs["x.y]"]'),
            resource("aws_sqs_queue", "this", queue("b", 0), module='module.jobs["z"]'),
            resource("aws_sqs_queue", "mail", queue("c", "out")),
            resource("aws_sqs_queue_policy", "mail", {"queue_url": "https://sqs/c"}),
            resource("aws_sqs_queue_policy", "foreign", {"queue_url": "https://sqs/other"}),
            resource("aws_ecs_cluster", "main", {"name": "main"}),
            resource("awscc_kinesis_stream", "clicks", {"id": "clicks"}),
            resource("random_pet", "name", {"id": "cat"}),
            resource("aws_region", "here", {"id": "us-west-2"}, mode="data"),
        ),
    )
    assert set(specs_in(yaml.safe_load(imported.stdout))) == {
        *("jobsXY0Queue", "jobsZ0Queue", "mailOutQueue", "mainCluster", "clicksStream")
    }
    assert removed(stackctl) == [
        "module.jobs.aws_sqs_queue.this",
        "aws_sqs_queue.mail",
        "aws_sqs_queue_policy.mail",
        "aws_ecs_cluster.main",
        "awscc_kinesis_stream.clicks",
    ]
    assert re.findall(r"(\S+) is left out", imported.stderr) == [
        "aws_sqs_queue_policy.foreign",
        "random_pet.name",
    ]
    adopt(stackctl, imported)


@pytest.mark.parametrize("second", [queue("gone", 1), queue("b", 1, deposed="00aa")])
def test_a_block_moves_whole_or_not_at_all(stackctl, cloud, second):
    make_queues(cloud, "a", "b", "c")
    text = state(
        resource("aws_sqs_queue", "pair", queue("a", 0), second),
        resource("aws_sqs_queue_policy", "first", {"queue_url": "https://sqs/a"}),
        resource("aws_sqs_queue", "single", queue("c")),
    )
    result = run(stackctl, text, "-o", "json").json
    assert list(specs_in(result["graph"])) == ["singleQueue"]
    assert removed(stackctl) == ["aws_sqs_queue.single"]
    reasons = {it["object"]: it["reason"] for it in result["leftOut"]}
    assert reasons["aws_sqs_queue.pair[0]"] == "it is in one block with aws_sqs_queue.pair[1]"
    assert reasons["aws_sqs_queue_policy.first"] == "it is part of aws_sqs_queue.pair[0]"


def test_a_namesake_in_another_account_is_not_taken(stackctl, cloud):
    make_queues(cloud, "a")
    text = state(resource("aws_sqs_queue", "a", queue("a"))).replace("123456789012", "999999999999")
    assert "it is in account 999999999999" in run(stackctl, text, status=1).stderr
    assert not (stackctl.folder / "removed.tf").exists()


def test_no_secret_of_the_state_is_copied_though_aws_shows_it(stackctl, cloud):
    make_queues(cloud, "a", tags={"key": "Bearer hunter2hunter2"})
    cloud.client("iam").create_role(
        RoleName="shop-app", AssumeRolePolicyDocument=nodes.TRUST, Description="pin is 90210777"
    )
    marked = [[{"type": "get_attr", "value": "result"}]]
    text = state(
        resource("aws_sqs_queue", "a", queue("a")),
        resource("aws_iam_role", "app", {"id": "shop-app", "name": "shop-app"}),
        resource(
            "random_password",
            "p",
            {"attributes": {"result": "hunter2hunter2"}, "sensitive_attributes": marked},
        ),
        outputs={
            "pin": {"value": "90210777", "sensitive": True},
            "role": {"value": "shop-app", "sensitive": True},
        },
    )
    imported = run(stackctl, text)
    written = imported.text + (stackctl.folder / "removed.tf").read_text()
    assert not re.search("hunter2|90210777", written)
    assert "spec.tags may hold a secret" in imported.stderr
    assert specs_in(yaml.safe_load(imported.stdout))["appRole"]["name"] == "shop-app"
    adopt(stackctl, imported)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_state_as_powershell_saves_it(stackctl, cloud, encoding):
    make_queues(cloud, "a")
    text = state(resource("aws_sqs_queue", "a", queue("a", "é😀")))
    clean = stackctl("import", "--from-terraform", "-", stdin=text).stdout
    assert run(stackctl, text.replace("\n", "\r\n").encode(encoding)).stdout == clean


GOOD = state(resource("aws_db_instance", "a", {"identifier": "a", "password": "hunter2"}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD[: GOOD.index("hunter2") + 7], "not valid JSON at line"),
        ("", "not a Terraform state"),
        ("[1]", "not a Terraform state"),
        ('resource "aws_vpc" "a" {}', "not a Terraform state"),
        ('{"version": 3, "modules": []}', "before Terraform 0.12"),
        ('{"version": 5}', "newer"),
        ('{"format_version": "2.0"}', "newer"),
        ('{"format_version": "1.0"}', "no resources"),
        ('{"version": 3, "backend": {"type": "s3"}}', "only says where the state is kept"),
        ('{"format_version": "1.2", "planned_values": {}}', "a plan, not a state"),
        ('{"encrypted_data": "aa"}', "encrypted"),
        ('{"version": 4, "resources": {}}', "damaged"),
        (GOOD.replace('"attributes"', '"other"'), "damaged"),
        (GOOD.replace('"name": "a"', '"name": "a\\n}"'), "damaged"),
    ],
)
def test_a_damaged_or_unknown_state_is_refused(stackctl, cloud, text, message):
    refused = run(stackctl, text, "--out", "stack.yaml", status=1)
    assert message in refused.stderr
    assert "hunter2" not in refused.text
    assert (refused.calls, [it.name for it in stackctl.folder.iterdir()]) == ([], ["state"])


def test_neither_file_is_written_if_one_is_in_the_way(stackctl, cloud):
    make_queues(cloud, "a")
    stackctl.write("removed.tf", "mine")
    text = state(resource("aws_sqs_queue", "a", queue("a")))
    assert "removed.tf exists" in run(stackctl, text, "--out=stack.yaml", status=1).stderr
    assert not (stackctl.folder / "stack.yaml").exists()
    run(stackctl, text, "--out=stack.yaml", "--release=other.tf")
    assert (stackctl.folder / "removed.tf").read_text().strip() == "mine"
