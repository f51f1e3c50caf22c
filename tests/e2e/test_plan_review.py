"""A plan that a reviewer can approve, in each format."""

import json
import re

import pytest

from support import nodes
from support.checks import assert_refused
from support.golden import assert_golden
from support.manifests import graph, node
from support.objects import config_map, item, manifest

ANYWHERE = {"ipRanges": [{"cidrIP": "0.0.0.0/0"}]}
HOSTILE = "```\n</script><img src=x onerror=alert(1)> @everyone \x1b[2J"


def document(*statements):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | it for it in statements]}


def shop(is_widened):
    logs = {"Action": ["logs:CreateLogStream", "logs:PutLogEvents"], "Resource": "*"}
    actions = ["dynamodb:*", "iam:PassRole"] if is_widened else ["dynamodb:GetItem"]
    orders = {"Action": actions, "Resource": nodes.arn_of("table")}
    rules = [nodes.rule(443, **ANYWHERE), nodes.rule(22, **(ANYWHERE if is_widened else {}))]
    reader = nodes.role(
        "reader",
        name="log-reader",
        description="Reads ${role.status.roleID}",
        policies=["arn:aws:iam::aws:policy/AdministratorAccess"],
        assumeRolePolicyDocument=document({"Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"}),
    )
    return graph(
        "shop",
        nodes.vpc(),
        nodes.table(),
        nodes.role(inlinePolicies={"orders": document(logs, orders)}),
        nodes.security_group(ingressRules=rules[::-1] if is_widened else rules),
        *([reader] if is_widened else [nodes.queue()]),
    )


def steady(text):
    text = re.sub(r"\b(sg|vpc)-[0-9a-f]{17}", r"\1-ID", text)
    return re.sub(r"AROA[A-Z0-9]+", "ROLE-ID", re.sub(r"\b[0-9a-f]{64}\b", "DIGEST", text))


def test_every_format_shows_what_widens_and_a_saved_plan_prints_the_same(stackctl, cloud):
    stackctl.apply(shop(False))
    file = stackctl.write("shop.yaml", shop(True))
    for form, ending in [("text", "txt"), ("markdown", "md"), ("json", "json"), ("html", "html")]:
        planned = stackctl("plan", "-f", file, "-o", form, "--out", "saved.plan")
        shown = stackctl("show", "saved.plan", "-o", form, "--state", "nowhere")
        assert (shown.stdout, shown.calls) == (planned.stdout, [])
        # The rest of the page is its source files, as they are.
        own = re.sub(r"(?s)(<style>|<script>).*?(</style>|</script>)", r"\1\2", planned.stdout)
        assert_golden(f"review.{ending}", steady(own))
    assert_golden("review-summary.txt", steady(stackctl("show", "saved.plan", "--summary").stdout))
    stackctl.apply("--plan", "saved.plan")


def test_a_create_shows_its_fields_but_no_secret_and_names_where_unknowns_come_from(
    stackctl, cloud
):
    network = item(
        "net",
        manifest("kro.run/v1alpha1/Network", "net", spec={"zones": ["us-west-2a", "us-west-2b"]}),
    )
    group = nodes.security_group(vpcID="${net.status.vpcID}", description="${params.word}")
    stack = graph("s", network, group, params={"word": ""})
    plan = stackctl.plan(stack, "--set-secret", "word=open-sesame")
    fields = {it["path"]: it for it in plan.change("group")["newFields"]}
    assert fields["spec.description"]["to"] == "(sensitive)"
    assert fields["spec.vpcID"]["comesFrom"] == ["net"]
    gateway = {it["path"]: it for it in plan.change("net/gateway")["newFields"]}
    assert gateway["spec.vpc"]["comesFrom"] == ["net/vpc"]
    assert plan.change("group")["fields"] == []
    assert "open-sesame" not in plan.text


def test_each_change_outside_the_first_region_says_where_it_is(stackctl, cloud):
    far = nodes.queue("far", annotations={"region": "eu-west-1"})
    text = stackctl("plan", graph("s", nodes.queue("aNear"), far), "--summary").stdout
    heading, near, other = text.splitlines()[:3]
    assert "region us-west-2; account 123456789012, region eu-west-1" in heading
    assert "region" not in near
    assert other.endswith("in account 123456789012, region eu-west-1")


def test_a_cluster_is_named_and_its_text_goes_by_line(stackctl, kube):
    def stack(middle, verbs):
        text = "".join(f"line {it}\n" for it in (*range(9), middle, *range(10, 19)))
        rules = [{"apiGroups": [""], "resources": ["secrets"], "verbs": verbs}]
        role = manifest("rbac.authorization.k8s.io/v1/Role", "reader", rules=rules)
        return graph("s", item("map", config_map("map", {"text": text})), item("role", role))

    stackctl.apply(stack(9, ["get"]), "-n", kube.name)
    text = stackctl("plan", stack("nine", ["get", "delete"]), "-n", kube.name).stdout
    assert re.search(r"in cluster \S+ \(https://127\.0\.0\.1:\d+\)", text), text
    assert "- line 9\n        + line nine\n" in text
    assert text.count("= 7 lines unchanged") == 2
    assert "allows delete on secrets" in text


def test_a_type_of_cloud_control_is_reviewed_too(stackctl, cloud):
    rule = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "CidrIp": "0.0.0.0/0"}
    spec = {"GroupDescription": "ssh", "SecurityGroupIngress": [rule]}
    plan = stackctl.plan(graph("s", node("group", "AWS::EC2::SecurityGroup", spec)))
    (opened,) = plan.change("group")["access"]
    assert (opened["public"], opened["fromPort"], opened["who"]) == (True, 22, ["0.0.0.0/0"])


def policy(requirement):
    rules = [{"require": requirement, "message": "too wide"}]
    return manifest("stackctl.dev/v1alpha1/StackPolicy", "rules", spec={"rules": rules})


@pytest.mark.parametrize(
    ("requirement", "denied"),
    [
        ("!change.access.exists(a, a.public && a.type == 'ingress' && a.fromPort == 22)", "group"),
        ("!change.access.exists(a, 'iam:PassRole' in a.actions)", "role"),
        ("!change.access.exists(a, a.type == 'trust' && '*' in a.who)", "reader"),
        ("!change.losesData", "queue"),
    ],
)
def test_a_rule_can_read_it(stackctl, cloud, requirement, denied):
    stackctl.apply(shop(False))
    refused = stackctl.apply(shop(True), policy(requirement), status=1)
    assert_refused(refused, "too wide")
    assert [it["node"] for it in refused.json["errors"]] == [denied]


def test_a_rule_is_not_passed_by_a_policy_that_is_secret_or_not_known_yet(stackctl, cloud):
    rule = policy("!change.access.exists(a, a.broad)")
    wide = nodes.policy(policyDocument="${params.text}")
    secret = "text=" + nodes.policy_text(Action="*", Resource="*")
    refused = stackctl.apply(
        graph("s", wide, params={"text": ""}), rule, "--set-secret", secret, status=1
    )
    assert_refused(refused, "too wide")
    assert "Resource" not in refused.stdout.replace("Resource ", "")

    text = "${json.marshal({'Statement': [{'Effect': 'Allow', 'Action': '*', 'Resource': %s}]})}"
    late = nodes.policy(policyDocument=text % "queue.status.ackResourceMetadata.arn")
    stack = graph("s", nodes.queue(), late)
    assert stackctl.plan(stack, rule).change("policy")["policy"][0]["result"] == "pending"
    assert "too wide" in stackctl.apply(stack, rule, status=1).text
    assert cloud.census() == {"Queue": 1}


@pytest.mark.parametrize(("count", "says"), [(300, "fields are left out"), (1000, "did not fit")])
def test_markdown_fits_a_comment_and_says_what_was_cut(stackctl, cloud, count, says):
    names = [f"queue{it}" for it in range(count)]
    queues = [nodes.queue(it, queueName=f"{it}-{'x' * 60}", tags={"a": "b" * 200}) for it in names]
    public = nodes.queue("open", policy=document({"Principal": "*", "Action": "sqs:SendMessage"}))
    text = stackctl("plan", graph("s", *queues, public), "-o", "markdown").stdout
    assert len(text.encode()) <= 60000
    assert "This plan was cut" in text.splitlines()[2]
    assert says in text.splitlines()[2]
    assert "allows sqs:SendMessage to anyone" in text.rpartition("#### Becomes public")[2]
    assert len(re.findall(r"^```", text, re.MULTILINE)) % 2 == 0


def test_a_users_text_stays_text_in_the_new_parts(stackctl, cloud):
    stack = graph("s", nodes.queue(policy=document({"Principal": "*", "Action": HOSTILE})))
    assert "\x1b" not in stackctl("plan", stack).stdout
    page = stackctl("plan", stack, "-o", "html").stdout
    assert "<img" not in page
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert HOSTILE in data["risks"][0]["entries"][0]["text"]
    markdown = stackctl("plan", stack, "-o", "markdown").stdout
    assert "@everyone" in markdown
    assert "@everyone" not in re.sub(r"(?ms)^````\w*\n.*?^````$", "", markdown)


def test_show_refuses_what_is_no_plan(stackctl):
    assert_refused(
        stackctl("show", stackctl.write("a.yaml", graph("s")), status=1), "not a saved plan"
    )
