"""One contract, that of src/store/store.h, for every store."""

import signal

import pytest

from support.binary import ANY_STATUS
from support.manifests import graph, node
from support.waiting import wait_until

STACK = "default/site"
CONTENDERS = 20
lapsing = pytest.mark.parametrize("address", ["s3", "kube"], indirect=True)


@pytest.fixture(params=["sqlite", "s3", "kube"])
def address(request, cloud, tmp_path):
    if request.param == "kube":
        return f"kube://{request.getfixturevalue('kube').name}"
    if request.param == "s3":
        cloud.client("s3", "us-east-1").create_bucket(Bucket="team-state")
        return "s3://team-state/prod"
    return str(tmp_path / "state")


@pytest.fixture
def store(address, probe):
    """Opens the store in a process of its own, and takes the lock if given a name."""

    def start(who=None, *, stack=STACK, brief=False):
        client = probe()
        options = "?lock-seconds=2" if brief and address.startswith("s3:") else ""
        client.ok("open", url=address + options)
        if who:
            client.ok("lock", stack=stack, who=who)
        return client

    return start


def take_when_free(client, who):
    wait_until(lambda: "result" in client.ask("lock", stack=STACK, who=who), "the lock to lapse")


def test_commits_set_and_remove_entries(store):
    reader = store()
    assert (reader.ok("list"), reader.ok("load", stack=STACK)) == ([], {})

    writer = store("ada")
    writer.ok("commit", changes={"a": {"x": [1, 2.5, "é"]}, "b": "text"})
    writer.ok("commit", changes={"b": None, "c": 3})
    store("bo", stack=f"{STACK}-b").ok("commit", changes={"a": 1})
    assert reader.ok("load", stack=STACK) == {"a": {"x": [1, 2.5, "é"]}, "c": 3}
    assert reader.ok("list") == [STACK, f"{STACK}-b"]

    writer.ok("commit", changes={"a": None, "c": None})
    assert reader.ok("list") == [f"{STACK}-b"]


def reading(*stacks, **header):
    return {"stack": {"exists": True, "reads": list(stacks), **header}}


def test_readers_follow_each_commit(store):
    asker, other = store(), f"{STACK}/b"

    def readers(stack=STACK):
        candidates, unreadable = asker.ok("readers", stack=stack)
        assert unreadable == []
        return candidates

    assert readers() == []
    app, web = store("ada", stack="default/app"), store("bo", stack="default/App/web")
    app.ok("commit", changes=reading(STACK, other))
    web.ok("commit", changes=reading(STACK))
    web.ok("commit", changes={"unrelated": 1})
    assert (readers(), readers(other)) == (["default/App/web", "default/app"], ["default/app"])

    app.ok("commit", changes=reading(other))
    assert (readers(), readers(other)) == (["default/App/web"], ["default/app"])
    for ending in (reading(STACK, exists=False), reading(STACK, movedTo="there"), {"stack": None}):
        web.ok("commit", changes=ending)
        assert readers() == []
        web.ok("commit", changes=reading(STACK))
        assert readers() == ["default/App/web"]

    web.ok("unlock")
    store("cy", stack="default/App/web").ok("commit", changes=reading())
    assert readers() == []


def test_readers_that_start_at_once_are_all_found(store):
    names = [f"default/app{number:02}" for number in range(CONTENDERS)]
    store("ada").ok("commit", changes=reading())
    clients = [store("bo", stack=name) for name in names]
    for client in clients:
        client.send("commit", changes=reading(STACK))
    assert all("result" in client.receive() for client in clients)
    assert store().ok("readers", stack=STACK) == [names, []]


def test_of_many_contenders_one_wins_and_is_named(store):
    clients = [store() for _ in range(CONTENDERS)]
    for number, client in enumerate(clients):
        client.send("lock", stack=STACK, who=f"runner {number}")
    answers = [client.receive() for client in clients]

    (winner,) = (number for number, answer in enumerate(answers) if "result" in answer)
    refusals = {(it["error"]["kind"], it["error"]["message"]) for it in answers if "error" in it}
    assert refusals == {("locked", f"{STACK} is locked by runner {winner}")}
    clients[winner].ok("unlock")
    clients[winner - 1].ok("lock", stack=STACK, who="next")


def test_a_broken_lock_can_no_longer_commit(store):
    holder, other = store("ada"), store()
    holder.ok("commit", changes={"a": 1})
    other.ok("break", stack=STACK)

    holder.fails("locked", "commit", changes={"a": 2})
    holder.fails("locked", "check")
    other.ok("lock", stack=STACK, who="bo")
    assert other.ok("load", stack=STACK) == {"a": 1}


@pytest.mark.slow
def test_a_killed_holder_loses_no_record(store):
    holder, successor = store("ada", brief=True), store()
    holder.ok("commit", changes={"a": 1})
    holder.popen.kill()
    holder.popen.wait()

    take_when_free(successor, "bo")
    assert successor.ok("load", stack=STACK) == {"a": 1}


@lapsing
@pytest.mark.slow
def test_a_paused_holder_cannot_overwrite_its_successor(store):
    holder, successor = store("ada", brief=True), store()
    holder.ok("commit", changes={"a": "ada"})
    holder.popen.send_signal(signal.SIGSTOP)
    try:
        take_when_free(successor, "bo")
        successor.ok("commit", changes={"b": "bo"})
    finally:
        holder.popen.send_signal(signal.SIGCONT)

    holder.fails("locked", "check")
    holder.fails("locked", "commit", changes={"a": "late"})
    holder.ok("unlock")
    assert holder.ok("load", stack=STACK) == {"a": "ada", "b": "bo"}
    assert "locked by bo" in holder.fails("locked", "lock", stack=STACK, who="ada")["message"]


def test_racing_applies_make_each_object_once(address, stackctl, cloud):
    """A VPC has no unique name, so a second writer would leave a duplicate."""
    stack = graph(
        "race",
        node("one", "ec2/VPC", {"cidrBlocks": ["10.0.0.0/16"]}),
        node("two", "ec2/VPC", {"cidrBlocks": ["10.1.0.0/16"]}),
    )
    arguments = ("--state", address, "-f", stackctl.write("race.yaml", stack))
    before = cloud.census()
    runs = [stackctl.start("apply", "--yes", "-o", "json", *arguments) for _ in range(CONTENDERS)]
    results = [run.wait(ANY_STATUS) for run in runs]

    assert {error["kind"] for result in results for error in result.json["errors"]} <= {"locked"}
    assert cloud.census() == before | {"VPC": 2}
    assert stackctl.apply(*arguments).actions == {}
    stackctl.delete(*arguments)
    assert cloud.census() == before
