"""What happens between a read and a write, or to a reply, by way of a relay to the real server."""

import json
import time

import pytest

from cloud.faults import DroppedReplyError
from support.cluster import ApiError, kubeconfig_for
from support.manifests import graph
from support.objects import CONFIG_MAP, config_map, item
from support.probe import reply


@pytest.fixture
def meddle(stackctl, kube, cluster, serve):
    """meddle(action) has `action(forward)` answer the next real write to a ConfigMap."""
    actions = []

    def answer(request):
        target = f"{request.path}?{request.query_string}"

        def forward():
            body = json.loads(request.body) if request.body else None
            content_type = request.headers.get("Content-Type", "application/json")
            try:
                return reply(cluster.request(request.method, target, body, content_type))
            except ApiError as error:
                return reply(error.text, error.status)

        is_write = request.method != "GET" and "dryRun" not in target
        return actions.pop(0)(forward) if is_write and actions else forward()

    relay = kubeconfig_for({"server": serve(answer).url}, {})
    stackctl.environment["KUBECONFIG"] = stackctl.write("relay", relay)
    yield actions.append
    assert not actions


def site(kube, value):
    notes = config_map("notes", {"key": value}, metadata={"namespace": kube.name})
    return graph("site", item("notes", notes))


def first(action):
    return lambda forward: (action(), forward())[1]


def test_throttling_and_a_lost_reply_make_one_object(stackctl, kube, meddle):
    def lose_reply(forward):
        forward()
        raise DroppedReplyError

    meddle(lambda forward: reply({"reason": "TooManyRequests"}, 429, {"Retry-After": "1"}))
    meddle(lose_reply)
    assert stackctl.apply(site(kube, "ours")).actions == {"notes": "create"}
    assert stackctl.apply(site(kube, "ours")).actions == {}


def test_the_wait_that_the_server_asks_for_is_kept(stackctl, kube, meddle):
    times = []

    def timed(answer):
        meddle(lambda forward: (times.append(time.monotonic()), answer or forward())[1])

    timed(reply({"reason": "TooManyRequests", "details": {"retryAfterSeconds": 2}}, 429))
    timed(reply("Too many requests, please try again later.", 429, {"Retry-After": "2"}))
    timed(None)
    stackctl.apply(site(kube, "ours"))
    assert min(times[1] - times[0], times[2] - times[1]) >= 2


def test_a_create_never_overwrites_what_came_just_before_it(stackctl, kube, meddle):
    meddle(first(lambda: kube.put(config_map("notes", {"key": "theirs"}))))
    assert "already exists" in stackctl.apply(site(kube, "ours"), status=1).text
    stackctl.delete("site")
    assert kube.get(CONFIG_MAP, "notes")["data"] == {"key": "theirs"}


def test_an_update_outlasts_a_conflict_but_yields_to_a_new_holder(stackctl, kube, meddle):
    def annotate(name):
        patch = {"metadata": {"annotations": {name: "0" * 32}}}
        return first(lambda: kube.patch(CONFIG_MAP, "notes", patch))

    stackctl.apply(site(kube, "first"))
    meddle(annotate("example.com/harmless"))
    stackctl.apply(site(kube, "second"))
    meddle(annotate("stackctl.dev/holder"))
    assert stackctl.apply(site(kube, "third")).actions == {"notes": "release"}
    assert kube.get(CONFIG_MAP, "notes")["data"] == {"key": "second"}


def test_a_delete_spares_a_namesake_that_came_just_before_it(stackctl, kube, meddle):
    stackctl.apply(site(kube, "ours"))
    meddle(first(lambda: (kube.delete(CONFIG_MAP, "notes"), kube.put(config_map("notes")))))
    stackctl.delete("site")
    assert kube.get(CONFIG_MAP, "notes")
