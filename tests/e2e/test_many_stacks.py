"""A delete asks the store's index who reads the stack, so the other stacks cost it nothing."""

import pytest

from support import nodes
from support.binary import ANY_STATUS
from support.cluster import READER
from support.controller import install
from support.manifests import graph
from support.objects import GRAPH, config_map, external, grant, item
from support.stores import KubeStore, LocalStore, S3Store

OTHERS = 1000
MOST_READS = 8
SITE = graph("site", nodes.vpc(), outputs={"vpc": nodes.VPC_ID})
UNRELATED = graph("unrelated", nodes.vpc())
APP = graph(
    "app",
    external("site", GRAPH, name="site"),
    nodes.subnet(vpcID="${site.status.outputs.vpc}"),
)
shared = pytest.mark.parametrize("store", ["s3", "kube"], indirect=True)
either_age = pytest.mark.parametrize("is_old", [False, True], ids=["indexed", "old"])


@pytest.fixture(params=["sqlite", "s3", "kube"])
def store(request, cloud, stackctl, tmp_path):
    if request.param == "kube":
        made = KubeStore(request.getfixturevalue("kube"))
    else:
        made = S3Store(cloud) if request.param == "s3" else LocalStore(tmp_path / "state")
    stackctl.environment["STACKCTL_STATE"] = made.address
    return made


def others(count=OTHERS):
    """Half are deleted. Of the living, half read another stack."""
    headers = [
        {"state": "deleted"},
        {"exists": True},
        {"state": "deleted"},
        {"exists": True, "reads": ["default/other1"]},
    ]
    return {f"default/other{it}": {"stack": headers[it % 4]} for it in range(count)}


def warnings(result):
    return [it["message"] for it in result.json["warnings"]]


@shared
@pytest.mark.slow
def test_a_delete_costs_the_same_among_a_thousand_stacks(store, stackctl):
    def cost(operand):
        stackctl.apply(SITE)
        return store.requests(lambda: stackctl.delete(operand))

    def costs():
        return cost("default/site"), cost(SITE), cost("site")

    by_full_name, by_file, by_short_name = costs()
    if isinstance(store, KubeStore):
        store.plant(others(), is_indexed=True)
    else:
        store.plant(others())
        store.strip_index()
        cost("default/site")  # which indexes them
        by_short_name[0].insert(0, "ListObjectsV2")  # S3 gives names a thousand at a time
    assert costs() == (by_full_name, by_file, by_short_name)
    for reads, _ in (by_full_name, by_file, by_short_name):
        assert 0 < len(reads) <= MOST_READS


@shared
def test_an_old_store_is_read_whole_only_once(store, stackctl):
    def reads():
        stackctl.apply(SITE)
        return store.requests(lambda: stackctl.delete("default/site"))

    new = reads()
    store.plant(others(20))
    store.strip_index()
    assert reads() != new
    assert reads() == new


@pytest.fixture
def tenant(kube):
    """Lets the stacks of the namespace make ConfigMaps."""
    account = {"kind": "ServiceAccount", "name": "default", "namespace": kube.name}
    kube.put(*grant("maps", account, ["configmaps"]))


@pytest.mark.usefixtures("tenant")
def test_the_controllers_delete_costs_the_same_among_a_thousand_stacks(
    stackctl, kube, start_controller
):
    controller = start_controller()
    store = KubeStore(install(kube.cluster, stackctl))

    def cost(name):
        def delete():
            kube.delete(GRAPH, name)
            controller.wait_until_gone(kube, GRAPH, name)
            controller.wait_until_idle()

        kube.put(graph(name, item("settings", config_map(name))))
        controller.wait_for_ready(kube, GRAPH, name)
        controller.wait_until_idle()
        reads, _ = store.requests(delete)
        return reads

    alone = cost("alone")
    controller.stop()
    store.plant(others(), is_indexed=True)
    controller = start_controller()  # so that it too has yet to look for heads with no index
    assert cost("among") == alone
    assert 0 < len(alone) <= MOST_READS


@either_age
@pytest.mark.usefixtures("tenant")
def test_the_controller_keeps_a_stack_that_is_read(stackctl, kube, start_controller, is_old):
    controller = start_controller()
    kube.put(graph("base", item("settings", config_map("base")), outputs={"key": "value"}))
    controller.wait_for_ready(kube, GRAPH, "base")
    copy = config_map("app", {"key": "${base.status.outputs.key}"})
    kube.put(graph("app", external("base", GRAPH, name="base"), item("copy", copy)))
    controller.wait_for_ready(kube, GRAPH, "app")
    if is_old:
        controller.wait_until_idle()
        controller.stop()
        KubeStore(install(kube.cluster, stackctl)).strip_index()
        controller = start_controller()

    kube.delete(GRAPH, "base")
    refusal = f"stack {kube.name}/app reads stack {kube.name}/base"
    controller.wait_for(lambda: refusal in str(kube.get(GRAPH, "base")["status"]), "the refusal")
    kube.delete(GRAPH, "app")
    controller.wait_until_gone(kube, GRAPH, "base")


@either_age
def test_a_reader_blocks_a_delete(store, stackctl, cloud, is_old):
    stackctl.apply(SITE, APP)
    if is_old:
        store.strip_index()
    # In an old store these read it whole, index it, and use the index.
    for flag in ("--dry-run", "--yes", "--yes"):
        refused = stackctl("delete", "site", flag, status=1)
        assert "stack default/app reads stack default/site" in refused.text
    stackctl.delete("app")
    stackctl.delete("site")
    assert "VPC" not in cloud.census()


@either_age
@shared
def test_a_short_name_that_two_stacks_have_is_refused(store, stackctl, is_old):
    stackctl.apply(SITE)
    store.plant({"default/App/site": {"stack": {"format": 1, "exists": True}}})
    if is_old:
        store.strip_index()
    refused = stackctl.delete("site", status=1)
    assert "could be any of default/App/site, default/site" in refused.text
    stackctl.delete("default/site")
    assert "default/App/site" in stackctl("status", "site", status=ANY_STATUS).text


def test_a_reader_still_blocks_after_a_move(store, stackctl, tmp_path):
    source = str(tmp_path / "source")
    stackctl.apply(SITE, APP, "--state", source)
    stackctl("state", "migrate", "site", "app", "--state", source, "--to", store.address)
    assert "default/app reads" in stackctl.delete("site", status=1).text


def test_a_reader_that_cannot_be_read_blocks_a_delete(store, stackctl, cloud):
    stackctl.apply(SITE, APP)
    store.damage("default/app")
    refused = stackctl.delete("site", status=1)
    assert "stack default/app may read stack default/site" in refused.text
    assert cloud.census()["VPC"] == 1


@either_age
def test_an_unrelated_stack_that_cannot_be_read_does_not(store, stackctl, cloud, is_old):
    stackctl.apply(SITE, UNRELATED)
    if is_old:
        store.strip_index()
    store.damage("default/unrelated")

    said = warnings(stackctl.delete("site"))
    assert cloud.census()["VPC"] == 1
    is_unknown = is_old and not isinstance(store, LocalStore)
    assert ["default/unrelated cannot be read" in it for it in said] == [True] * is_unknown
    assert "damaged" in stackctl("status", "unrelated", status=1).text
    assert "did you mean default/site?" in stackctl("status", "sitee", status=1).text


@pytest.mark.parametrize("store", ["s3"], indirect=True)
class TestInS3:
    def test_a_reader_that_is_restored_blocks_again(self, store, stackctl):
        stackctl.apply(SITE, UNRELATED)
        store.strip_index()
        store.damage("default/app")
        assert warnings(stackctl.delete("unrelated"))
        store.plant({"default/app": {"stack": {"exists": True, "reads": ["default/site"]}}})
        for _ in range(2):
            assert "default/app reads" in stackctl.delete("site", status=1).text

    def test_a_stack_that_is_only_out_of_reach_is_not_passed_over(self, store, stackctl, cloud):
        stackctl.apply(SITE, APP)
        store.strip_index()
        cloud.faults.fail(
            lambda call: call.params.get("Key", "").endswith("/app.state"),
            "AccessDenied",
            status=403,
        )
        assert "AccessDenied" in stackctl.delete("site", status=1).text
        cloud.faults.clear()
        assert "default/app reads" in stackctl.delete("site", status=1).text

    def test_an_object_with_no_entries_is_no_stack(self, store, stackctl):
        store.plant({"default/site": {}})
        for name in ("site", "default/site"):
            refused = stackctl.delete(name, status=1)
            assert "there is no stack" in refused.text
            assert "did you mean" not in refused.text
        assert "nothing of it is deleted" in stackctl.delete(SITE).text


@shared
def test_a_dry_run_leaves_an_old_store_as_it_is(store, stackctl):
    stackctl.apply(SITE, UNRELATED)
    store.strip_index()
    if isinstance(store, KubeStore):
        user = {"kind": "User", "name": READER}
        store.namespace.put(*grant("look", user, ["secrets", "namespaces"], ["get", "list"]))
        stackctl.environment["KUBECONFIG"] = str(store.cluster.kubeconfig(READER))
    reads, writes = store.requests(lambda: stackctl("delete", "site", "--dry-run"))
    assert reads
    assert writes == []
