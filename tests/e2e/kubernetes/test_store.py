"""What is particular to the Kubernetes store; test_stores.py has the contract."""

import json
import random

import pytest

from support.binary import ROOT
from support.objects import SECRET

STACK = "default/site"
FORMAT_1 = json.loads((ROOT / "tests/fixtures/formats/kube-1.json").read_text())


@pytest.fixture
def store(kube, probe):
    def start():
        client = probe()
        client.ok("open", url=f"kube://{kube.name}")
        return client

    return start


def test_format_1_opens_and_anything_amiss_is_an_error(kube, store):
    head, first_part, _ = (it["metadata"]["name"] for it in FORMAT_1)
    kube.put(*FORMAT_1)
    client = store()
    assert client.ok("list") == [STACK]
    entries = {"kept": {"x": [1, 2.5, "é"]}, "changed": 3, "added": 4}
    assert client.ok("load", stack=STACK) == entries

    kube.delete(SECRET, first_part)
    assert "is missing" in client.fails("state", "load", stack=STACK)["message"]
    kube.patch(SECRET, head, {"data": {"content": "AAAA"}})
    assert "damaged" in client.fails("state", "load", stack=STACK)["message"]
    kube.patch(SECRET, head, {"metadata": {"annotations": {"state.stackctl.dev/format": "2"}}})
    assert "format 2" in client.fails("state", "lock", stack=STACK, who="bo")["message"]


def test_a_stack_may_be_larger_than_one_secret(kube, store):
    generator = random.Random(1)
    entries = {f"entry-{number}": generator.randbytes(100_000).hex() for number in range(12)}
    writer = store()
    writer.ok("lock", stack=STACK, who="ada")
    writer.ok("commit", changes=entries)
    first_snapshot = kube.names(SECRET)[1:]
    assert len(first_snapshot) == 2

    writer.ok("commit", changes={"entry-0": None, "small": 1})
    assert kube.names(SECRET)[1:] == first_snapshot
    del entries["entry-0"]
    assert store().ok("load", stack=STACK) == entries | {"small": 1}

    entries |= {"small": generator.randbytes(100_000).hex()}
    writer.ok("commit", changes={"small": entries["small"]})
    assert not set(kube.names(SECRET)) & set(first_snapshot)
    assert store().ok("load", stack=STACK) == entries

    writer.ok("commit", changes=dict.fromkeys(entries))
    writer.ok("unlock")
    assert kube.names(SECRET) == []


def test_a_label_from_outside_does_not_cost_the_lock(kube, store):
    writer = store()
    writer.ok("lock", stack=STACK, who="ada")
    (head,) = kube.names(SECRET)
    kube.patch(SECRET, head, {"metadata": {"labels": {"backed-up": "yes"}}})
    writer.ok("commit", changes={"a": 1})
    assert store().ok("load", stack=STACK) == {"a": 1}


def test_reading_makes_no_namespace_and_writing_does(kube, probe):
    client, name = probe(), f"{kube.name}-state"
    client.ok("open", url=f"kube://{name}")
    assert (client.ok("list"), client.ok("load", stack=STACK)) == ([], {})
    assert not kube.get("v1/Namespace", name)
    client.ok("lock", stack=STACK, who="ada")
    assert kube.get("v1/Namespace", name)
