"""What is special to the S3 store. test_stores.py has what all stores share."""

import json
import zlib

import pytest

from cloud.faults import nth
from support.binary import ROOT
from support.manifests import graph, node
from support.probe import reply
from support.waiting import wait_until

BUCKET = "team-state"
STACK = "default/site"
KEY = f"prod/stacks/{STACK}.state"


@pytest.fixture
def s3(cloud):
    client = cloud.client("s3", "us-east-1")
    client.create_bucket(Bucket=BUCKET)
    return client


@pytest.fixture
def store(s3, probe):
    def start(who=None, options="", **variables):
        client = probe(**variables)
        client.ok("open", url=f"s3://{BUCKET}/prod{options}")
        if who:
            client.ok("lock", stack=STACK, who=who)
        return client

    return start


def stored(s3):
    return json.loads(zlib.decompress(s3.get_object(Bucket=BUCKET, Key=KEY)["Body"].read()))


def is_put(call):
    return call.operation == "PutObject"


def test_reading_needs_no_region_and_writes_nothing(store, cloud):
    reader = store(AWS_REGION=None)
    assert (reader.ok("list"), reader.ok("load", stack=STACK)) == ([], {})
    assert [call.operation for call in cloud.calls] == ["ListObjectsV2", "GetObject"]


def test_a_malformed_address_is_refused(store):
    client = store()
    for url in ("s3://", "s3:///a", "s3://b?lock-seconds=0", "s3://b?lock-seconds=9x", "s3://b?x"):
        client.fails("invalid", "open", url=url)


def test_one_folder_has_one_location(probe):
    assert probe().ok("open", url="s3://b//x/y?lock-seconds=9") == "s3://b/x/y/"


def test_a_missing_bucket_is_not_an_empty_stack(cloud, probe):
    client = probe()
    client.ok("open", url="s3://no-such-bucket")
    assert "create the bucket" in client.fails("state", "load", stack=STACK)["hint"]
    client.fails("state", "list")


def test_format_1_still_opens(store, s3):
    fixture = (ROOT / "tests/fixtures/formats/s3-1.state").read_bytes()
    s3.put_object(Bucket=BUCKET, Key=KEY, Body=fixture)
    client = store()

    assert client.ok("load", stack=STACK) == {"a": {"x": [1, 2.5, "é"]}, "b": "text"}
    assert "locked by ada" in client.fails("locked", "lock", stack=STACK, who="bo")["message"]


def test_damaged_or_newer_state_is_an_error_and_is_left_alone(store, s3, cloud):
    good = {"format": 1, "stack": STACK, "write": "w", "entries": {"a": 1}}

    def packed(**changes):
        return zlib.compress(json.dumps(good | changes).encode())

    client = store()
    for body, complaint in [
        (b"", "damaged"),
        (packed()[:-1], "damaged"),
        (packed(entries=None), "damaged"),
        (packed(lock={}), "damaged"),
        (packed(format=2), "has format 2"),
        (packed(stack="default/other"), "another stack"),
    ]:
        s3.put_object(Bucket=BUCKET, Key=KEY, Body=body)
        assert complaint in client.fails("state", "load", stack=STACK)["message"]
        client.fails("state", "lock", stack=STACK, who="ada")
    assert not any(call.writes for call in cloud.calls)


def test_an_idle_holder_renews_its_lock(store, s3):
    holder = store("ada", "?lock-seconds=2")
    writes = set()
    wait_until(lambda: writes.add(stored(s3)["write"]) or len(writes) > 2, "two renewals")
    holder.ok("check")


def test_every_reply_may_be_lost(store, s3, cloud):
    lost = cloud.faults.drop_reply(is_put, times=99)
    holder = store("ada", "?lock-seconds=3600")
    holder.ok("commit", changes={"a": 1})
    holder.ok("unlock")

    assert len(lost.calls) == 5  # the first starts the index of readers
    assert stored(s3)["entries"] == {"a": 1}
    assert "lock" not in stored(s3)


def test_a_write_that_did_not_arrive_is_sent_again(store, s3, cloud):
    holder = store("ada", "?lock-seconds=3600")
    cloud.faults.server_error(nth(0, is_put))
    holder.ok("commit", changes={"a": 1})
    assert stored(s3)["entries"] == {"a": 1}


def test_a_write_that_was_given_up_on_does_not_cost_the_lock(store, s3, cloud):
    holder = store("ada", "?lock-seconds=3600")
    cloud.faults.drop_reply(is_put)
    cloud.faults.fail("GetObject", "AccessDenied", status=403, times=1)

    holder.fails("state", "commit", changes={"a": 1})
    holder.ok("commit", changes={"b": 2})
    assert stored(s3)["entries"] == {"a": 1, "b": 2}


READS = {"stack": {"exists": True, "reads": ["default/base"]}}


def is_index_put(call):
    return is_put(call) and "/readers/" in call.params["Key"]


def test_a_read_that_cannot_be_indexed_is_not_stored(store, s3, cloud):
    holder = store("ada")
    cloud.faults.fail(is_index_put, "AccessDenied", status=403)
    holder.fails("state", "commit", changes=READS)
    assert stored(s3)["entries"] == {}


def test_a_paused_holder_cannot_take_its_successor_out_of_the_index(store, cloud):
    holder = store("ada", "?lock-seconds=3600")
    holder.ok("commit", changes=READS)
    held = cloud.faults.hold_reply(is_put)
    holder.send("commit", changes={"stack": {"exists": True}})
    wait_until(held.struck.is_set, "the commit that ends the read")

    store().ok("break", stack=STACK)
    store("bo").ok("commit", changes=READS)
    held.release()
    assert "result" in holder.receive()
    assert store().ok("readers", stack="default/base") == [[STACK], []]


def test_a_damaged_index_is_an_error_and_can_be_built_again(store, s3):
    store("ada").ok("commit", changes=READS)
    s3.put_object(Bucket=BUCKET, Key="prod/readers/default/base.state", Body=b"")
    error = store().fails("state", "readers", stack="default/base")
    assert f"remove everything below s3://{BUCKET}/prod/readers/" in error["hint"]

    for it in s3.list_objects_v2(Bucket=BUCKET, Prefix="prod/readers/")["Contents"]:
        s3.delete_object(Bucket=BUCKET, Key=it["Key"])
    assert store().ok("readers", stack="default/base") == [[STACK], []]


def test_a_service_that_ignores_conditions_is_refused(store, serve):
    missing = reply("<Error><Code>NoSuchKey</Code></Error>", 404)
    careless = serve(missing, reply(headers={"ETag": '"1"'}))
    error = store(AWS_ENDPOINT_URL=careless.url).fails("state", "lock", stack=STACK, who="ada")
    assert "ignores conditional writes" in error["message"]


def test_a_run_whose_lock_is_taken_stops_and_its_successor_finishes(stackctl, cloud, s3, store):
    subnet = {"cidrBlock": "10.0.1.0/24", "vpcID": "${vpc.status.vpcID}"}
    stack = graph(
        "site",
        node("vpc", "ec2/VPC", {"cidrBlocks": ["10.0.0.0/16"]}),
        node("subnet", "ec2/Subnet", subnet),
    )
    stackctl.environment["STACKCTL_STATE"] = f"s3://{BUCKET}/prod"
    held = cloud.faults.hold_reply("CreateVpc")
    first = stackctl.start("apply", "--yes", stack)
    first.wait_until(held.struck.is_set, "the create")

    assert "is locked by" in stackctl.run("apply", "--yes", stack, status=1).stderr
    store().ok("break", stack=STACK)
    stackctl.apply(stack)
    entries = stored(s3)["entries"]
    held.release()

    assert "the lock on default/site was lost" in first.wait(1).text
    assert stored(s3)["entries"] == entries
    assert cloud.census() == {"Bucket": 1, "VPC": 1, "Subnet": 1}
