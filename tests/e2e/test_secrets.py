"""A secret reaches the service, and nothing else."""

import base64
import sqlite3
import zlib
from contextlib import closing, suppress
from urllib.parse import quote

import pytest

from support import nodes
from support.checks import assert_settled, only_call, operations_written
from support.manifests import graph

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
