"""Edits, drift, failures and deletes of Cloud Control's objects."""

import json

import pytest

from cloud.cloudcontrol.settings import Failure
from support import cloud_nodes as cc
from support import nodes
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    calls_to,
    only_call,
)
from support.examples import example_file
from support.manifests import graph, node
from support.objects import external

FUNCTION = "AWS::Lambda::Function"
RETAIN = {"deletion-policy": "retain"}


def stack_of(*resources, **spec):
    return graph("shop", *resources, **spec)


def edit_behind_its_back(cloud, type_name, **properties):
    (identifier,) = cloud.models(type_name)
    patch = [{"op": "add", "path": f"/{name}", "value": it} for name, it in properties.items()]
    cloud.client("cloudcontrol").update_resource(
        TypeName=type_name, Identifier=identifier, PatchDocument=json.dumps(patch)
    )


def test_types_mix_with_ack_kinds_and_get_names(stackctl, cloud):
    queue = nodes.queue(tags={"cluster": "${cluster.status.Arn}"})
    stack = stack_of(
        nodes.role(),
        cc.function(Role=nodes.arn_of("role")),
        cc.cluster(),
        queue,
        outputs={"name": cc.ref("cluster")},
    )
    name = stackctl.apply(stack).outputs["name"]
    assert name.startswith("cluster-")
    assert list(cloud.models("AWS::ECS::Cluster")) == [name]
    assert (
        cc.model_of(cloud, FUNCTION)["Role"]
        == cloud.client("iam").get_role(RoleName="app")["Role"]["Arn"]
    )
    assert_settled(stackctl, stack)
    deleted = stackctl.delete(stack)
    assert_in_order(only_call(deleted, "DeleteQueue"), only_call(deleted, "DeleteResource", name))
    assert cloud.inventory() == {}


def test_a_plan_with_nothing_to_do_reads_each_object_once(stackctl, cloud):
    stack = stack_of(cc.vpc(), cc.cluster(), cc.api(), cc.deployment())
    stackctl.apply(stack)
    assert [it.operation for it in stackctl.plan(stack).calls if it.service == "cloudcontrol"] == [
        "GetResource"
    ] * 4


def test_a_create_only_property_replaces_new_first(stackctl, cloud):
    stackctl.apply(stack_of(cc.role(Path="/a/")))
    replaced = stackctl.apply(stack_of(cc.role(Path="/b/")))
    assert replaced.change("role")["action"] == "replace"
    assert_in_order(only_call(replaced, "CreateResource"), only_call(replaced, "DeleteResource"))
    assert cc.model_of(cloud, "AWS::IAM::Role")["Path"] == "/b/"


def test_a_removed_property_is_removed_and_anothers_tag_stays(stackctl, cloud):
    stackctl.apply(stack_of(cc.log_group(RetentionInDays=7, Tags=[{"Key": "a", "Value": "1"}])))
    cc.model_of(cloud, "AWS::Logs::LogGroup")["Tags"].append({"Key": "audit", "Value": "yes"})
    stackctl.apply(stack_of(cc.log_group()))
    model = cc.model_of(cloud, "AWS::Logs::LogGroup")
    assert "RetentionInDays" not in model
    assert [it["Key"] for it in model["Tags"] if not it["Key"].startswith("stackctl")] == ["audit"]
    assert_settled(stackctl, stack_of(cc.log_group()))


def test_a_write_only_value_survives_edits_moves_and_retention(stackctl, cloud):
    code = cc.function()["template"]["spec"]["Code"]
    stackctl.apply(stack_of(cc.function(FunctionName="f")))
    for stack in (
        stack_of(cc.function(FunctionName="f", MemorySize=256)),
        stack_of(cc.function("renamed", FunctionName="f", MemorySize=256, annotations=RETAIN)),
    ):
        assert calls_to(stackctl.apply(stack), "UpdateResource")
        assert cc.model_of(cloud, FUNCTION)["Code"] == code
    stackctl.delete("shop")
    model = cc.model_of(cloud, FUNCTION)
    assert model["Code"] == code
    assert {"Key": "stackctl.dev/retained", "Value": "true"} in model["Tags"]


def test_a_password_is_not_shown_or_stored_or_lost_by_retention(stackctl, cloud):
    stack = stack_of(
        cc.database(MasterUserPassword="${params.password}", annotations=RETAIN),
        params={"password": "none"},
    )
    password = "correct-horse-battery"
    secret = f"--set-secret=password={password}"
    assert "--set-secret" in stackctl.plan(stack).text
    assert password not in stackctl.apply(stack, secret).text + stackctl("state", "export").text
    assert stackctl.delete("shop").writes == []
    assert cc.model_of(cloud, "AWS::RDS::DBCluster")["MasterUserPassword"] == password
    assert stackctl.apply(stack, secret).actions == {"database": "adopt"}


def test_drift_is_judged_against_what_aws_gave_back(stackctl, cloud):
    cloud.cloud_control.rewrites[FUNCTION] = lambda it: it | {"Handler": f"normal:{it['Handler']}"}
    stack = stack_of(cc.function(Handler="a.main", Description="prod"))
    assert "shows another value" in stackctl.apply(stack).text
    assert_settled(stackctl, stack)
    stackctl("drift", "shop")

    edit_behind_its_back(cloud, FUNCTION, Handler="evil.main", Description="PROD")
    stackctl("drift", "shop", status=2)
    repaired = stackctl.apply(stack)
    assert {it["path"] for it in repaired.change("handler")["fields"]} == {
        "spec.Handler",
        "spec.Description",
    }
    assert cc.model_of(cloud, FUNCTION)["Handler"] == "a.main"
    assert_settled(stackctl, stack)

    edited = stack_of(cc.function(Handler="b.main", Description="prod"))
    assert stackctl.apply(edited).actions == {"handler": "update"}
    assert_settled(stackctl, edited)


def test_an_empty_object_is_a_value(stackctl, cloud):
    visibility = {
        "CloudWatchMetricsEnabled": False,
        "MetricName": "m",
        "SampledRequestsEnabled": False,
    }
    stack = stack_of(
        node(
            "acl",
            "AWS::WAFv2::WebACL",
            {"Scope": "REGIONAL", "VisibilityConfig": visibility, "DefaultAction": {"Block": {}}},
        )
    )
    stackctl.apply(stack)
    edit_behind_its_back(cloud, "AWS::WAFv2::WebACL", DefaultAction={"Allow": {}})
    stackctl.apply(stack)
    assert cc.model_of(cloud, "AWS::WAFv2::WebACL")["DefaultAction"] == {"Block": {}}


def test_an_adoption_allows_for_other_spellings(stackctl, cloud):
    state = {"LogGroupName": "app", "KmsKeyId": "arn:aws:kms:us-west-2:123456789012:key/k-1"}
    cloud.client("cloudcontrol").create_resource(
        TypeName="AWS::Logs::LogGroup", DesiredState=json.dumps(state)
    )
    stack = stack_of(cc.log_group(LogGroupName="app", KmsKeyId="k-1"))
    assert_refused(stackctl.apply(stack, status=1), "--adopt")
    assert not stackctl.apply(stack, "--adopt").change("logs").get("fields")
    assert_settled(stackctl, stack)


def test_a_failed_create_that_leaves_an_object_is_recorded_and_finished(stackctl, cloud):
    cloud.cloud_control.failures.append(
        Failure(FUNCTION, "CREATE", "NotStabilized", "it did not start", after_acting=True)
    )
    stack = stack_of(cc.function())
    assert "it did not start" in stackctl.apply(stack, status=1).text
    again = stackctl.apply(stack)
    assert [it.operation for it in again.writes] == ["UpdateResource"]
    assert_settled(stackctl, stack)
    stackctl.delete(stack)
    assert cloud.inventory() == {}


def test_a_failed_create_that_leaves_nothing_gets_a_new_token(stackctl, cloud):
    cloud.cloud_control.failures.append(
        Failure(FUNCTION, "CREATE", "InvalidRequest", "The role cannot be assumed by Lambda.")
    )
    first, second = calls_to(stackctl.apply(stack_of(cc.function())), "CreateResource")
    assert first.params["ClientToken"] != second.params["ClientToken"]
    assert cloud.census() == {FUNCTION: 1}


def test_an_edit_of_a_write_only_value_that_fails_late_is_sent_again(stackctl, cloud):
    stackctl.apply(stack_of(cc.function()))
    edited = stack_of(cc.function(Code={"ZipFile": "new"}))
    cloud.cloud_control.failures.append(Failure(FUNCTION, "UPDATE", "GeneralServiceException"))
    stackctl.apply(edited, status=1)
    assert stackctl.apply(edited).actions == {"handler": "update"}
    assert cc.model_of(cloud, FUNCTION)["Code"] == {"ZipFile": "new"}


def test_an_edit_that_aws_will_not_make_in_place_needs_consent_to_replace(stackctl, cloud):
    stackctl.apply(stack_of(cc.vpc(InstanceTenancy="default")))
    before, edited = cloud.inventory(), stack_of(cc.vpc(InstanceTenancy="dedicated"))
    cloud.cloud_control.failures.append(Failure("AWS::EC2::VPC", "UPDATE", "NotUpdatable"))
    assert "--allow-replace vpc" in stackctl.apply(edited, status=1).text
    assert_refused(stackctl.apply(edited, status=1), "--allow-replace vpc")
    assert cloud.inventory() == before

    assert stackctl.apply(edited, "--allow-replace=vpc").change("vpc")["action"] == "replace"
    assert cc.model_of(cloud, "AWS::EC2::VPC")["InstanceTenancy"] == "dedicated"
    assert_settled(stackctl, edited)


def test_a_stateful_type_holds_data(stackctl, cloud):
    stackctl.apply(stack_of(cc.log_group(LogGroupName="a")))
    assert_refused(
        stackctl.apply(stack_of(cc.log_group(LogGroupName="b")), status=1), "leaves its data behind"
    )
    assert stackctl.plan(stack_of(cc.cluster())).change("logs")["losesData"]
    assert_refused(
        stackctl.apply(stack_of(cc.cluster()), "--data-loss=refuse", status=1), "--allow-data-loss"
    )


@pytest.mark.parametrize(
    ("annotations", "count"), [({}, 1), ({"rds.services.k8s.aws/skip-final-snapshot": "true"}, 0)]
)
def test_a_database_gets_its_final_snapshot(stackctl, cloud, annotations, count):
    stackctl.apply(stack_of(cc.database(annotations=annotations)))
    stackctl.delete("shop")
    assert cloud.inventory() == {}
    assert (
        len(
            cloud.client("rds").describe_db_cluster_snapshots(SnapshotType="manual")[
                "DBClusterSnapshots"
            ]
        )
        == count
    )


def test_a_bucket_is_emptied_only_if_asked(stackctl, cloud):
    stackctl.apply(stack_of(cc.bucket()))
    cloud.client("s3").put_object(Bucket="files", Key="precious", Body=b"1")
    assert "not empty" in stackctl.delete("shop", *SHORT_WINDOW, status=1).text
    stackctl.apply(stack_of(cc.bucket(annotations={"empty-on-delete": "true"})))
    stackctl.delete("shop")
    assert cloud.inventory() == {}


@pytest.mark.parametrize("identifier", ["bucket", "other"])
@pytest.mark.parametrize("builders", [(nodes.bucket, cc.bucket), (cc.bucket, nodes.bucket)])
def test_writing_a_node_as_its_twin_does_not_delete_its_object(
    stackctl, cloud, builders, identifier
):
    old, new = builders
    stackctl.apply(stack_of(old()))
    consent = ("--adopt", f"--allow-replace={identifier}")
    assert_refused(
        stackctl.apply(stack_of(new(identifier)), *consent, status=1), "deletion-policy: retain"
    )

    stackctl.apply(stack_of(old(annotations=RETAIN)))
    stackctl.apply(stack_of(cc.cluster()))
    assert stackctl.apply(stack_of(cc.cluster(), new(identifier))).actions == {identifier: "adopt"}
    assert cloud.inventory()["Bucket"] == ["files"]
    assert_settled(stackctl, stack_of(cc.cluster(), new(identifier)))


def test_a_global_object_is_the_same_in_every_region(stackctl, cloud):
    stackctl.apply(stack_of(cc.role(RoleName="app")))
    assert (
        stackctl.apply(
            stack_of(cc.role(RoleName="app", annotations={"region": "eu-west-1"}))
        ).writes
        == []
    )


def test_an_object_moves_between_stacks_and_is_kept_for_its_reader(stackctl, cloud):
    stackctl.apply(graph("old", cc.cluster(ClusterName="main"), cc.vpc()))
    before = cloud.inventory()
    moved = stackctl.apply(graph("old", cc.vpc()), graph("new", cc.cluster(ClusterName="main")))
    assert {it.operation for it in moved.writes} == {"UpdateResource"}
    assert cloud.inventory() == before

    shared = external("shared", "ecs.aws.stackctl.dev/v1alpha1/Cluster", name="main")
    reader = graph("reader", shared, cc.api(), outputs={"arn": "${shared.status.Arn}"})
    assert stackctl.apply(reader).outputs == {"arn": cc.model_of(cloud, "AWS::ECS::Cluster")["Arn"]}
    assert_refused(stackctl.delete("new", status=1), "reader")


@pytest.mark.example("fargate-service")
def test_a_new_image_reaches_the_service_before_the_old_task_definition_goes(stackctl, cloud):
    stack = ("-f", example_file("fargate-service"))
    stackctl.apply(*stack)
    assert_settled(stackctl, *stack)
    rolled = stackctl.apply(*stack, "--set=image=nginx:1.28")
    assert [it.operation for it in rolled.writes] == [
        "CreateResource",
        "UpdateResource",
        "DeleteResource",
    ]
    assert [cc.model_of(cloud, "AWS::ECS::Service")["TaskDefinition"]] == list(
        cloud.models("AWS::ECS::TaskDefinition")
    )
    stackctl.delete(*stack)
    assert cloud.inventory() == {}


def test_an_import_links_what_it_is_given_and_adopts_it_unchanged(stackctl, cloud):
    def create(type_name, **state):
        cloud.client("cloudcontrol").create_resource(
            TypeName=type_name, DesiredState=json.dumps(state)
        )
        (identifier,) = cloud.models(type_name)
        return f"{type_name}/{identifier}"

    api = create("AWS::ApiGateway::RestApi", Name="shop", Description="costs ${5}")
    deployment = create("AWS::ApiGateway::Deployment", RestApiId=api.partition("/")[2])
    assert "there is no" in stackctl("import", "AWS::EC2::VPC/vpc-0", status=1).stderr
    text = stackctl("import", deployment, api).stdout
    assert "RestApiId: ${shopRestApi.status.ref}" in text

    applied = stackctl.apply("-f", stackctl.write("imported.yaml", text))
    assert [(it["action"], it.get("fields", [])) for it in applied.changes] == [("adopt", [])] * 2
    assert_settled(stackctl, "-f", "imported.yaml")
