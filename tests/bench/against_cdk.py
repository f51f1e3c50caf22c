"""The rows for templates: beside the `cdk` command, and beside cfn-lint."""

import json
import os

from bench.command_lines import aws_environment
from bench.measure import run
from bench.report import medians, ratio, table, target
from cloud.standin import ACCOUNT, Cloud
from support.binary import ROOT
from support.templates import resource

CDK = ROOT / ".tools/cdk"
CFN_LINT = ROOT / ".tools/cfn-lint/bin/cfn-lint"
ASSEMBLY = CDK / "out/events-1"
RESOURCE_COUNT = 500


def deploy_with_cdk(cloud, folder):
    """Against moto's own CloudFormation, which passes over the types that it does not know."""
    cloud.reset(plain=True)
    # moto misreads the URL of a template that is at 127.0.0.1.
    environment = aws_environment(cloud.url.replace("127.0.0.1", "localhost"), folder) | {
        "PATH": f"{ROOT}/.tools/node/bin:{os.defpath}",
        "CDK_DISABLE_CLI_TELEMETRY": "true",
        "CDK_DISABLE_VERSION_CHECK": "true",
        "AWS_S3_FORCE_PATH_STYLE": "true",
    }
    cdk = [CDK / "node_modules/.bin/cdk", "--no-notices", "--ci"]
    run([*cdk, "bootstrap", f"aws://{ACCOUNT}/{environment['AWS_REGION']}"], folder, environment)
    return run(
        [*cdk, "deploy", "--app", ASSEMBLY, "--require-approval=never"], folder, environment
    )[0]


def deploy_with_stackctl(settings, cloud, folder):
    cloud.reset()
    return run(
        [settings.stackctl, "apply", "--yes", "-f", ASSEMBLY],
        folder,
        aws_environment(cloud.url, folder),
    )[0]


def deployment(settings, folder):
    cloud, ours, theirs = Cloud(), [], []
    try:
        for turn in range(settings.rounds):
            (folder / str(turn)).mkdir()
            ours.append(deploy_with_stackctl(settings, cloud, folder / str(turn)))
            assert cloud.census()["AWS::StepFunctions::StateMachine"] == 1
            theirs.append(deploy_with_cdk(cloud, folder / str(turn)))
    finally:
        cloud.stop()
    ours, theirs = medians(ours), medians(theirs)
    table("Deploying a CDK app of events and a state machine", {"stackctl": ours, "cdk": theirs})
    target("times less CPU", ratio("CPU s", theirs, ours), at_least=20)
    target("times less memory", ratio("peak MiB", theirs, ours), at_least=10)


def large_template():
    resources = {}
    for index in range(RESOURCE_COUNT // 4):
        arn = {"Fn::GetAtt": [f"Queue{index}", "Arn"]}
        resources |= {
            f"Queue{index}": resource(
                "SQS::Queue",
                {
                    "QueueName": {"Fn::Sub": f"${{AWS::StackName}}-{index}"},
                    "MessageRetentionPeriod": 600,
                },
            ),
            f"Topic{index}": resource("SNS::Topic"),
            f"Link{index}": resource(
                "SNS::Subscription",
                {"TopicArn": {"Ref": f"Topic{index}"}, "Protocol": "sqs", "Endpoint": arn},
            ),
            f"Where{index}": resource("SSM::Parameter", {"Type": "String", "Value": arn}),
        }
    return {"Resources": resources}


def validation(settings, folder):
    (folder / "large.json").write_text(json.dumps(large_template(), indent=1))
    environment, ours, theirs = {"HOME": str(folder)}, [], []
    for _ in range(settings.rounds):
        ours.append(
            run([settings.stackctl, "validate", "-f", "large.json"], folder, environment)[0]
        )
        theirs.append(
            run([CFN_LINT, "--non-zero-exit-code=error", "-t", "large.json"], folder, environment)[
                0
            ]
        )
    ours, theirs = medians(ours), medians(theirs)
    table(
        f"Validating a template of {RESOURCE_COUNT} resources",
        {"stackctl": ours, "cfn-lint": theirs},
    )
    target("times as fast", ratio("seconds", theirs, ours), at_least=10)
