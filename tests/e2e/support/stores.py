"""Each store as a test reaches it behind stackctl's back. Unless asked otherwise, stacks are
planted as release 1a52c9a wrote them, with no index."""

import base64
import hashlib
import json
import re
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from moto.s3.models import s3_backends

from support.cluster import writes_in
from support.objects import SECRET, manifest

STATE = "state.stackctl.dev/"


def packed(value):
    return zlib.compress(json.dumps(value).encode())


def hashed(text):
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def index_labels(name, entries):
    reads = {f"reads-{hashed(it)}": "true" for it in entries["stack"].get("reads", [])}
    return {"indexed": "true", "name": hashed(name.rpartition("/")[2]), **reads}


class LocalStore:
    def __init__(self, folder):
        self.address = str(folder)

    def execute(self, sql, *parameters):
        with closing(sqlite3.connect(f"{self.address}/state.db")) as database, database:
            return database.execute(sql, parameters).fetchall()

    def strip_index(self):
        self.execute("DROP INDEX readers")

    def damage(self, name):
        self.execute("UPDATE entries SET value = value || '?' WHERE stack = ?", name)


class S3Store:
    BUCKET = "team-state"
    address = f"s3://{BUCKET}/prod"

    def __init__(self, cloud):
        self.cloud, self.client = cloud, cloud.client("s3", "us-east-1")
        self.client.create_bucket(Bucket=self.BUCKET)

    def _put(self, name, body):
        """Straight into moto, as a thousand requests would take seconds."""
        backend = s3_backends[self.cloud.account]["aws"]
        backend.put_object(self.BUCKET, f"prod/stacks/{name}.state", body)

    def plant(self, stacks):
        for name, entries in stacks.items():
            self._put(name, packed({"format": 1, "stack": name, "write": "w", "entries": entries}))

    def strip_index(self):
        listing = self.client.list_objects_v2(Bucket=self.BUCKET, Prefix="prod/readers/")
        for it in listing["Contents"]:
            self.client.delete_object(Bucket=self.BUCKET, Key=it["Key"])

    def damage(self, name):
        self._put(name, b"damaged")

    def requests(self, action):
        """(reads, writes) that the store received during the action."""
        start = len(self.cloud.calls)
        action()
        calls = [it for it in self.cloud.calls[start:] if it.params.get("Bucket") == self.BUCKET]
        return (
            [it.operation for it in calls if not it.writes],
            [it.operation for it in calls if it.writes],
        )


class KubeStore:
    def __init__(self, namespace):
        self.namespace, self.cluster = namespace, namespace.cluster
        self.address = f"kube://{namespace.name}"

    @staticmethod
    def head_name(name):
        slug = re.sub("[^a-z0-9]", "-", name.lower())
        return f"stack-{slug}-{hashed(name)}"

    def _create(self, name, entries, is_indexed):
        labels = {"head": "true"} | (index_labels(name, entries) if is_indexed else {})
        annotations = {"format": "1", "stack": name, "entries": str(len(entries)), "write": "w"}
        head = manifest(
            SECRET,
            self.head_name(name),
            metadata={"labels": {STATE + key: value for key, value in labels.items()}},
            annotations={STATE + key: value for key, value in annotations.items()},
            type="stackctl.dev/state",
            data={"content": base64.b64encode(packed(entries)).decode()},
        )
        self.cluster.request("POST", self.cluster.path(SECRET, None, self.namespace.name), head)

    def plant(self, stacks, *, is_indexed=False):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda it: self._create(*it, is_indexed), stacks.items()))

    def strip_index(self):
        for it in self.namespace.list(SECRET):
            labels = dict.fromkeys(it["metadata"]["labels"]) | {f"{STATE}head": "true"}
            self.namespace.patch(SECRET, it["metadata"]["name"], {"metadata": {"labels": labels}})

    def damage(self, name):
        self.namespace.patch(SECRET, self.head_name(name), {"data": {"content": "AAAA"}})

    def requests(self, action):
        """(reads, writes) that the store received during the action."""
        start = len(self.cluster.audit())
        action()
        audit = [
            it
            for it in self.cluster.audit(start)
            if it.get("objectRef", {}).get("namespace") == self.namespace.name
            and it["objectRef"]["resource"] in ("secrets", "namespaces")
        ]
        reads = [it["verb"] for it in audit if it["verb"] in ("get", "list")]
        return reads, [it.split()[0] for it in writes_in(audit)]
