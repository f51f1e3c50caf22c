"""Signals, a second writer, a store that fails, and the wrong account."""

import resource
import signal

import pytest

from support import nodes
from support.checks import assert_refused, assert_settled, creations, operations_written
from support.manifests import graph

NETWORK = graph("net", nodes.vpc(), nodes.subnet())
WHOLE = {"VPC": 1, "Subnet": 1}


def start_and_hold(stackctl, cloud, **options):
    """An apply whose CreateVpc has been carried out but not answered."""
    hold = cloud.faults.hold_reply("CreateVpc")
    process = stackctl.start("apply", "--yes", NETWORK, **options)
    process.wait_until(hold.struck.is_set, "CreateVpc")
    return process, hold


def ask_to_stop(process, number):
    said = len(process.stderr)
    process.signal(number)
    process.wait_until(lambda: "again" in process.stderr[said:], "the signal to be acknowledged")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_starts_nothing_new_and_records_what_is_in_flight(stackctl, cloud, number):
    process, hold = start_and_hold(stackctl, cloud)
    ask_to_stop(process, number)
    hold.release()
    stopped = process.wait(status=1)
    assert operations_written(stopped) == ["CreateVpc"]
    assert "again" in stopped.stderr.splitlines()[-1]
    assert cloud.inventory()["VPC"][0] in stackctl("status", "net", status=None).stdout

    assert creations(stackctl.apply(NETWORK)) == ["CreateSubnet"]
    assert cloud.census() == WHOLE


def test_a_second_signal_exits_at_once_and_is_as_safe_as_a_kill(stackctl, cloud):
    process, hold = start_and_hold(stackctl, cloud)
    ask_to_stop(process, signal.SIGINT)
    process.signal(signal.SIGINT)
    assert process.wait(status=None).status != 0
    assert hold.calls[0].end is None

    cloud.faults.clear()
    stackctl.apply(NETWORK)
    assert cloud.census() == WHOLE


def test_of_two_applies_one_runs_and_the_other_names_it(stackctl, cloud):
    first, hold = start_and_hold(stackctl, cloud)
    assert_refused(stackctl.apply(NETWORK, status=1), str(first.popen.pid))
    assert_refused(stackctl.delete("net", status=1), str(first.popen.pid))
    stackctl.plan(NETWORK)
    stackctl.apply(graph("other", nodes.queue()))

    hold.release()
    first.wait()
    assert cloud.census() == WHOLE | {"Queue": 1}


def test_applies_that_start_together_on_a_new_store_make_one_of_everything(stackctl, cloud):
    racers = [stackctl.start("apply", "--yes", NETWORK) for _ in range(4)]
    results = [racer.wait(status=None) for racer in racers]
    assert any(result.status == 0 for result in results), results
    for result in results:
        assert result.status == 0 or any(str(it.popen.pid) in result.stderr for it in racers), (
            result
        )
    assert cloud.census() == WHOLE


def test_a_store_that_cannot_be_written_stops_the_run_and_loses_no_record(stackctl, cloud):
    # With SIGXFSZ left ignored, a limit on file size fails writes as a full disk does.
    process, hold = start_and_hold(stackctl, cloud, restore_signals=False)
    resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    hold.release()
    failed = process.wait(status=1)
    assert operations_written(failed) == ["CreateVpc"]
    assert ".stackctl" in failed.stderr

    stackctl.apply(NETWORK)
    assert cloud.census() == WHOLE
    stackctl.delete("net")
    assert cloud.inventory() == {}


DAMAGE = {
    "overwritten": lambda content: b"x" * len(content),
    "cut-in-half": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
    "all-but-the-first-page-zeroed": lambda content: content[:4096].ljust(len(content), b"\0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_an_error_and_never_an_empty_stack(stackctl, cloud, damage):
    stackctl.apply(NETWORK)
    files = [path for path in (stackctl.folder / ".stackctl").rglob("*") if path.is_file()]
    store = max(files, key=lambda path: path.stat().st_size)
    healthy = store.read_bytes()
    store.write_bytes(DAMAGE[damage](healthy))

    assert_refused(stackctl.apply(NETWORK, "--adopt", status=1), ".stackctl")
    assert_refused(stackctl.delete("net", status=1), ".stackctl")
    assert store.read_bytes() == DAMAGE[damage](healthy)

    store.write_bytes(healthy)
    assert_settled(stackctl, NETWORK)


def test_another_account_or_region_stops_the_run_and_names_both(stackctl, cloud):
    stackctl.apply(NETWORK)
    for command in (("apply", NETWORK), ("delete", "net")):
        moved = stackctl(*command, "--yes", "--region", "eu-west-1", status=1)
        assert_refused(moved, "us-west-2", "eu-west-1")

    home, cloud.account = cloud.account, "210987654321"
    for command in (("apply", NETWORK), ("delete", "net")):
        assert_refused(stackctl(*command, "--yes", status=1), home, cloud.account)

    cloud.account = home
    assert_settled(stackctl, NETWORK)
