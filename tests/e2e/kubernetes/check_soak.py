"""`make test-soak`: the optimised controller's memory stays flat, and at rest it writes nothing."""

from support import nodes
from support.cluster import writes_in
from support.manifests import graph
from support.objects import DEFINITION, GRAPH, config_map, definition, grant, item, manifest

STACKS = 10
WARM_UP, RECONCILES = 2_000, 10_000
ALLOWED_GROWTH = 1 << 20  # about 100 bytes a reconcile
PAIR = "kro.run/v1alpha1/Pair"


def pair(name):
    second = config_map(f"{name}-second", {"first": "${first.metadata.uid}"})
    return item("first", config_map(f"{name}-first")), item("second", second)


def test_memory_stays_flat(cloud, start_controller, kube, cluster):
    controller = start_controller("--leader-elect", "--aws-namespaces=*", "--resync=20ms")
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["*"]))
    kube.put(definition("Pair", {"note": "string"}, *pair("${schema.metadata.name}")))
    controller.wait_for_ready(kube, DEFINITION, "pair")
    stacks = [(GRAPH, graph("aws", nodes.queue()))]
    for number in range(STACKS):
        stacks.append((GRAPH, graph(f"graph-{number}", *pair(f"graph-{number}"))))
        stacks.append((PAIR, manifest(PAIR, f"pair-{number}", spec={})))
    for kind, stack in stacks:
        kube.put(stack)
        controller.wait_for_ready(kube, kind, stack["metadata"]["name"])

    def memory_after(count):
        """The least over its last tenth, as freed memory goes back to the system now and then."""
        start, samples = controller.metric("stackctl_reconciles_total"), []

        def has_done(share):
            samples.append(controller.metric("process_resident_memory_bytes"))
            return controller.metric("stackctl_reconciles_total") >= start + count * share / 10

        for share in range(1, 11):
            samples.clear()
            controller.wait_for(lambda share=share: has_done(share), "more reconciles")
            heap = controller.metric("stackctl_heap_bytes")
            assert heap > 0
            print(f"resident {min(samples) / 2**20:.1f} MiB, heap {heap / 2**20:.1f} MiB")
        return min(samples)

    before = memory_after(WARM_UP)
    audited, called = len(cluster.audit()), len(cloud.calls)
    after = memory_after(RECONCILES)
    print(f"\nresident: {before / 2**20:.1f} MiB, then {after / 2**20:.1f} MiB")
    assert after - before < ALLOWED_GROWTH
    assert set(writes_in(cluster.audit(audited))) == {"update leases/stackctl"}
    assert [call for call in cloud.calls[called:] if call.writes] == []
