"""Every operation in the tables, with every member set, against botocore as the oracle."""

import base64
import datetime
import json
import random
import re
import zlib
from urllib.parse import parse_qsl
from xml.etree.ElementTree import canonicalize

import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest, HeadersDict
from botocore.credentials import Credentials
from botocore.parsers import create_parser
from botocore.serialize import create_serializer

from cloud.encode import encode_result
from cloud.wire import operation_model
from support.binary import ROOT
from support.probe import call, reply

LISTS = sorted((ROOT / "src/aws/model").glob("*.operations"))
KEYS = Credentials("AKIDEXAMPLE", "secret/with+signs", "token==")
AWKWARD = "a b&<c>\"'+/%20=?#é"
MOMENT = datetime.datetime(2031, 2, 3, 4, 5, 6, tzinfo=datetime.timezone.utc)
GRANTEE = re.compile(rb"<Grantee>(.*?)<xsi:type>.*?</xsi:type>")  # its type is an attribute
# The client computes the first three. botocore has its own idea of the others.
LEFT_OUT = {"ChecksumAlgorithm", "ChecksumCRC32", "ContentLength", "SourceRegion", "Expires"}


def sample(shape, generator):
    number = generator.randrange(1000)
    match shape.type_name:
        case "structure":
            members = [item for item in shape.members.items() if item[0] not in LEFT_OUT]
            members = [generator.choice(members)] if shape.is_tagged_union else members
            return {name: sample(member, generator) for name, member in members}
        case "list":
            return [sample(shape.member, generator) for _ in range(generator.choice((0, 1, 2, 2)))]
        case "map":
            return {f"key{number}-{at}": sample(shape.value, generator) for at in range(2)}
        case "string":
            in_header = shape.serialization.get("location") in ("header", "headers")
            return f"{number}{AWKWARD[:-1] if in_header else AWKWARD}"
    scalars = {"boolean": number % 2 == 0, "timestamp": MOMENT, "blob": b"\0\xc3\xa9%d" % number}
    return scalars.get(
        shape.type_name, number + 0.1 if shape.type_name in "float double" else number
    )


def as_json(value):
    def convert(item):
        if isinstance(item, bytes):
            return base64.b64encode(item).decode()
        return item.strftime("%Y-%m-%dT%H:%M:%SZ")

    return json.loads(json.dumps(value, default=convert))


def meaning_of(body, protocol):
    if isinstance(body, dict):
        return {name: str(value) for name, value in body.items()}
    if protocol in ("query", "ec2"):
        return dict(parse_qsl(body.decode(), keep_blank_values=True))
    if body[:1] == b"<":
        return canonicalize(body.decode())
    return json.loads(body) if body[:1] == b"{" else body


def check_request(model, parameters, sent):
    protocol = model.metadata["protocol"]
    wanted = create_serializer(protocol, False).serialize_to_request(parameters, model)
    path, _, fixed_query = wanted["url_path"].partition("?")
    query = parse_qsl(fixed_query, keep_blank_values=True)
    for name, values in dict(wanted["query_string"]).items():
        query += [(name, str(it)) for it in (values if isinstance(values, list) else [values])]

    assert (sent.method, sent.path) == (wanted["method"], path)
    assert sorted(sent.query) == sorted(query)
    assert meaning_of(sent.body, protocol) == meaning_of(wanted["body"], protocol)
    wanted["headers"].pop("x-amzn-query-mode", None)  # asks SQS for its older error codes
    for name, value in wanted["headers"].items():
        assert sent.headers[name].encode("latin-1").decode() == value
    if model.http_checksum.get("requestChecksumRequired"):
        assert base64.b64decode(sent.headers["x-amz-checksum-crc32"]) == zlib.crc32(
            sent.body
        ).to_bytes(4, "big")


def check_signature(model, sent):
    if model.auth_type == "none":
        assert "Authorization" not in sent.headers
        return
    _, names, signature = (it.split("=")[1] for it in sent.headers["Authorization"].split(", "))
    headers = {name: sent.headers[name].encode("latin-1").decode() for name in names.split(";")}
    assert {name.lower() for name in sent.headers if "x-amz" in name.lower()} <= headers.keys()
    url = f"http://{sent.headers['Host']}{sent.path}?{sent.query_string}"
    request = AWSRequest(sent.method, url, headers, sent.body)
    request.context["timestamp"] = sent.headers["X-Amz-Date"]
    name = model.service_model.signing_name
    signer = (S3SigV4Auth if name == "s3" else SigV4Auth)(KEYS, name, "us-east-1")
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert signature == signer.signature(text, request)


def parsed_by_botocore(model, answer):
    response = {
        "status_code": answer.status,
        "headers": HeadersDict(answer.headers),
        "body": answer.body,
    }
    parsed = create_parser(model.metadata["protocol"]).parse(response, model.output_shape)
    del parsed["ResponseMetadata"]
    for stream in ("Body", "Payload"):  # a client would have been handed bytes
        if isinstance(parsed.get(stream), str):
            parsed[stream] = parsed[stream].encode()
    return as_json(parsed)


@pytest.mark.parametrize("listing", LISTS, ids=lambda path: path.stem)
def test_requests_and_replies_agree_with_botocore(listing, probe, serve):
    server = serve(reply())
    client = probe(
        AWS_ENDPOINT_URL=server.url,
        AWS_REGION="us-east-1",
        AWS_ACCESS_KEY_ID=KEYS.access_key,
        AWS_SECRET_ACCESS_KEY=KEYS.secret_key,
        AWS_SESSION_TOKEN=KEYS.token,
    )
    # botocore reads GetBucketLocation by a handler, and not by its model.
    for name in sorted(set(listing.read_text().split()) - {"GetBucketLocation"}):
        model = operation_model(listing.stem, name)
        generator = random.Random(name)
        parameters = sample(model.input_shape, generator) if model.input_shape else {}
        answer = encode_result(
            model, sample(model.output_shape, generator) if model.output_shape else {}
        )
        answer.body = GRANTEE.sub(rb'<Grantee xmlns:xsi="xsi" xsi:type="Group">\1', answer.body)
        server.script = [answer]

        output = client.ok(**call(listing.stem, name, as_json(parameters)))

        check_request(model, parameters, server.requests[-1])
        check_signature(model, server.requests[-1])
        output.pop("ContentLength", None)
        assert output == parsed_by_botocore(model, answer), name
