"""Nothing is written that policy did not see, with the call log as the witness."""

import json

import pytest

from support import nodes
from support.binary import ROOT
from support.checks import assert_refused, assert_settled
from support.manifests import MARK, graph
from support.objects import CONFIG_MAP


def policy(**rule):
    return {
        "apiVersion": "stackctl.dev/v1alpha1",
        "kind": "StackPolicy",
        "metadata": {"name": "witness"},
        "spec": {"rules": [rule]},
    }


# It lets everything pass, and leaves a finding on each change that it was shown.
WITNESS = policy(require="false", enforcement="warn", message="seen")

# The member by which a request names the object that it writes, likeliest first.
SUBJECTS = ("RoleName", "QueueName", "QueueUrl", "Bucket", "GroupId", "Resources", "VpcId")
DESTROYS = {"DeleteRole", "DeleteQueue", "DeleteBucket", "DeleteSecurityGroup", "DeleteVpc"}


def was_seen(change):
    return any(it["message"] == "seen" for it in change.get("policy", []))


def node_in_marks(call):
    """For a create whose id only the reply has."""
    tags = [tag for it in call.params.get("TagSpecifications", []) for tag in it["Tags"]]
    return next((tag["Value"] for tag in tags if tag["Key"] == MARK + "node"), None)


def belongs_to(call, change):
    if call.operation in DESTROYS and change["action"] != "delete":
        return False
    if node := node_in_marks(call):
        return node == change["node"] and change["action"] in ("create", "replace")
    subject = next(call.params[it] for it in SUBJECTS if it in call.params)
    (name,) = subject if isinstance(subject, list) else [subject.rpartition("/")[2]]
    return name == change.get("id")


class Audit:
    def __init__(self, stackctl):
        self.stackctl = stackctl

    def run(self, rule, *arguments, **options):
        file = self.stackctl.write("policy.yaml", rule)
        return self.stackctl(*arguments, "--yes", "-o", "json", "--policy", file, **options)

    def __call__(self, expected, *arguments):
        """`expected` is every (node, action). Denying any one of them stops all writes; allowing
        them gives only writes that belong to them."""
        for node, action in expected:
            veto = policy(match={"actions": [action]}, require=f"change.node != '{node}'")
            assert_refused(self.run(veto, *arguments, status=1), "witness")

        result = self.run(WITNESS, *arguments)
        seen = [change for change in result.changes if was_seen(change)]
        assert sorted((it["node"], it["action"]) for it in seen) == sorted(expected), result
        assert [it for it in result.writes if not any(belongs_to(it, one) for one in seen)] == []
        assert [it for it in seen if not any(belongs_to(call, it) for call in result.writes)] == []
        return {call.operation for call in result.writes}


INBOX = {
    "apiVersion": "kro.run/v1alpha1",
    "kind": "ResourceGraphDefinition",
    "metadata": {"name": "inbox"},
    "spec": {
        "schema": {"apiVersion": "v1alpha1", "kind": "Inbox", "spec": {"name": "string"}},
        "resources": [nodes.queue(queueName="${schema.spec.name}")],
    },
}


def inbox(name):
    template = {"apiVersion": "kro.run/v1alpha1", "kind": "Inbox", "metadata": {"name": "inbox"}}
    return {"id": "inbox", "template": template | {"spec": {"name": name}}}


def test_every_write_belongs_to_a_change_that_policy_saw(stackctl, cloud):
    audit = Audit(stackctl)
    kept = nodes.bucket(versioning={"status": "Enabled"}, annotations={"deletion-policy": "retain"})
    app = nodes.role(inlinePolicies={"read": nodes.policy_text(Action="s3:Get*", Resource="*")})
    group = nodes.security_group(ingressRules=[nodes.rule(443)])
    vpc = nodes.vpc(enableDNSHostnames=True)

    def apply(*resources):
        return "apply", INBOX, graph("s", *resources), "--adopt", "--allow-replace", "inbox/queue"

    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)
    first = apply(kept, app, vpc, group, inbox("one"))
    created = [(it, "create") for it in ("bucket", "vpc", "group", "inbox/queue")]
    written = audit([*created, ("role", "adopt")], *first)
    follow_ups = {"PutBucketVersioning", "ModifyVpcAttribute", "AuthorizeSecurityGroupIngress"}
    assert written >= follow_ups | {"PutRolePolicy", "TagRole"}

    suspended = {"Status": "Suspended"}
    cloud.client("s3").put_bucket_versioning(Bucket="files", VersioningConfiguration=suspended)
    cloud.client("iam").untag_role(RoleName="app", TagKeys=[MARK + "node"])
    written = audit([("bucket", "update"), ("role", "update")], *first)
    assert written == {"PutBucketVersioning", "TagRole"}

    replaced = [("inbox/queue", "replace"), ("inbox/queue", "delete")]
    removed = [("bucket", "retain"), ("group", "delete")]
    moved = app | {"id": "renamed"}
    written = audit([*replaced, *removed, ("renamed", "move")], *apply(moved, vpc, inbox("two")))
    assert written >= {"CreateQueue", "DeleteQueue", "DeleteSecurityGroup", "PutBucketTagging"}

    written = audit([(it, "delete") for it in ("renamed", "vpc", "inbox/queue")], "delete", "s")
    assert written >= {"DeleteRolePolicy", "DeleteRole"}
    assert cloud.census() == {"Bucket": 1}


def test_a_rule_against_deleting_also_stops_a_replacement_that_deletes_first(stackctl, cloud):
    stackctl.apply(graph("s", nodes.role()))
    rule = policy(match={"actions": ["delete"]}, require="false", message="nothing is deleted")
    result = stackctl.apply(
        graph("s", nodes.role(path="/other/")), rule, "--allow-replace", "role", status=1
    )
    assert_refused(result, "nothing is deleted")


@pytest.mark.parametrize("step", ["create", "update", "replace"])
def test_a_pending_rule_is_enforced_before_the_write(stackctl, cloud, step):
    def stack(**changes):
        return graph("s", nodes.role("source"), nodes.role("user", **changes))

    if step != "create":
        stackctl.apply(graph("s", nodes.role("user", name="user")))
    name = "other" if step == "replace" else "user"
    wanted = stack(name=name, description="${source.status.roleID}")
    rule = policy(require="!object.spec.?description.orValue('').startsWith('AROA')")

    planned = stackctl.plan(wanted, rule).change("user")
    assert (planned["action"], planned["policy"][0]["result"]) == (step, "pending")
    result = stackctl.apply(wanted, rule, status=1)
    assert {call.params["RoleName"] for call in result.writes} == {"app"}, result


@pytest.mark.example("governed-cluster")
def test_a_governed_cluster(stackctl, cloud, cluster):
    folder = ROOT / "examples/governed-cluster"
    governed = ("-f", folder / "stack.yaml", "--policy", folder / "policy.yaml")
    cloud.eks_api_server = cluster.eks_endpoint
    administrator = cloud.client("iam").create_role(
        RoleName="platform-administrator", AssumeRolePolicyDocument=nodes.TRUST
    )["Role"]["Arn"]

    public = stackctl.apply(*governed, "--set", 'publicFrom=["203.0.113.0/24"]', status=1)
    assert_refused(public, "EKS endpoints must be private")

    witnessed = (*governed, "--policy", stackctl.write("witness.yaml", WITNESS))
    planned = stackctl.plan(*witnessed).changes
    made = stackctl.apply(*witnessed)
    assert sorted(it["node"] for it in planned if was_seen(it)) == sorted(made.actions)
    assert all(was_seen(it) for it in made.changes if it["node"] in made.actions)
    census = cloud.census()
    census["Role"] -= 1
    shown = [it["kind"] for it in planned if it["action"] == "create" and it["kind"] != "ConfigMap"]
    assert census == {kind: shown.count(kind) for kind in shown}

    eks = cloud.client("eks")
    described = eks.describe_cluster(name="governed")["cluster"]
    assert described["status"] == "ACTIVE"
    assert not described["resourcesVpcConfig"]["endpointPublicAccess"]
    assert administrator != cloud.client("sts").get_caller_identity()["Arn"]
    rights = eks.list_associated_access_policies(clusterName="governed", principalArn=administrator)
    assert "AmazonEKSClusterAdminPolicy" in json.dumps(rights, default=str)
    path = cluster.path(CONFIG_MAP, "cluster-settings", "kube-system")
    assert cluster.request("GET", path)["data"]["owner"] == "platform-team"

    assert_settled(stackctl, *governed)
    stackctl.delete("governed")
    assert cloud.census() == {"Role": 1}


def test_a_rule_about_deleting_sees_labels_and_tags(stackctl, cloud):
    precious = nodes.role(tags=[{"key": "tier", "value": "gold"}])
    precious["template"]["metadata"]["labels"] = {"tier": "gold"}
    stackctl.apply(graph("s", precious))
    for require in (
        "object.metadata.?labels.tier.orValue('') != 'gold'",
        "object.spec.?tags.tier.orValue('') != 'gold'",
        "!oldObject.spec.tags.exists(tag, tag.value == 'gold')",
    ):
        file = stackctl.write("policy.yaml", policy(require=require, message="gold stays"))
        refused = stackctl.delete("s", "--policy", file, status=1)
        assert_refused(refused, "gold stays")
        assert "could not be evaluated" not in refused.text


def test_a_saved_plan_is_for_one_region(stackctl, cloud):
    stackctl("plan", graph("s", nodes.queue()), "--out", "s.plan")
    assert_refused(stackctl.apply("--plan", "s.plan", "--region", "eu-west-1", status=1), "stale")
    assert stackctl.apply("--plan", "s.plan").actions == {"queue": "create"}


def test_a_policy_given_with_f_binds_a_rollback_and_a_saved_plan(stackctl, cloud):
    freeze = policy(require="false", message="frozen")
    for description in ("one", "two"):
        stackctl.apply(graph("s", nodes.role(description=description)))
    assert_refused(stackctl("rollback", "s", "--yes", freeze, status=1), "frozen")

    stackctl("plan", graph("s", nodes.role(description="three")), "--out", "s.plan")
    assert_refused(stackctl.apply("--plan", "s.plan", freeze, status=1), "frozen")
