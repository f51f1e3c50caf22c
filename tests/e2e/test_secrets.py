"""A secret reaches the service, and nothing else."""

import base64
import sqlite3
import zlib
from contextlib import closing, suppress
from urllib.parse import quote

import pytest

from support import nodes
from support.checks import assert_refused, assert_settled, listeners, only_call, operations_written
from support.manifests import graph
from support.objects import SECRET, definition, deployment, external, item, manifest

FIRST, SECOND = "Quokka+first&9f3e1", "Quokka+second&7c2d4"


def spellings(secret):
    encoded = base64.b64encode(secret.encode()).decode()
    return [it.encode() for it in (secret, quote(secret, safe=""), encoded.rstrip("="))]


def stored_values(database):
    """Every value in every table, since the file's bytes would hide one that is compressed."""
    with closing(sqlite3.connect(database)) as connection:
        tables = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall()
        rows = [
            row for (table,) in tables for row in connection.execute(f'SELECT * FROM "{table}"')
        ]
    for value in (value for row in rows for value in row):
        yield value if isinstance(value, bytes) else str(value).encode()
        with suppress(zlib.error, TypeError):
            yield zlib.decompress(value)


def everything_kept(stackctl):
    paths = [it for it in stackctl.scratch.rglob("*") if it.is_file() and it.suffix != ".yaml"]
    contents = {path: path.read_bytes() for path in paths}
    databases = [path for path, content in contents.items() if content.startswith(b"SQLite format")]
    assert databases
    return contents | {f"the rows of {path}": b"\n".join(stored_values(path)) for path in databases}


def assert_kept_nowhere(stackctl, *secrets):
    """Looks in the store, saved plans, and the output of every run so far."""
    kept = everything_kept(stackctl)
    assert any(b"default/app" in content for content in kept.values())
    for spelling in (spelling for secret in secrets for spelling in spellings(secret)):
        assert [place for place, content in kept.items() if spelling in content] == []


def look_every_way(stackctl, *source):
    for output in ("text", "json"):
        for command in (("plan", *source), ("status", "app"), ("drift", "app"), ("output", "app")):
            stackctl(*command, "-v", "-o", output, status=None)
    stackctl("plan", *source, "--out", "saved.plan")
    stackctl("render", *source)
    stackctl("history", "app")
    stackctl("state", "export", "app")


def password_manifests(password):
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "owner", "annotations": {"config.kubernetes.io/local-config": "true"}},
        "stringData": {"password": password},
    }
    reference = {"name": "owner", "key": "password"}
    database = nodes.database(manageMasterUserPassword=None, masterUserPassword=reference)
    return secret, database["template"], "--name", "app"


def test_a_changed_secret_is_one_update_and_is_kept_nowhere(stackctl, cloud):
    created = stackctl.apply(*password_manifests(FIRST), "-v")
    assert only_call(created, "CreateDBInstance").params["MasterUserPassword"] == FIRST
    assert_settled(stackctl, *password_manifests(FIRST))

    look_every_way(stackctl, *password_manifests(SECOND))
    changed = stackctl("apply", "--yes", "-v", *password_manifests(SECOND))
    assert operations_written(changed) == ["ModifyDBInstance"]
    assert changed.writes[0].params["MasterUserPassword"] == SECOND
    assert_settled(stackctl, *password_manifests(SECOND))
    stackctl.delete("app", "-v")
    assert_kept_nowhere(stackctl, FIRST, SECOND)


@pytest.fixture
def computed():
    """A field that AWS reads back, and an output, both computed from a secret parameter."""
    role = nodes.role(description="The key is ${params.key}")
    outputs = {"direct": "${params.key}", "readBack": "${role.spec.description}"}
    return graph("app", role, params={"key": ""}, outputs=outputs)


def test_what_is_computed_from_a_secret_is_secret(stackctl, cloud, computed):
    stackctl("apply", "--yes", "-v", computed, "--set-secret", f"key={FIRST}")
    description = cloud.client("iam").get_role(RoleName="app")["Role"]["Description"]
    assert description == f"The key is {FIRST}"

    second = (computed, "--set-secret", f"key={SECOND}")
    look_every_way(stackctl, *second)
    assert stackctl.apply(*second, "-v").actions == {"role": "update"}
    assert_settled(stackctl, *second)
    cloud.client("iam").update_role(RoleName="app", Description=f"{SECOND}, edited by hand")
    look_every_way(stackctl, *second)
    stackctl.delete("app", "-v")
    assert_kept_nowhere(stackctl, FIRST, SECOND)


def test_an_error_that_echoes_a_secret_is_masked(stackctl, cloud, computed):
    cloud.faults.fail("CreateRole", "ValidationError", f"Value 'The key is {FIRST}' is not allowed")
    failed = stackctl("apply", "--yes", "-v", computed, "--set-secret", f"key={FIRST}", status=1)
    assert "is not allowed" in failed.stderr
    stackctl("status", "app", status=None)
    assert_kept_nowhere(stackctl, FIRST)


def test_a_list_with_no_secret_in_it_is_shown(stackctl, cloud):
    stack = graph("app", *nodes.balancer(), nodes.listener("web", 80))
    arn = stackctl.apply(stack).change("web")["id"]
    redirect = {"Host": "elsewhere.test", "StatusCode": "HTTP_301"}
    cloud.client("elbv2").modify_listener(
        ListenerArn=arn, DefaultActions=[{"Type": "redirect", "RedirectConfig": redirect}]
    )
    for result in (stackctl("drift", "app", status=2), stackctl("plan", stack)):
        assert "elsewhere.test" in result.stdout
        assert "(sensitive)" not in result.stdout
    stackctl.apply(stack)
    assert listeners(cloud)[80]["DefaultActions"][0]["Type"] == "fixed-response"


def test_only_the_secret_in_a_list_is_masked(stackctl, kube):
    def stack(secret, image, level):
        web = deployment("web", image)
        web["spec"]["template"]["spec"]["containers"][0]["env"] = [
            {"name": "LEVEL", "value": level},
            {"name": "TOKEN", "value": "${params.token}"},
        ]
        document = graph("app", item("web", web), params={"token": ""})
        document["spec"]["resources"][0]["template"]["metadata"]["namespace"] = kube.name
        return (document, "--set-secret", f"token={secret}")

    stackctl.apply(*stack(FIRST, "web:1", "info"))
    fields = stackctl.apply(*stack(SECOND, "web:2", "debug")).change("web")["fields"]
    assert {(it["from"], it["to"]) for it in fields} == {
        ("web:1", "web:2"),
        ("info", "debug"),
        ("(sensitive)", "(sensitive)"),
    }
    stackctl("drift", "app")
    kube.kubectl("set", "image", "deployment/web", "main=theirs:3")
    assert "theirs:3" in stackctl("drift", "app", status=2).stdout
    kube.kubectl("set", "env", "deployment/web", "EXTRA=1", "TOKEN=short")
    assert "short" not in stackctl("plan", *stack(SECOND, "web:2", "debug")).stdout
    assert_kept_nowhere(stackctl, FIRST, SECOND)


@pytest.mark.parametrize("tags", ["${{params.token: 'x'}}", "${{params.token: 'x'}.merge({})}"])
def test_a_secret_cannot_be_a_key(stackctl, cloud, tags):
    stackctl.apply(graph("app", nodes.queue()))
    stack = graph("app", nodes.queue(tags=tags), params={"token": ""})
    result = stackctl.apply(stack, "--set-secret", f"token={FIRST}", status=1)
    assert_refused(result, "a key cannot be computed from a secret")
    assert_kept_nowhere(stackctl, FIRST)


@pytest.mark.parametrize("sign", "*!")
def test_a_password_that_yaml_misreads_is_not_quoted(stackctl, sign):
    text = (
        f"apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData:\n  key: {sign}Quokka1\n"
    )
    result = stackctl("validate", "-f", stackctl.write("s.yaml", text), status=1)
    assert "s.yaml:5:8" in result.stderr
    assert "put the value in quotes" in result.stderr
    assert "Quokka" not in result.text


def test_a_plain_parameter_that_feeds_a_secret_gets_a_warning(stackctl):
    def login(value):
        return item("login", manifest(SECRET, "login", stringData={"password": value}))

    inner = definition("Login", {"word": "string"}, login("${schema.spec.word}"))
    nested = item("inner", manifest("kro.run/v1alpha1/Login", "x", spec={"word": "${params.key}"}))
    for it in (login("x-${params.key}"), nested):
        documents = (inner, graph("app", it, params={"key": ""}))
        assert "--set-secret key=" in stackctl("validate", *documents, "--set", "key=a").stderr
        assert stackctl("validate", *documents, "--set-secret", "key=a").stderr == ""


def test_a_key_of_one_secret_is_copied_into_another(stackctl, kube):
    kube.put(manifest(SECRET, "source", data={"uri": "/wBhYg=="}))
    copy = manifest(SECRET, "copy", data={"u": "${source.data.uri}"})
    stack = graph("app", external("source", SECRET, name="source"), item("copy", copy))
    stackctl.apply(stack, "-n", kube.name)
    assert kube.get(SECRET, "copy")["data"] == {"u": "/wBhYg=="}
