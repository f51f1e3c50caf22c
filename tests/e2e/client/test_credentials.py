"""Every source of credentials, against mocks on loopback."""

import hashlib
import json
import re
import textwrap
import time
from urllib.parse import parse_qsl

import pytest

from cloud.faults import DroppedReplyError
from support.probe import call, reply

ROLE = "arn:aws:iam::111111111111:role/"
LIST_KEYS = call("kms", "ListKeys")
ENVIRONMENT = {"AWS_ACCESS_KEY_ID": "from-environment", "AWS_SECRET_ACCESS_KEY": "hush"}


def moment(seconds_ahead):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds_ahead))


def served(key, seconds=3600):
    document = {"AccessKeyId": key, "SecretAccessKey": "hush", "Token": f"token-of-{key}"}
    return reply(document | {"Expiration": moment(seconds)})


def signer_of(request):
    found = re.search(r"Credential=([^/]+)", request.headers.get("Authorization", ""))
    return found and found[1]


def answer_as_sts(request):
    """A role's access key is its name."""
    form = dict(parse_qsl(request.body.decode()))
    action, role = form["Action"], form.get("RoleArn", "").removeprefix(ROLE)
    if role == "forbidden":
        return reply("<Error><Code>AccessDenied</Code></Error>", 403)
    if role == "silent":
        raise DroppedReplyError
    content = (
        f"<Account>111111111111</Account><Arn>arn:aws-cn:iam::1:{signer_of(request)}</Arn>"
        f"<Credentials><AccessKeyId>{role}</AccessKeyId><SecretAccessKey>hush</SecretAccessKey>"
        f"<SessionToken>t</SessionToken><Expiration>{moment(3600)}</Expiration></Credentials>"
    )
    return reply(f"<{action}Response><{action}Result>{content}</{action}Result></{action}Response>")


class World:
    def __init__(self, probe, serve, home):
        self.service, self.sts, self.home = serve(reply({})), serve(answer_as_sts), home
        self._probe = probe

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def start(self, profile=None, **variables):
        usual = {
            "AWS_REGION": "eu-west-1",
            "AWS_ENDPOINT_URL": self.service.url,
            "AWS_ENDPOINT_URL_STS": self.sts.url,
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:1",
        }
        return self._probe(profile, **usual | variables)

    def who(self, client, **options):
        client.ok(**LIST_KEYS, **options)
        return signer_of(self.service.requests[-1])

    def refusal(self, client, kind="credentials", **options):
        before = len(self.service.requests)
        error = client.fails(kind, **LIST_KEYS, **options)
        assert len(self.service.requests) == before
        assert "hush" not in json.dumps(error) + client.trace
        assert "code" not in error
        return f"{error['message']} / {error.get('hint')}"

    def assumed(self):
        return [(signer_of(it), dict(parse_qsl(it.body.decode()))) for it in self.sts.requests]


@pytest.fixture
def world(probe, serve, stackctl):
    return World(probe, serve, stackctl.home)


def keys(name):
    return f"aws_access_key_id = {name}\naws_secret_access_key = hush\n"


def test_the_order_of_environment_and_files(world):
    world.write(".aws/config", f"[default]\n{keys('config')}[profile  'b']\n{keys('b')}")
    assert world.who(world.start()) == "config"
    path = world.write(".aws/credentials", "")
    path.write_bytes(f"\ufeff# note\n[default]\n{keys('file')}".replace("\n", "\r\n").encode())

    assert world.who(world.start()) == "file"
    assert world.who(world.start(AWS_PROFILE="b")) == "b"
    assert world.who(world.start(AWS_PROFILE="b", **ENVIRONMENT)) == "from-environment"
    assert world.who(world.start("b", **ENVIRONMENT)) == "b"


def test_a_profile_gives_region_and_endpoints(world, serve):
    special = serve(reply({}))
    world.write(
        "elsewhere",
        f"[default]\n{keys('a')}region = sa-east-1\nendpoint_url = {world.service.url}/base/\n"
        f"services = local\n[services local]\nsecrets_manager =\n  endpoint_url = {special.url}\n",
    )
    client = world.start(AWS_CONFIG_FILE="~/elsewhere", AWS_REGION=None, AWS_ENDPOINT_URL=None)

    client.ok(**LIST_KEYS)
    client.ok(**call("secretsmanager", "DescribeSecret", {"SecretId": "a"}))
    assert [request.path for request in world.service.requests] == ["/base/"]
    assert "/sa-east-1/secretsmanager/" in special.requests[0].headers["Authorization"]


def test_what_is_missing_is_named(world):
    assert "no AWS credentials were found / set AWS_" in world.refusal(world.start())
    assert "no AWS region" in world.refusal(world.start(AWS_REGION=None, **ENVIRONMENT))
    world.write(".aws/credentials", f"[default]\n{keys('a')}[production]\n{keys('b')}")
    assert 'did you mean "production"' in world.refusal(world.start("prodution"))
    partial = world.start(AWS_ACCESS_KEY_ID="a")
    assert "AWS_SECRET_ACCESS_KEY is missing" in world.refusal(partial)

    path = world.write(".aws/credentials", "[default]\nhush\n")
    error = world.start().fails("credentials", **LIST_KEYS)
    assert (error["file"], error["line"]) == (str(path), 2)


@pytest.mark.parametrize(
    ("profile", "complaint"),
    [
        ("aws_access_key_id = a", "aws_secret_access_key is missing"),
        ("role_arn = r", "needs either source_profile or credential_source"),
        ("role_arn = r\nsource_profile = gone", '"gone": there is no such profile'),
        ("role_arn = r\nsource_profile = default", "loops: default -> default"),
        ("role_arn = r\ncredential_source = Moon", "must be Environment"),
        ("role_arn = r\nsource_profile = a\nmfa_serial = m", "mfa_serial is not supported"),
        ("role_arn = r\nweb_identity_token_file = ~/gone", "gone"),
        ("credential_process = false", "credential_process"),
        ("credential_process = echo hush", '"Version": 1'),
        ("credential_process = echo 'open", "quote is left open"),
        ("sso_role_name = r\nsso_session = gone", "no [sso-session gone]"),
    ],
)
def test_a_broken_source_is_an_error_though_another_would_serve(profile, complaint, world, serve):
    container = serve(served("container"))
    world.write(".aws/config", f"[default]\n{profile}\n")
    refusal = world.refusal(world.start(AWS_CONTAINER_CREDENTIALS_FULL_URI=container.url))
    assert refusal.startswith('AWS profile "default": ')
    assert complaint in refusal
    assert container.requests == []


def test_profiles_chain_roles(world):
    world.write(
        ".aws/config",
        f"[default]\nrole_arn = {ROLE}top\nsource_profile = middle\nexternal_id = e\n"
        "role_session_name = me\nduration_seconds = 900\n"
        f"[profile middle]\nrole_arn = {ROLE}middle\ncredential_source = Environment\n"
        f"[profile own]\nrole_arn = {ROLE}own\nsource_profile = own\n{keys('own-keys')}",
    )
    assert world.who(world.start("default", **ENVIRONMENT)) == "top"
    assert world.who(world.start("own")) == "own"

    assert [signer for signer, _ in world.assumed()] == ["from-environment", "middle", "own-keys"]
    wanted = {"ExternalId": "e", "RoleSessionName": "me", "DurationSeconds": "900"}
    assert wanted.items() <= world.assumed()[1][1].items()


def test_each_role_and_each_caller_is_asked_for_once(world):
    client = world.start(**ENVIRONMENT)
    chain = [f"{ROLE}tenant", f"{ROLE}node"]
    answers = client.ok("together", commands=[{"do": "caller", "roles": chain}] * 8)

    assert answers == [{"result": ["111111111111", "aws-cn", "arn:aws-cn:iam::1:node"]}] * 8
    assert world.who(client, roles=chain[0]) == "tenant"
    assert world.who(client) == "from-environment"
    assert world.who(client, roles=chain[1]) == "node"
    signers = [signer for signer, _ in world.assumed()]
    assert signers == ["from-environment", "tenant", "node", "from-environment"]


def test_a_role_that_cannot_be_assumed_leaves_no_doubt_about_the_call(world):
    client = world.start(**ENVIRONMENT)
    assert "AccessDenied" in world.refusal(client, roles=f"{ROLE}forbidden")
    assert "cannot assume" in world.refusal(client, "unavailable", roles=f"{ROLE}silent")


def test_web_identity(world):
    token = world.write("token", "jwt\n")
    client = world.start(AWS_WEB_IDENTITY_TOKEN_FILE=token, AWS_ROLE_ARN=f"{ROLE}pod")
    assert world.who(client) == "pod"
    ((signer, form),) = world.assumed()
    assert (signer, form["WebIdentityToken"]) == (None, "jwt")
    assert "AWS_ROLE_ARN" in world.refusal(world.start(AWS_WEB_IDENTITY_TOKEN_FILE=token))


def test_credential_process(world):
    document = '{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "hush"}'
    script = world.write("a helper", f"printf '{document}' \"$1\"")
    world.write(".aws/config", f"[default]\ncredential_process = sh \"{script}\" $a';'\\b\n")
    assert world.who(world.start()) == "$a;b"


def test_sso_uses_and_renews_the_cached_token(world, serve):
    role = {"accessKeyId": "sso", "secretAccessKey": "hush", "sessionToken": "t"}
    portal = serve(reply({"roleCredentials": role | {"expiration": int(time.time() + 999) * 1000}}))
    oidc = serve(reply({"accessToken": "new", "expiresIn": 3600, "refreshToken": "next"}))
    access = "sso_account_id = 111111111111\nsso_role_name = Admin\n"
    start = "sso_start_url = start\nsso_region = us-east-2\n"
    world.write(
        ".aws/config",
        f"[default]\n{access}sso_session = work\n[sso-session work]\n{start}"
        f"[profile legacy]\n{access}{start}",
    )

    def cache(key, **token):
        name = hashlib.sha1(key.encode()).hexdigest()
        return world.write(f".aws/sso/cache/{name}.json", json.dumps(token))

    def start_as(profile):
        endpoints = {"AWS_ENDPOINT_URL_SSO": portal.url, "AWS_ENDPOINT_URL_SSO_OIDC": oidc.url}
        return world.start(profile, **endpoints)

    assert "no SSO session / sign in with" in world.refusal(start_as("default"))
    cache("start", accessToken="hush", expiresAt=moment(-1))
    assert "has expired / sign in with" in world.refusal(start_as("legacy"))
    cache("start", accessToken="old", expiresAt=moment(3600))
    assert world.who(start_as("legacy")) == "sso"

    renewal = {"clientId": "c", "clientSecret": "s", "refreshToken": "first"}
    path = cache("work", accessToken="stale", expiresAt=moment(-1), **renewal)
    assert world.who(start_as("default")) == "sso"
    assert json.loads(oidc.requests[0].body) == renewal | {"grantType": "refresh_token"}
    assert json.loads(path.read_text())["refreshToken"] == "next"
    assert [it.headers["x-amz-sso_bearer_token"] for it in portal.requests] == ["old", "new"]
    assert dict(portal.requests[0].query) == {"role_name": "Admin", "account_id": "111111111111"}


def test_a_container_is_asked_again_with_its_rotated_token(world, serve):
    agent = serve(reply("", 503), served("first", seconds=-1), served("second"))
    token = world.write("token", "one\n")
    client = world.start(
        AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{agent.url}/v1",
        AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=token,
        AWS_CONTAINER_AUTHORIZATION_TOKEN="outranked",
    )
    assert world.who(client) == "first"
    token.write_text("two")
    assert [world.who(client), world.who(client)] == ["second", "second"]
    assert [it.headers["Authorization"] for it in agent.requests] == ["one", "one", "two"]
    assert world.service.requests[-1].headers["X-Amz-Security-Token"] == "token-of-second"


def test_a_container_token_goes_in_the_clear_only_to_known_hosts(world, serve):
    agent = serve(served("a"))
    # This address would lead to the mock, but is not one of those that are trusted.
    client = world.start(AWS_CONTAINER_CREDENTIALS_FULL_URI=f"http://0.0.0.0:{agent.port}")
    assert "must use https" in world.refusal(client)
    assert agent.requests == []


def test_credentials_that_aws_calls_expired_are_fetched_again_once(world, serve):
    agent = serve(served("first"), served("second"), served("third"))
    expired = reply({"__type": "ExpiredTokenException"}, 400)
    world.service.script = [expired, reply({}), expired]
    client = world.start(AWS_CONTAINER_CREDENTIALS_FULL_URI=agent.url)

    assert world.who(client) == "second"
    client.fails("credentials", **LIST_KEYS)
    assert len(agent.requests) == 3


def test_losing_credentials_between_tries_keeps_the_doubt(world, serve):
    agent = serve(served("brief", seconds=-1), reply("", 503))
    world.service.script = [DroppedReplyError()]
    world.start(AWS_CONTAINER_CREDENTIALS_FULL_URI=agent.url).fails("uncertain", **LIST_KEYS)
    assert len(world.service.requests) == 1


def test_the_instance_is_asked_by_imds_v2_and_never_through_a_proxy(world, serve):
    instance = serve(reply("session"), reply("web\n"), served("instance"))
    variables = {
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"{instance.url}/",
        "http_proxy": world.service.url,
    }
    assert "no AWS credentials" in world.refusal(world.start(**variables))
    assert instance.requests == []

    assert world.who(world.start(**variables, AWS_EC2_METADATA_DISABLED=None)) == "instance"
    roles = "/latest/meta-data/iam/security-credentials/"
    assert [
        (it.method, it.path, it.headers.get("x-aws-ec2-metadata-token")) for it in instance.requests
    ] == [
        ("PUT", "/latest/api/token", None),
        ("GET", roles, "session"),
        ("GET", f"{roles}web", "session"),
    ]


def test_no_instance_or_no_role_means_no_credentials(world, serve):
    without_role = serve(reply("session"), reply("", 404))
    for endpoint in ("http://127.0.0.1:1", without_role.url):
        client = world.start(
            AWS_EC2_METADATA_DISABLED=None, AWS_EC2_METADATA_SERVICE_ENDPOINT=endpoint
        )
        assert "no AWS credentials were found" in world.refusal(client)
