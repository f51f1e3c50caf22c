"""CloudFormation templates: their language, and what they become."""

import json
import shutil

import pytest

from cloud.standin import ACCOUNT, REGION
from support.checks import assert_in_order, assert_refused, assert_settled, calls_to
from support.cloud_nodes import POLICY, model_of
from support.templates import QUEUE, resource, template, yaml_template

FUNCTIONS = {
    "!Ref Env": "prod",
    "!Sub '${Env}-${AWS::Region}-${!Literal}'": f"prod-{REGION}-${{Literal}}",
    "!Sub ['${A}/${Jobs.QueueName}', {A: !Ref AWS::AccountId}]": f"{ACCOUNT}/jobs",
    "!Join ['+', !Split [',', 'a,,b']]": "a++b",
    "!Join ['+', !Split ['o', !GetAtt Jobs.QueueName]]": "j+bs",
    "!Select [1, !Ref Sizes]": "20",
    "!Select [5, !Split [':', !GetAtt [Jobs, Arn]]]": "jobs",
    "!Select [0, !GetAZs '']": f"{REGION}a",
    "!Join [' ', !Cidr [10.0.0.0/16, 2, 8]]": "10.0.0.0/24 10.0.1.0/24",
    "!Select [2, !Cidr ['2001:db8::/56', 3, 64]]": "2001:db8:0:2::/64",
    "!FindInMap [Tiers, !Ref Env, Size]": "1.10",
    "!FindInMap [Tiers, test, Size, {DefaultValue: none}]": "none",
    "!If [IsBig, big, !Ref Absent]": "big",
    "!Join ['', [a, !If [IsSmall, b, !Ref AWS::NoValue], c]]": "ac",
    "!Base64 hello": "aGVsbG8=",
    "{'Fn::Base64': !GetAtt Jobs.QueueName}": "am9icw==",
    "{'Fn::Length': !Ref Sizes}": "2",
    "{'Fn::ToJsonString': {a: [1, !GetAtt Jobs.QueueName]}}": '{"a":[1,"jobs"]}',
    "!Sub '${AWS::StackName} ${AWS::Partition} ${AWS::URLSuffix}'": "shop aws amazonaws.com",
    "!Select [1, !Split [/, !Ref AWS::StackId]]": "shop",
    "!Ref Image": "ami-1",
    "!ImportValue theirs": "from CloudFormation",
    "'${not.an.expression} $${x'": "${not.an.expression} $${x",
    "012345678901": "012345678901",
}


def test_the_functions_give_what_the_reference_says(stackctl, cloud):
    cloud.cloud_control.parameters["/images/latest"] = "ami-1"
    cloud.cloud_control.exports["theirs"] = "from CloudFormation"
    outputs = "".join(
        f"\n          Out{i}:\n            Value: {it}" for i, it in enumerate(FUNCTIONS)
    )
    stack = yaml_template(stackctl, f"""
        Transform: AWS::LanguageExtensions
        Parameters:
          Env: {{Type: String, AllowedValues: [test, prod]}}
          Sizes: {{Type: List<Number>, Default: '10, 20'}}
          Image: {{Type: 'AWS::SSM::Parameter::Value<String>', Default: /images/latest}}
        Mappings:
          Tiers: {{prod: {{Size: 1.10}}}}
        Conditions:
          IsSmall: !Not [!Condition IsBig]
          IsBig: !And [!Equals [!Ref Env, prod], !Or [!Equals [1, 2], !Equals ['true', true]]]
        Resources:
          Jobs: {{Type: AWS::SQS::Queue, Properties: {{QueueName: jobs}}}}
          Absent: {{Type: AWS::SQS::Queue, Condition: IsSmall}}
        Outputs:{outputs}
        """)  # fmt: skip
    assert stackctl("validate", *stack).calls == []
    applied = stackctl.apply(*stack, "--set=Env=prod")
    assert (
        dict(
            zip(FUNCTIONS, (applied.outputs[f"Out{i}"] for i in range(len(FUNCTIONS))), strict=True)
        )
        == FUNCTIONS
    )
    assert applied.actions == {"Jobs": "create"}
    assert_settled(stackctl, *stack, "--set=Env=prod")


def test_values_take_the_types_of_their_properties(stackctl, cloud):
    stack = yaml_template(stackctl, """
        Parameters:
          Delay: {Type: Number, Default: 30}
        Resources:
          1st:
            Type: AWS::SQS::Queue
            Properties:
              DelaySeconds: !Ref Delay
              FifoQueue: 'true'
              VisibilityTimeout: ''
              SqsManagedSseEnabled: yes
          function:
            Type: AWS::DynamoDB::Table
            Properties:
              AttributeDefinitions: [{AttributeName: y, AttributeType: N}]
              KeySchema: [{AttributeName: y, KeyType: HASH}]
              Tags:
                - {Key: a, Value: 2.0}
                - {Key: b, Value: true}
                - {Key: c, Value: !GetAtt 1st.DelaySeconds}
        Outputs:
          Table: {Value: !Ref function}
        """)  # fmt: skip
    assert stackctl.apply(*stack).outputs["Table"].startswith("shop-function-")
    queue, table = model_of(cloud, "AWS::SQS::Queue"), model_of(cloud, "AWS::DynamoDB::Table")
    assert (queue["DelaySeconds"], queue["FifoQueue"], queue["SqsManagedSseEnabled"]) == (
        30,
        True,
        True,
    )
    assert "VisibilityTimeout" not in queue
    assert queue["QueueName"].endswith(".fifo")
    assert table["AttributeDefinitions"] == [{"AttributeName": "y", "AttributeType": "N"}]
    assert [it["Value"] for it in table["Tags"][:3]] == ["2.0", "true", "30"]


def test_a_loop_makes_resources_and_outputs(stackctl, cloud):
    queue = resource("SQS::Queue", {"QueueName": {"Fn::Sub": "q-${Job}"}})
    loop = {"Fn::ForEach::Queues": ["Job", {"Ref": "Jobs"}, {"Queue&{Job}": queue}]}
    outputs = {
        "Fn::ForEach::Names": ["Job", {"Ref": "Jobs"}, {"Name&{Job}": {"Value": {"Ref": "Job"}}}]
    }
    stack = template(
        stackctl,
        loop,
        Transform="AWS::LanguageExtensions",
        Parameters={"Jobs": {"Type": "CommaDelimitedList"}},
        Outputs=outputs,
    )
    stackctl("validate", *stack)
    applied = stackctl.apply(*stack, "--set=Jobs=e-mail,sms")
    assert set(applied.actions) == {"Queueemail", "Queuesms"}
    assert applied.outputs == {"Nameemail": "e-mail", "Namesms": "sms"}


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("Type: AWS::SQS::Queu", "did you mean Queue"),
        ("Properties: {DelaySecond: 1}", "Properties.DelaySecond"),
        ("Properties: {DelaySeconds: soon}", "expected an integer"),
        ("Properties: {QueueName: !Ref Othr}", "did you mean Other?"),
        ("Properties: {QueueName: !GetAtt Other.Ann}", "did you mean Arn?"),
        ("Properties: {QueueName: !Sub '${Othr.Arn}'}", "did you mean Other?"),
        ("Properties: {QueueName: !If [Never, a, b]}", "no condition"),
        ("Properties: {QueueName: !Select [2, [a, b]]}", "no item 2"),
        ("Properties: {QueueName: {'Fn::Jion': ['', []]}}", "Fn::Join"),
        ("Properties: {QueueName: !Ref Jobs}", "Jobs"),
        ("Properties: {QueueName: }", "QueueName has no value"),
        ("DependsOn: Othr", "did you mean Other?"),
        ("DeletionPolicy: retain", "must be Delete, Retain"),
        ("DeletionPolice: Retain", "did you mean DeletionPolicy?"),
        ("CreationPolicy: {ResourceSignal: {}}", "needs the CloudFormation service"),
        ("Metadata: {'AWS::CloudFormation::Init': {}}", "cfn-init"),
        ("Properties: {'Fn::Transform': {Name: AWS::Include}}", "macro"),
        ("Type: AWS::CloudFormation::WaitCondition", "needs the CloudFormation service"),
        ("Type: AWS::IAM::AccessKey", "only CloudFormation can"),
    ],
)
def test_a_mistake_is_shown_at_its_line(stackctl, lines, words):
    rest = "" if lines.startswith("Type") else "    Type: AWS::SQS::Queue\n"
    text = f"Resources:\n  Other: {{Type: AWS::SQS::Queue}}\n  Jobs:\n    {lines}\n{rest}"
    (error,) = stackctl("validate", "-o", "json", *yaml_template(stackctl, text), status=1).json[
        "errors"
    ]
    assert (error["file"], error["line"]) == ("shop.yaml", 4)
    assert words in error["message"] + error.get("hint", "")


def test_sam_and_a_template_that_was_cut_short_are_refused(stackctl, cloud):
    assert_refused(
        stackctl.apply(*template(stackctl, Transform="AWS::Serverless-2016-10-31"), status=1),
        "SAM",
        "get-template",
    )
    assert_refused(
        stackctl.apply(*yaml_template(stackctl, "Description: x\nResources:\n"), status=1),
        "needs Resources",
    )
    assert_refused(stackctl.apply(*template(stackctl, file="template.json"), status=1), "--name")


@pytest.mark.parametrize(
    ("declared", "value", "words"),
    [
        ({"Type": "String"}, None, "--set P=VALUE"),
        ({"Type": "Number"}, "many", "not a number"),
        ({"Type": "Number", "MaxValue": "5"}, "6", "MaxValue"),
        ({"Type": "String", "MinLength": 3}, "éé", "MinLength"),
        (
            {"Type": "String", "AllowedPattern": "[a-z]+", "ConstraintDescription": "letters only"},
            "a1",
            "letters only",
        ),
        ({"Type": "CommaDelimitedList", "AllowedValues": ["a", "b"]}, "a,c", "AllowedValues"),
        ({"Type": "String"}, "forbidden", "not that one"),
    ],
)
def test_a_parameter_meets_its_constraints_and_the_rules(stackctl, cloud, declared, value, words):
    rule = {
        "Assertions": [
            {
                "Assert": {"Fn::Not": [{"Fn::Contains": [["forbidden"], {"Ref": "P"}]}]},
                "AssertDescription": "not that one",
            }
        ]
    }
    stack = template(stackctl, Parameters={"P": declared}, Rules={"Sane": rule})
    stackctl("validate", *stack)
    assert_refused(
        stackctl.apply(*stack, *([f"--set=P={value}"] if value else []), status=1), words
    )


@pytest.mark.parametrize(
    "content",
    [
        [
            {"ParameterKey": "A", "ParameterValue": "1"},
            {"ParameterKey": "B", "ParameterValue": "x"},
        ],
        ["A=1", "B=x"],
        {"Parameters": {"A": 1, "B": "x"}},
    ],
)
def test_a_parameter_file_is_read_as_the_aws_cli_does(stackctl, cloud, content):
    stack = template(
        stackctl,
        Parameters={it: {"Type": "String"} for it in "AB"},
        Outputs={"Both": {"Value": {"Fn::Sub": "${A}${B}"}}},
    )
    file = stackctl.write("values.json", json.dumps(content))
    assert stackctl.apply(*stack, f"--parameters=file://{file}", "--set=B=y").outputs == {
        "Both": "1y"
    }
    assert (
        'no stack has a parameter "C"'
        in stackctl.plan(*stack, "--parameters", file, "--set=C=1", status=1).text
    )


def test_no_echo_and_dynamic_references_are_secrets(stackctl, cloud):
    secrets = {
        "TYPED": "typed-by-the-user",
        "DEFAULT": "default-in-the-file",
        "STORED": "kept-in-the-manager",
        "SECURE": "kept-in-a-parameter",
    }
    cloud.client("secretsmanager").create_secret(
        Name="app", SecretString=json.dumps({"key": secrets["STORED"]})
    )
    cloud.client("ssm").put_parameter(Name="/app", Type="SecureString", Value=secrets["SECURE"])
    variables = {
        "TYPED": {"Fn::If": ["Given", {"Ref": "Typed"}, "none"]},
        "DEFAULT": {"Ref": "Fallback"},
        "STORED": {"Fn::Join": ["", ["{{resolve:secretsmanager:", "app", ":SecretString:key}}"]]},
        "SECURE": "{{resolve:ssm-secure:/app}}",
    }
    function = resource(
        "Lambda::Function",
        {"Role": "arn:role", "Code": {"ZipFile": "x"}, "Environment": {"Variables": variables}},
    )
    parameters = {
        "Typed": {"Type": "String", "NoEcho": True},
        "Fallback": {"Type": "String", "NoEcho": "true", "Default": secrets["DEFAULT"]},
    }
    given = {"Given": {"Fn::Not": [{"Fn::Equals": [{"Ref": "Typed"}, ""]}]}}
    stack = (
        *template(
            stackctl,
            {"Handler": function},
            Parameters=parameters,
            Conditions=given,
            Outputs={"Echo": {"Value": {"Ref": "Typed"}}},
        ),
        f"--set=Typed={secrets['TYPED']}",
    )

    seen = [stackctl("render", *stack).text, stackctl.apply(*stack, "-v").text]
    assert model_of(cloud, "AWS::Lambda::Function")["Environment"]["Variables"] == secrets
    assert_settled(stackctl, *stack)
    model_of(cloud, "AWS::Lambda::Function")["Environment"]["Variables"]["STORED"] = "changed"
    seen += [
        stackctl.plan(*stack, "--out=saved").text,
        (stackctl.folder / "saved").read_text(),
        stackctl("drift", "shop", status=2).text,
    ]
    seen += [stackctl.apply(*stack).text, stackctl("state", "export").text]
    assert [it for it in secrets.values() if it in "".join(seen)] == []


def test_a_policy_for_several_roles_is_a_node_for_each(stackctl, cloud):
    def with_roles(*names):
        roles = {it: resource("IAM::Role", {"AssumeRolePolicyDocument": POLICY}) for it in "AB"}
        policy = resource(
            "IAM::Policy",
            {
                "PolicyName": "read",
                "PolicyDocument": POLICY,
                "Roles": [{"Ref": it} for it in names],
            },
        )
        return template(stackctl, roles | {"Read": policy, "Jobs": QUEUE | {"DependsOn": "Read"}})

    applied = stackctl.apply(*with_roles("A", "B"))
    *policies, queue = [it for it in applied.writes if it.params["TypeName"] != "AWS::IAM::Role"]
    assert len(policies) == 2
    assert_in_order(policies[1], queue)
    assert_settled(stackctl, *with_roles("B", "A"))
    assert [it.operation for it in stackctl.apply(*with_roles("B")).writes] == ["DeleteResource"]
    assert [it["RoleName"][:7] for it in cloud.models("AWS::IAM::RolePolicy").values()] == [
        "shop-b-"
    ]


def test_what_is_retained_keeps_only_data_with_it(stackctl, cloud):
    logs = {"LogGroupName": {"Fn::Sub": "/of/${Cluster}"}, "KmsKeyId": {"Fn::GetAtt": "Key.Arn"}}
    resources = {
        "Key": resource("KMS::Key"),
        "Cluster": resource("ECS::Cluster"),
        "Logs": resource("Logs::LogGroup", logs, DeletionPolicy="Retain"),
        "Disk": resource(
            "EC2::Volume", {"AvailabilityZone": "us-west-2a"}, DeletionPolicy="Snapshot"
        ),
        "Scratch": resource("RDS::DBCluster", DeletionPolicy="Delete"),
    }
    assert (
        "cannot take a final snapshot of Disk"
        in stackctl.apply(*template(stackctl, resources)).text
    )
    stackctl.delete("shop")
    assert set(cloud.inventory()) == {"AWS::KMS::Key", "AWS::Logs::LogGroup", "AWS::EC2::Volume"}
    assert (
        cloud.client("rds").describe_db_cluster_snapshots(SnapshotType="manual")[
            "DBClusterSnapshots"
        ]
        == []
    )


def test_a_changed_logical_id_is_a_move(stackctl, cloud):
    def named(vpc, table):
        routes = resource("EC2::RouteTable", {"VpcId": {"Ref": vpc}})
        return template(
            stackctl,
            {
                vpc: resource("EC2::VPC", {"CidrBlock": "10.0.0.0/16"}),
                table: routes,
                f"{vpc}Jobs": QUEUE,
            },
        )

    stackctl.apply(*named("Net", "Routes"))
    before = cloud.inventory()
    assert set(stackctl.apply(*named("Main", "Table")).actions.values()) == {"move"}
    assert cloud.inventory() == before
    assert_settled(stackctl, *named("Main", "Table"))


def test_a_nested_template_is_read_from_its_file(stackctl, cloud):
    queue = resource("SQS::Queue", {"QueueName": {"Fn::Sub": "${Stem}-inner"}})
    export = {"Value": {"Fn::GetAtt": "Jobs.QueueName"}, "Export": {"Name": "inner-name"}}
    template(
        stackctl,
        {"Jobs": queue},
        file="parts/inner.json",
        Parameters={"Stem": {"Type": "String"}},
        Outputs={"Name": export},
    )
    inner = resource(
        "CloudFormation::Stack",
        {
            "TemplateURL": "parts/inner.json",
            "Parameters": {"Stem": {"Fn::GetAtt": "Jobs.QueueName"}},
        },
    )
    resources = {"Jobs": resource("SQS::Queue", {"QueueName": "outer"}), "Inner": inner}
    applied = stackctl.apply(
        *template(
            stackctl, resources, Outputs={"Name": {"Value": {"Fn::GetAtt": "Inner.Outputs.Name"}}}
        )
    )
    assert (set(applied.actions), applied.outputs["Name"]) == (
        {"Jobs", "Inner/Jobs"},
        "outer-inner",
    )
    reader = template(
        stackctl, file="reader.json", Outputs={"Read": {"Value": {"Fn::ImportValue": "inner-name"}}}
    )
    assert stackctl.apply(*reader).outputs == {"Read": "outer-inner"}

    template(
        stackctl,
        {"Jobs": resource("SQS::Queue", {"QueueNam": "x"})},
        file="parts/inner.json",
        Parameters={"Stem": {"Type": "String"}},
    )
    assert (
        "parts/inner.json:6"
        in stackctl("validate", *template(stackctl, resources), status=1).stderr
    )
    itself = resource("CloudFormation::Stack", {"TemplateURL": "shop.json"})
    assert (
        "hold itself"
        in stackctl("validate", *template(stackctl, {"A": itself, "B": itself}), status=1).stderr
    )


@pytest.mark.slow
def test_a_template_that_grows_without_bound_is_refused(stackctl):
    body = {"Q${A}${B}${C}${D}": QUEUE}
    for name in "ABCD":
        body = {f"Fn::ForEach::{name}": [name, [f"x{it}" for it in range(300)], body]}
    assert "limit" in stackctl("validate", *template(stackctl, body), status=1).stderr


def test_a_lost_state_is_made_good(stackctl, cloud):
    stack = template(stackctl, {"Jobs": QUEUE, "Net": resource("EC2::VPC")})
    stackctl.apply(*stack)
    shutil.rmtree(stackctl.folder / ".stackctl")
    assert calls_to(stackctl.apply(*stack, "--adopt"), "CreateResource") == []


@pytest.mark.parametrize("arguments", ["15, 0", "33, 0", "24, 256", "24, -1"])
def test_a_subnet_must_lie_within_its_range(stackctl, arguments):
    assert (
        "has no /"
        in stackctl("eval", f"string(cidr('10.0.0.0/16').subnet({arguments}))", status=1).stderr
    )
