"""The AWS client: when it tries again, what it corrects, and what it makes of a reply."""

import base64
import datetime
import json
import time
from email.utils import formatdate
from urllib.parse import parse_qsl, urlsplit

import pytest
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from moto import settings as moto_settings

from cloud.faults import DroppedReplyError
from support.probe import call, reply

KEYS = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "eu-west-1"}
CREATE = call("secretsmanager", "CreateSecret", {"Name": "a"}, unrepeatable=True)
THROTTLED = reply({"__type": "ThrottlingException"}, 400)
FORGED = "\ufdd0unknown"


@pytest.fixture
def scripted(probe, serve):
    def start(*script):
        server = serve(*script)
        return probe(AWS_ENDPOINT_URL=server.url, **KEYS), server.requests

    return start


def s3_error(code, status, headers=None):
    return reply(f"<Error><Code>{code}</Code><Message>m</Message></Error>", status, headers)


def region_of(request):
    return request.headers["Authorization"].split("/")[2]


@pytest.mark.parametrize(
    "fault", [DroppedReplyError(), reply("", 500), reply("", 503), reply("<html/>")]
)
def test_after_an_uncertain_outcome_only_a_repeatable_call_is_resent(fault, scripted):
    client, requests = scripted(fault, fault, reply({"Name": "a"}))

    client.fails("uncertain", **CREATE)
    assert len(requests) == 1
    assert client.ok(**CREATE | {"unrepeatable": False}) == {"Name": "a"}
    assert requests[1].body == requests[2].body != requests[0].body  # by their tokens


def test_a_create_is_resent_after_throttling(scripted):
    client, requests = scripted(THROTTLED, reply("", 429), reply({}))
    client.ok(**CREATE)
    assert len(requests) == 3


def test_retries_after_server_faults_are_bounded(scripted):
    client, requests = scripted(reply("", 500))
    assert client.fails("uncertain", **call("kms", "ListKeys"))["code"] == "Http500"
    assert len(requests) == 5


def test_an_unreachable_endpoint_gives_one_clear_error(probe):
    error = probe(**KEYS).fails("unavailable", **CREATE)
    assert error["message"].startswith("secretsmanager CreateSecret: cannot reach 127.0.0.1:1")
    assert "AWS_ENDPOINT_URL" in error["hint"]


def test_refusals_keep_their_code_and_get_a_kind(scripted):
    ec2 = "<Response><Errors><Error><Code>{}</Code></Error></Errors></Response>".format
    route53 = "<InvalidChangeBatch><Messages><Message>m</Message></Messages></InvalidChangeBatch>"
    legacy = {"x-amzn-query-error": "AWS.SimpleQueueService.NonExistentQueue;Sender"}
    cases = [
        (reply({"__type": "a.b#QueueDoesNotExist"}, 400, legacy), "QueueDoesNotExist", "absent"),
        (reply("", 409, {"X-Amzn-ErrorType": "ResourceInUse:http://x"}), "ResourceInUse", "in-use"),
        (reply(ec2("InvalidGroup.Duplicate"), 400), "InvalidGroup.Duplicate", "exists"),
        (reply(ec2("UnauthorizedOperation"), 403), "UnauthorizedOperation", "denied"),
        (reply(ec2("InsufficientHostCapacity"), 500), "InsufficientHostCapacity", "limit"),
        (reply(route53, 400), "InvalidChangeBatch", "invalid"),
        (s3_error("PreconditionFailed", 412), "PreconditionFailed", "conflict"),
        (s3_error("InvalidAccessKeyId", 403), "InvalidAccessKeyId", "credentials"),
        (reply("<html>nothing here</html>", 404), "Http404", "failed"),
    ]
    client, requests = scripted(*(answer for answer, _, _ in cases))
    for _, code, kind in cases:
        assert client.fails(kind, **call("kms", "ListKeys"))["code"] == code
    assert len(requests) == len(cases)


def test_a_rejected_signature_is_not_quoted(scripted):
    message = "Wrong.\n\nThe Canonical String for this request should have been\ntoken:hush"
    client, _ = scripted(reply({"__type": "InvalidSignatureException", "message": message}, 400))
    error = client.fails("credentials", **call("kms", "ListKeys"))
    assert error["message"] == "kms ListKeys: InvalidSignatureException: Wrong."


def test_bad_input_is_named_and_nothing_is_sent(scripted):
    client, requests = scripted(reply())
    cases = {
        "CidrBlok is not known": call("ec2", "CreateVpc", {"CidrBlok": "x"}),
        "VpcId is required": call("ec2", "DeleteVpc", {"VpcId": None}),
        "Filters[0].Values must be a list": call(
            "ec2", "DescribeVpcs", {"Filters": [{"Values": "a"}]}
        ),
        "MaxResults must be a whole number": call("ec2", "DescribeVpcs", {"MaxResults": 5.5}),
        "without NUL": call("ec2", "DeleteVpc", {"VpcId": "a\0b"}),
        "Key cannot be empty": call("s3", "GetObject", {"Bucket": "b", "Key": ""}),
        "name cannot be empty, . or ..": call("eks", "DeleteCluster", {"name": ".."}),
        "not known yet": call("sqs", "TagQueue", {"QueueUrl": "u", "Tags": {FORGED: "x"}}),
        "not the name of an AWS region": call("kms", "ListKeys", region="a.invalid/"),
        "tables lack": call("kms", "Frobnicate"),
    }
    for complaint, arguments in cases.items():
        assert complaint in client.fails("invalid", **arguments)["message"]
    assert requests == []


def test_a_reply_cannot_forge_a_placeholder(scripted):
    entry = f"<entry><key>{FORGED}</key><value>x</value></entry>"
    result = "GetTopicAttributesResult"
    xml = f"<R><{result}><Attributes>{entry}</Attributes></{result}></R>"
    client, _ = scripted(reply({"Tags": {FORGED: "x"}}), reply(xml))

    assert client.ok(**call("sqs", "ListQueueTags", {"QueueUrl": "u"})) == {"Tags": {}}
    assert client.ok(**call("sns", "GetTopicAttributes", {"TopicArn": "a"})) == {"Attributes": {}}


@pytest.mark.parametrize(
    ("arguments", "body"),
    [
        (call("ec2", "DescribeVpcs"), "<html><body>Sign in</body></html>"),
        (call("ec2", "DescribeVpcs"), ""),
        (call("ec2", "DescribeVpcs"), '<!DOCTYPE a [<!ENTITY b "c">]><DescribeVpcsResponse/>'),
        (call("ec2", "DescribeVpcs"), "<aResponse>" * 99 + "</aResponse>" * 99),
        (call("rds", "DescribeDBInstances"), "<OtherResponse/>"),
        (call("cloudfront", "ListDistributions"), "<html/>"),
        (call("kms", "ListKeys"), {"Keys": "none"}),
    ],
)
def test_a_foreign_reply_is_not_an_empty_list(arguments, body, scripted):
    client, _ = scripted(reply(body))
    client.fails("uncertain", **arguments, unrepeatable=True)


def test_pages_are_followed_to_the_end(scripted):
    def page(key, marker=None):
        return reply({"Keys": [{"KeyId": key}], "Truncated": bool(marker), "NextMarker": marker})

    client, requests = scripted(page("a", "1"), page("b", "2"), page("c"), page("d", "stuck"))
    listing = call("kms", "ListKeys", {"Limit": 1}, items="Keys")

    assert [key["KeyId"] for key in client.ok(**listing)] == ["a", "b", "c"]
    assert json.loads(requests[2].body) == {"Limit": 1, "Marker": "2"}
    assert "never end" in client.fails("failed", **listing)["message"]


def test_a_page_may_hang_on_several_tokens(scripted):
    def page(tokens):
        return reply(f"<R><IsTruncated>{bool(tokens)}</IsTruncated>{tokens}</R>")

    name = "<NextRecordName>{}</NextRecordName>".format
    client, requests = scripted(
        page(name("a") + "<NextRecordIdentifier>i</NextRecordIdentifier>"),
        page(name("b")),
        page(""),
    )
    client.ok(**call("route53", "ListResourceRecordSets", {"HostedZoneId": "Z"}, items="x"))
    assert [it.query_string for it in requests] == ["", "name=a&identifier=i", "name=b"]
    assert region_of(requests[0]) == "us-east-1"


def test_a_wrong_clock_is_corrected(scripted):
    ahead = time.time() + 7200
    date = {"Date": formatdate(ahead, usegmt=True)}
    client, requests = scripted(s3_error("RequestTimeTooSkewed", 403, date), reply(headers=date))

    client.ok(**call("s3", "DeleteBucket", {"Bucket": "b"}, unrepeatable=True))
    signed = datetime.datetime.strptime(requests[1].headers["X-Amz-Date"], "%Y%m%dT%H%M%S%z")
    assert abs(signed.timestamp() - ahead) < 600


def test_a_bucket_is_followed_to_its_region(scripted):
    moved = s3_error("PermanentRedirect", 301, {"x-amz-bucket-region": "ap-south-1"})
    location = reply("<LocationConstraint>ap-south-1</LocationConstraint>")
    client, requests = scripted(moved, location, location, moved)

    for _ in range(2):
        found = client.ok(**call("s3", "GetBucketLocation", {"Bucket": "far"}))
        assert found == {"LocationConstraint": "ap-south-1"}
    client.fails("invalid", **call("s3", "CreateBucket", {"Bucket": "far"}))
    assert [region_of(it) for it in requests] == ["eu-west-1", *["ap-south-1"] * 2, "eu-west-1"]


def test_the_eks_token_is_the_one_that_botocore_would_sign(probe):
    token = probe(**KEYS, AWS_SESSION_TOKEN="a/b+c=").ok("eks_token", cluster="prod")
    prefix, encoded = token.split(".")
    url = urlsplit(base64.urlsafe_b64decode(encoded + "==").decode())
    query = dict(parse_qsl(url.query))

    address = "http://127.0.0.1:1/?Action=GetCallerIdentity&Version=2011-06-15"
    request = AWSRequest("GET", address, {"x-k8s-aws-id": "prod"})
    request.context["timestamp"] = query["X-Amz-Date"]
    signer = SigV4QueryAuth(Credentials("key", "secret", "a/b+c="), "sts", "eu-west-1", 60)
    signer._modify_request_before_signing(request)
    text = signer.string_to_sign(request, signer.canonical_request(request))

    assert prefix == "k8s-aws-v1"
    assert query.pop("X-Amz-Signature") == signer.signature(text, request)
    assert query == dict(parse_qsl(urlsplit(request.url).query))


def test_motos_own_check_accepts_the_right_secret_only(moto, probe, monkeypatch):
    iam = moto.client("iam")
    iam.create_user(UserName="signer")
    statement = {"Effect": "Allow", "Action": "*", "Resource": "*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    iam.put_user_policy(UserName="signer", PolicyName="all", PolicyDocument=policy)
    key = iam.create_access_key(UserName="signer")["AccessKey"]
    monkeypatch.setattr(moto_settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)

    identity = {"AWS_ACCESS_KEY_ID": key["AccessKeyId"]}
    right = probe(**identity, AWS_SECRET_ACCESS_KEY=key["SecretAccessKey"])
    wrong = probe(**identity, AWS_SECRET_ACCESS_KEY="wrong")
    for arguments in (
        call("sns", "CreateTopic", {"Name": "signed"}),
        call("sqs", "CreateQueue", {"QueueName": "signed"}),
        call("s3", "CreateBucket", {"Bucket": "signed"}, region="us-east-1"),
    ):
        assert wrong.fails("credentials", **arguments)["code"] == "SignatureDoesNotMatch"
        right.ok(**arguments)
