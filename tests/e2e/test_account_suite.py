"""The suite of `make test-aws`, with the stand-in in the place of the real account."""

import subprocess
import sys

import pytest

from cloud.standin import ACCOUNT
from support.binary import ROOT
from support.waiting import DEADLINE_SECONDS


@pytest.fixture
def start(stackctl, cloud):
    processes = []

    def start_suite(*flags, account=ACCOUNT):
        command = [sys.executable, "-m", "account", "--account", account, "--folder=out"]
        processes.append(
            subprocess.Popen(
                [*command, "--stackctl", stackctl.binary, *flags],
                cwd=stackctl.folder,
                env=stackctl.environment | {"PYTHONPATH": f"{ROOT}/tests:{ROOT}/tests/e2e"},
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        )
        return processes[-1]

    yield start_suite
    for process in processes:
        process.terminate()
        process.wait()


def finish(process, status):
    output, _ = process.communicate(timeout=DEADLINE_SECONDS)
    assert process.returncode == status, output
    return output


def report_of(stackctl):
    return (stackctl.folder / "out/report.md").read_text()


def test_it_makes_nothing_in_another_account_or_unasked(start, cloud):
    assert f"of account {ACCOUNT}, not 111122223333" in finish(
        start("--yes", account="111122223333"), 1
    )
    listed = finish(start(), 1)
    assert "1 Bucket" in listed
    assert "NATGateway" not in listed
    assert not any(it.writes for it in cloud.calls)


@pytest.mark.slow
def test_the_stand_in_does_not_differ_from_itself(start, stackctl, cloud):
    assert "1 NATGateway" in finish(start("--yes", "--costly"), 0)
    assert report_of(stackctl).count("None.") == 3
    assert {"CreateBucket", "CreateCluster", "ModifyDBInstance"} <= {
        it.operation for it in cloud.calls
    }
    assert cloud.inventory() == {}
    assert cloud.client("rds").describe_db_snapshots(SnapshotType="manual")["DBSnapshots"] == []


@pytest.mark.slow
def test_it_reports_each_difference_and_cleans_up_after_a_failure(start, stackctl, cloud):
    cloud.faults.fail("CreateFunction", "InvalidParameterValueException", "no such runtime")
    cloud.faults.fail("PutBucketAcl", "SomethingElse")
    finish(start("--yes"), 1)
    report = report_of(stackctl)
    assert "no such runtime" in report
    assert "create: only AWS gave `error InvalidParameterValueException at handler`" in report
    assert "takes no ACL: only AWS gave `SomethingElse`" in report
    assert cloud.inventory() == {}


@pytest.mark.slow
def test_it_cleans_up_after_an_interrupt_or_at_the_next_run(start, stackctl, cloud):
    held = cloud.faults.hold_reply("CreateSubnet")
    cloud.faults.fail("DeleteVpc", "UnauthorizedOperation", "not yet")
    process = start("--yes")
    assert held.struck.wait(DEADLINE_SECONDS)
    process.terminate()
    held.release()
    assert "Left behind: 1" in finish(process, 1)
    assert cloud.census() == {"VPC": 1}

    cloud.faults.clear()
    assert "which an earlier run left" in finish(start("--yes"), 0)
    assert cloud.inventory() == {}
