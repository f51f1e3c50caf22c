"""Real CDK apps, as tests/cdk/apps.js has them."""

import io
import json
import os
import zipfile

import pytest

from cloud.services.templates import generated_password
from cloud.standin import ACCOUNT, REGION
from support.assemblies import assembly, copy_of, install_docker
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    calls_to,
    only_call,
)
from support.cloud_nodes import model_of
from support.objects import POLICY, manifest

ASSETS = f"cdk-hnb659fds-assets-{ACCOUNT}-{REGION}"
SHARED = (
    ASSETS,
    f"stackctl-{ACCOUNT}-{REGION}",
    f"cdk-hnb659fds-container-assets-{ACCOUNT}-{REGION}",
)
LOGS = "AWS::Logs::LogGroup"
# For each app, what its edit must write, and the types that it asks to retain.
APPS = {
    "api": ("Function", {"AWS::DynamoDB::Table", LOGS}),
    "fargate": ("Service", {LOGS}),
    "site": ("BucketNotifications", {LOGS}),
    "aurora": ("DBCluster", set()),
    "events": ("StateMachine", set()),
    "outputs": ("Parameter", set()),
    "exports": ("Parameter", set()),
    "nested": ("Queue", set()),
    "eks": ("Cluster", {LOGS}),
    "eks-v2": ("Cluster", set()),
}


def left_over(cloud):
    return {kind for kind, ids in cloud.inventory().items() if set(ids) - set(SHARED)}


@pytest.mark.parametrize("name", APPS)
def test_an_app_is_applied_edited_and_deleted(stackctl, cloud, name):
    install_docker(stackctl)
    edited_kind, retained = APPS[name]
    stackctl("validate", *assembly(name))
    stackctl.apply(*assembly(name))
    assert_settled(stackctl, *assembly(name))
    edited = stackctl.apply(*assembly(name, 2), *SHORT_WINDOW)
    assert edited_kind in {it["kind"] for it in edited.changes if it["action"] == "update"}
    assert_settled(stackctl, *assembly(name, 2))
    stackctl.delete(*assembly(name, 2))
    assert left_over(cloud) == retained


def uploaded(cloud):
    s3 = cloud.client("s3")
    (key,) = [it["Key"] for it in s3.list_objects_v2(Bucket=ASSETS)["Contents"]]
    return s3.get_object(Bucket=ASSETS, Key=key)["Body"].read()


def test_an_asset_is_zipped_reproducibly_and_uploaded_once(stackctl, cloud):
    folder = copy_of(stackctl, "api")
    first = stackctl.apply("-f", folder)
    (made,) = [
        it
        for it in calls_to(first, "CreateResource")
        if it.params["TypeName"].endswith("::Function")
    ]
    assert_in_order(only_call(first, "PutObject"), made)
    assert "Shop/Handler/Resource" in {it.get("constructPath") for it in first.changes}
    body = uploaded(cloud)
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        assert archive.read("index.py") == b"EDITION = 1\n"
        assert {it.filename: it.external_attr >> 16 & 0o777 for it in archive.infolist()} == {
            "bin/run.sh": 0o755,
            "index.py": 0o644,
        }

    other = stackctl.apply("-f", folder, "--scope=other")
    assert calls_to(other, "PutObject") == calls_to(other, "CreateBucket") == []
    cloud.reset()
    for file in folder.glob("asset.*/index.py"):
        os.utime(file, (1, 1))
        file.chmod(0o600)
    stackctl.apply("-f", folder, "--scope=third")
    assert uploaded(cloud) == body


def test_an_image_is_built_and_pushed_once_with_no_password_in_a_command(stackctl, cloud):
    assert "docker" in stackctl.apply(*assembly("fargate"), env={"PATH": "/nowhere"}, status=1).text
    runs = install_docker(stackctl)
    stackctl.apply(*assembly("fargate"))
    stackctl.apply(*assembly("fargate"))
    build, login, push = runs()
    assert "--build-arg=MODE=fast" in build
    assert login[-1]
    assert login[-1] not in " ".join(login[:-1])
    (container,) = model_of(cloud, "AWS::ECS::TaskDefinition")["ContainerDefinitions"]
    assert container["Image"] == push[1]


def test_the_helpers_work_is_done_without_their_functions(stackctl, cloud):
    applied = stackctl.apply(*assembly("site"), *SHORT_WINDOW)
    assert "empties the bucket" in applied.text
    assert {
        json.loads(it.params["Payload"])["ResourceType"] for it in calls_to(applied, "Invoke")
    } == {"Custom::CDKBucketDeployment"}
    s3, (bucket,) = cloud.client("s3"), cloud.models("AWS::S3::Bucket")
    (queue,) = s3.get_bucket_notification_configuration(Bucket=bucket)["QueueConfigurations"]
    assert queue["Filter"]["Key"]["FilterRules"][0]["Value"] == "v1/"
    s3.put_object(Bucket=bucket, Key="index.html", Body=b"page")
    stackctl.delete("Shop")
    assert bucket not in cloud.inventory()["Bucket"]

    stackctl.apply(*assembly("eks-v2"))
    group = model_of(cloud, "AWS::EC2::VPC")["DefaultSecurityGroup"]
    assert (
        cloud.client("ec2").describe_security_group_rules(
            Filters=[{"Name": "group-id", "Values": [group]}]
        )["SecurityGroupRules"]
        == []
    )


def test_a_generated_secret_reaches_the_database_and_nothing_else(stackctl, cloud):
    applied = stackctl.apply(*assembly("aurora"), "-v")
    password = generated_password(model_of(cloud, "AWS::SecretsManager::Secret")["Id"])
    assert model_of(cloud, "AWS::RDS::DBCluster")["MasterUserPassword"] == password
    planned = stackctl.plan(*assembly("aurora", 2), "--out=saved")
    edited = stackctl.apply("--plan=saved")
    assert model_of(cloud, "AWS::RDS::DBCluster")["MasterUserPassword"] == password
    seen = [
        applied.text,
        planned.text,
        edited.text,
        stackctl("state", "export").text,
        stackctl("drift", "Shop").text,
    ]
    assert password not in "".join(seen) + (stackctl.folder / "saved").read_text()
    stackctl.delete("Shop")
    assert (
        len(
            cloud.client("rds").describe_db_cluster_snapshots(SnapshotType="manual")[
                "DBClusterSnapshots"
            ]
        )
        == 1
    )


@pytest.mark.parametrize("name", ["outputs", "exports"])
def test_a_stack_reads_another_and_protects_it(stackctl, cloud, name):
    assert ("ImportValue" in (assembly(name)[1] / "User.template.json").read_text()) == (
        name == "exports"
    )
    assert [
        it["name"] for it in stackctl.apply(*assembly(name), "--stack=Shop").json["stacks"]
    ] == ["default/Shop"]
    # By itself, a template finds the other stack in the store.
    stackctl.apply("-f", assembly(name)[1] / "User.template.json")
    (url,) = cloud.models("AWS::SQS::Queue")
    assert model_of(cloud, "AWS::SSM::Parameter")["Value"] == f"{url}#1"
    assert_refused(stackctl.delete("Shop", status=1), "User")
    assert_settled(stackctl, *assembly(name), "--stack=User")
    assert "it has Shop, User" in stackctl.plan(*assembly(name), "--stack=Shoop", status=1).text


@pytest.mark.parametrize("name", ["eks", "eks-v2"])
def test_a_rule_against_public_endpoints_denies_the_cluster(stackctl, cloud, name):
    match = {"groups": ["eks.aws.stackctl.dev"], "kinds": ["Cluster"]}
    rule = {
        "match": match,
        "require": "!object.spec.ResourcesVpcConfig.EndpointPublicAccess",
        "message": "keep it private",
    }
    policy = (
        "--policy",
        stackctl.write("policy.yaml", manifest(POLICY, "guard", spec={"rules": [rule]})),
    )
    assert_refused(stackctl.apply(*assembly(name), *policy, status=1), "keep it private")
    stackctl.plan(*assembly(name, 2), *policy)


def test_each_stack_goes_to_its_region_and_its_account(stackctl, cloud):
    assert_refused(
        stackctl.apply(*assembly("regions"), status=1), "account 210987654321", "--stack"
    )
    applied = stackctl.apply(*assembly("regions"), "--stack=Shop", "--stack=Europe/Shop")
    assert sorted(it.region for it in applied.writes) == ["eu-west-1", REGION]


def test_a_rollback_returns_to_the_earlier_asset(stackctl, cloud):
    stackctl.apply(*assembly("api"))
    code = model_of(cloud, "AWS::Lambda::Function")["Code"]
    stackctl.apply(*assembly("api", 2))
    assert calls_to(stackctl("rollback", "Shop", "--yes"), "PutObject") == []
    assert model_of(cloud, "AWS::Lambda::Function")["Code"] == code


def test_an_app_needs_no_more_than_permissions_prints(stackctl, cloud):
    cloud.policy = stackctl("permissions", *assembly("site")).json
    stackctl.apply(*assembly("site"), *SHORT_WINDOW)
    stackctl.delete("Shop")


@pytest.mark.parametrize("path", ["../outside", "/etc", "link"])
def test_an_asset_outside_the_assembly_is_refused(stackctl, cloud, path):
    folder = copy_of(stackctl, "api")
    (stackctl.folder / "outside").mkdir()
    (folder / "link").symlink_to(stackctl.folder / "outside")
    assets = folder / "Shop.assets.json"
    (name,) = [it.name for it in folder.glob("asset.*")]
    assets.write_text(assets.read_text().replace(name, path))
    assert_refused(stackctl.apply("-f", folder, status=1), "outside")


def test_a_link_that_leads_out_of_an_asset_is_not_uploaded(stackctl, cloud):
    folder = copy_of(stackctl, "api")
    (next(folder.glob("asset.*")) / "keys").symlink_to(
        stackctl.folder / stackctl.write("keys", "private")
    )
    failed = stackctl.apply("-f", folder, status=1)
    assert "leads out of the folder" in failed.text
    assert calls_to(failed, "PutObject") == []
