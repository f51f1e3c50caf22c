"""The stories in examples/, as their READMEs tell them."""

import base64
import subprocess
import sys

import pytest

from support import nodes
from support.binary import BINARY, ROOT
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    calls_to,
    creations,
    kill_after,
    only_call,
    operations_written,
    queue_tags,
)
from support.examples import example_file, load_example
from support.waiting import DEADLINE_SECONDS


def example(name):
    return ("-f", example_file(name))


def test_the_demo_runs_and_cleans_up(stackctl):
    demo = subprocess.run(
        [ROOT / "tools/demo.sh", BINARY, sys.executable],
        env=stackctl.environment | {"TMPDIR": str(stackctl.folder)},
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
    )
    assert demo.returncode == 0, demo.stdout + demo.stderr
    _, first, renamed, deleted, kept, again, template = demo.stdout.split("\n\n# ")
    assert "create" in first
    assert "replace" in renamed
    assert "retain" in deleted
    assert "shop-invoices-123456789012" in kept
    assert "adopt" in again.partition("--yes")[2]
    assert "Applied default/jobs" in template
    assert list(stackctl.folder.iterdir()) == []


class TestRetainAndAdopt:
    SITE = example("retain-and-adopt")
    KEPT = ("assets", "cdn", "oac", "certificate")

    @pytest.mark.example("retain-and-adopt")
    def test_the_same_state_adopts_with_no_flag(self, stackctl, cloud):
        cloud.slow("Distribution", "Certificate", ready=1)
        first = stackctl.apply(*self.SITE)
        whole, bucket = cloud.inventory(), first.outputs["bucket"]
        assert whole["Distribution"] == [first.outputs["distribution"]]
        cloud.client("s3").put_object(Bucket=bucket, Key="index.html", Body=b"hello")

        for _ in range(2):
            deleted = stackctl.delete("site")
            assert deleted.actions == dict.fromkeys(self.KEPT, "retain") | {"publisher": "delete"}
            assert "cdn" in deleted.change("oac")["detail"]
            assert cloud.inventory() | {"Policy": whole["Policy"]} == whole
            assert "Policy" not in cloud.inventory()
            assert first.outputs["distribution"] in stackctl("retained").stdout

            again = stackctl.apply(*self.SITE)
            assert again.actions == dict.fromkeys(self.KEPT, "adopt") | {"publisher": "create"}
            assert creations(again) == ["CreatePolicy"]
            assert again.outputs == first.outputs
        assert_settled(stackctl, *self.SITE)
        assert cloud.inventory() == whole
        assert (
            cloud.client("s3").get_object(Bucket=bucket, Key="index.html")["Body"].read()
            == b"hello"
        )

    def test_a_new_state_adopts_by_policy_and_can_delete_it_all(self, stackctl, cloud):
        first = stackctl.apply(*self.SITE)
        whole = cloud.inventory()
        stackctl.delete("site")

        site = load_example("retain-and-adopt")
        site["metadata"]["annotations"] = {"stackctl.dev/adoption-policy": "adopt-or-create"}
        again = stackctl.apply(site, "--state", "new")
        assert again.outputs == first.outputs
        assert cloud.inventory() == whole

        for resource in site["spec"]["resources"]:
            resource["template"]["metadata"].get("annotations", {}).pop(
                "stackctl.dev/deletion-policy", None
            )
        cloud.slow("Distribution", ready=2)
        stackctl.apply(site, "--state", "new")
        deleted = stackctl.delete("site", "--state", "new")
        assert cloud.inventory() == {}
        assert [call for call in deleted.writes if call.error] == []

    def test_another_tools_queue_is_refused_and_then_adopted_by_name(self, stackctl, cloud):
        cloud.client("sqs").create_queue(QueueName="jobs", tags={"made-by": "another tool"})
        site = load_example("retain-and-adopt")
        site["spec"]["resources"].append(nodes.queue(tags={"team": "web"}))
        assert_refused(stackctl.apply(site, status=1), "jobs", "--adopt")

        site["spec"]["resources"][-1] = nodes.queue(
            tags={"team": "web"},
            annotations={"services.k8s.aws/adoption-policy": "adopt-or-create"},
        )
        adopted = stackctl.apply(site)
        assert adopted.actions["queue"] == "adopt"
        assert "CreateQueue" not in creations(adopted)
        assert (
            queue_tags(cloud, "jobs").items() >= {"made-by": "another tool", "team": "web"}.items()
        )


class TestBlueGreen:
    BLUE = (*example("blue-green"), "--state", "blue")
    GREEN = (*example("blue-green"), "--state", "green", "--set", "backupDays=14")

    @pytest.fixture
    def handed_over(self, stackctl, cloud):
        blue = stackctl.apply(*self.BLUE)
        assert_refused(stackctl.apply(*self.GREEN, status=1), "--adopt")
        green = stackctl.apply(*self.GREEN, "--adopt")
        assert green.actions == {"files": "adopt", "database": "adopt"}
        assert green.outputs == blue.outputs
        return blue.outputs

    @staticmethod
    def backup_days(cloud):
        (database,) = cloud.client("rds").describe_db_instances()["DBInstances"]
        return database["BackupRetentionPeriod"]

    @pytest.mark.example("blue-green")
    def test_they_never_fight_and_one_take_over_goes_back(self, stackctl, cloud, handed_over):
        for flags in ((), ("--adopt",)):
            blue = stackctl.apply(*self.BLUE, *flags)
            assert (blue.writes, blue.outputs) == ([], handed_over)
            assert_settled(stackctl, *self.GREEN)
        assert self.backup_days(cloud) == 14

        stackctl.apply(*self.BLUE, "--take-over", "files", "--take-over", "database")
        assert stackctl.apply(*self.GREEN, "--adopt").writes == []
        assert stackctl.delete("ledger", "--state", "green").writes == []
        assert self.backup_days(cloud) == 7
        assert_settled(stackctl, *self.BLUE)

    def test_deleting_the_old_one_deletes_nothing_of_the_new(self, stackctl, cloud, handed_over):
        whole = cloud.inventory()
        deleted = stackctl.delete("ledger", "--state", "blue")
        assert deleted.actions == {"files": "release", "database": "release"}
        assert deleted.writes == []
        assert cloud.inventory() == whole
        assert_settled(stackctl, *self.GREEN)


class TestSteadyInstance:
    APP = example("steady-instance")

    @pytest.fixture
    def outputs(self, stackctl, cloud):
        cloud.slow("Instance", ready=2, gone=1)
        outputs = stackctl.apply(*self.APP).outputs
        assert outputs["state"] == "running"
        return outputs

    @staticmethod
    def the_instance(cloud):
        found = cloud.client("ec2").describe_instances(InstanceIds=cloud.inventory()["Instance"])
        (reservation,) = found["Reservations"]
        return reservation["Instances"][0]

    @pytest.mark.example("steady-instance")
    def test_drift_is_repaired(self, stackctl, cloud, outputs):
        ec2, first = cloud.client("ec2"), outputs["instance"]
        stackctl("drift", "app")
        other = ec2.create_security_group(GroupName="other", Description="-", VpcId=outputs["vpc"])
        ec2.modify_instance_attribute(InstanceId=first, Groups=[other["GroupId"]])
        drift = stackctl("drift", "app", "-o", "json", status=2)
        assert (drift.actions, drift.writes) == ({"server": "update"}, [])
        assert stackctl.apply(*self.APP).change("server")["reason"] == "drift"
        groups = self.the_instance(cloud)["SecurityGroups"]
        assert [group["GroupId"] for group in groups] == [outputs["firewall"]]

        ec2.stop_instances(InstanceIds=[first])
        cloud.settle()
        started = stackctl.apply(*self.APP)
        assert (operations_written(started), started.outputs) == (["StartInstances"], outputs)
        assert self.the_instance(cloud)["State"]["Name"] == "running"

        ec2.terminate_instances(InstanceIds=[first])
        cloud.settle()
        second = stackctl.apply(*self.APP, *SHORT_WINDOW).outputs["instance"]
        assert cloud.inventory()["Instance"] == [second] != [first]
        assert_settled(stackctl, *self.APP)

    def test_a_new_image_or_user_data_replaces_it_new_first(self, stackctl, cloud, outputs):
        settings, old = [], outputs["instance"]
        for setting in ("image=ami-22222222", "greeting=goodbye"):
            settings += ["--set", setting]
            replaced = stackctl.apply(*self.APP, *settings)
            new = replaced.outputs["instance"]
            assert replaced.actions["server"] == "replace"
            assert cloud.inventory()["Instance"] == [new] != [old]
            first_read_as_running = calls_to(replaced, "DescribeInstances", new)[2]
            assert_in_order(first_read_as_running, only_call(replaced, "TerminateInstances", old))
            old = new
        stored = cloud.client("ec2").describe_instance_attribute(
            InstanceId=new, Attribute="userData"
        )
        assert base64.b64decode(stored["UserData"]["Value"]) == b"#!/bin/sh\necho goodbye"
        assert_settled(stackctl, *self.APP, *settings)

    def test_a_new_size_stops_and_starts_it_even_if_the_change_fails(
        self, stackctl, cloud, outputs
    ):
        resize = (*self.APP, "--set", "size=t3.small")
        assert stackctl.plan(*resize).change("server")["downtime"]
        assert "downtime" in stackctl("plan", *resize).stdout

        cloud.faults.fail("ModifyInstanceAttribute", "InvalidParameterValue", "Not in this zone")
        failed = stackctl.apply(*resize, status=1)
        assert "Not in this zone" in failed.text
        assert failed.change("server")["state"] == "failed"
        cloud.faults.clear()
        cloud.settle()
        instance = self.the_instance(cloud)
        assert (instance["State"]["Name"], instance["InstanceType"]) == ("running", "t3.micro")

        resized = stackctl.apply(*resize)
        assert operations_written(resized) == [
            "StopInstances",
            "ModifyInstanceAttribute",
            "StartInstances",
        ]
        assert resized.outputs == outputs
        instance = self.the_instance(cloud)
        assert (instance["State"]["Name"], instance["InstanceType"]) == ("running", "t3.small")


class TestRenameNodegroup:
    PLATFORM = example("rename-nodegroup")
    LARGER = (*PLATFORM, "--set", "instanceType=m5.large")

    @pytest.fixture(autouse=True)
    def _applied(self, stackctl, cloud):
        cloud.slow("Cluster", "Nodegroup", ready=2, gone=1)
        assert stackctl.apply(*self.PLATFORM).outputs == {"workers": "ACTIVE"}

    @pytest.mark.example("rename-nodegroup")
    def test_the_new_group_is_active_before_the_old_one_goes(self, stackctl, cloud):
        renamed = stackctl.apply(*self.LARGER, "--set", "groupName=large")
        assert operations_written(renamed) == ["CreateNodegroup", "DeleteNodegroup"]
        created, deleted = renamed.writes
        reads = [
            it for it in calls_to(renamed, "DescribeNodegroup", "large") if it.start > created.end
        ]
        assert_in_order(reads[2], deleted)
        assert cloud.inventory()["Nodegroup"] == ["platform/large"]

        deleted = stackctl.delete("platform")
        assert cloud.inventory() == {}
        assert [call for call in deleted.writes if call.error] == []

    def test_a_rename_that_was_cut_short_and_then_another(self, stackctl, cloud):
        kill_after(
            stackctl,
            cloud,
            "CreateNodegroup",
            "apply",
            "--yes",
            *self.LARGER,
            "--set",
            "groupName=second",
        )
        stackctl.apply(*self.LARGER, "--set", "groupName=third")
        assert cloud.inventory()["Nodegroup"] == ["platform/third"]

    def test_a_new_type_under_the_same_name_is_refused_with_the_choices(self, stackctl, cloud):
        refused = stackctl.apply(*self.LARGER, status=1)
        assert_refused(refused, "instanceTypes", "rename", "leave", "--allow-replace workers")

        allowed = stackctl.apply(*self.LARGER, "--allow-replace", "workers")
        assert operations_written(allowed) == ["DeleteNodegroup", "CreateNodegroup"]
        group = cloud.client("eks").describe_nodegroup(
            clusterName="platform", nodegroupName="small"
        )
        assert group["nodegroup"]["instanceTypes"] == ["m5.large"]

    def test_with_the_name_left_out_a_new_type_needs_no_consent(self, stackctl, cloud):
        platform = load_example("rename-nodegroup")
        del platform["spec"]["resources"][-1]["template"]["spec"]["name"]
        stackctl.apply(platform)
        before = cloud.inventory()["Nodegroup"]
        replaced = stackctl.apply(platform, "--set", "instanceType=m5.large")
        assert operations_written(replaced) == ["CreateNodegroup", "DeleteNodegroup"]
        (after,) = cloud.inventory()["Nodegroup"]
        assert after.startswith("platform/workers-")
        assert [after] != before
