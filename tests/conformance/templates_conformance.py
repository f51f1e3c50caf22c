"""Validates every template under a folder, and applies, plans and deletes the valid ones on
the stand-in. Usage: templates_conformance.py FOLDER [PART-OF-A-NAME]"""

import re
import sys
import tempfile
from collections import Counter
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path

import yaml

from cloud.cloudcontrol.replies import reply_success
from cloud.standin import Cloud
from support.binary import ANY_STATUS, Stackctl
from support.checks import SHORT_WINDOW, assert_settled

REQUIRED_SHARE = 0.95
NEEDS_SERVICE = re.compile("needs the CloudFormation service|only CloudFormation can|macro of Rain")
TEXTS = (
    "placeholder",
    "10.0.0.0/16",
    "123456789012",
    "Placeholder1",
    "placeholder.example.com",
    "someone@example.com",
    "vpc-0123456789abcdef0",
    "rtb-0123456789abcdef0",
    "pcx-0123456789abcdef0",
    "sg-0123456789abcdef0",
    "d-0123456789",
    "10.0.0.1",
    "us-west-2",
    "arn:aws:iam::123456789012:role/placeholder",
    "{}",
    "",
)
# What the stand-in has to be told of, by the words with which stackctl says that it is missing.
MISSING = {
    "exports": r'exports \\"(.*?)\\"',
    "parameters": r"the parameter (?:\w+: )?(\S+): ssm GetParameter",
}


class Loader(yaml.CSafeLoader):
    pass


Loader.add_multi_constructor("!", lambda *_: None)


def matches(pattern, text):
    try:
        return re.fullmatch(pattern, text)
    except re.error:  # only Java reads it
        return text == TEXTS[0]


def placeholder(name, declared):
    if "AllowedValues" in declared:
        return str(declared["AllowedValues"][0]).replace("True", "true").replace("False", "false")
    if "Number" in declared["Type"]:
        return declared.get("MinValue", 1)
    pattern = declared.get("AllowedPattern", ".*")
    sizes = range(int(declared.get("MinLength", 0)), int(declared.get("MaxLength", 999)) + 1)
    if "AllowedPattern" not in declared and declared["Type"] != "String":
        return ",".join(
            f"{name.lower()}-{it}" for it in range(4 if "List" in declared["Type"] else 1)
        )
    return next((it for it in TEXTS if matches(pattern, it) and len(it) in sizes), TEXTS[0])


def settings_for(text):
    parameters = yaml.load(text.expandtabs(), Loader).get("Parameters") or {}
    return [
        f"--set={name}={placeholder(name, it)}"
        for name, it in parameters.items()
        if "Default" not in it
    ]


def messages(result):
    return "; ".join(it["message"] for it in result.json["errors"])[:300]


@cache
def stand_in():
    return Cloud()


def supply_what_is_missing(stackctl, cloud, stack):
    planned = stackctl.plan(*stack, status=ANY_STATUS)
    for name in set(re.findall(r"the secret (\S+): secretsmanager", planned.stdout)):
        cloud.client("secretsmanager").create_secret(
            Name=name, SecretString='{"password": "placeholder"}'
        )
    for table, pattern in MISSING.items():
        getattr(cloud.cloud_control, table).update(
            dict.fromkeys(re.findall(pattern, planned.stdout), "placeholder")
        )


def live(stackctl, path):
    cloud, text = stand_in(), path.read_text()
    cloud.reset()
    stackctl.environment |= cloud.environment
    stackctl.calls = cloud.calls
    # A handler's reply has every word of the template as an attribute.
    cloud.cloud_control.on_invoke = partial(
        reply_success, **dict.fromkeys(re.findall(r"[A-Z]\w+", text), "value")
    )
    stack = ("-f", path, "--name=corpus", *settings_for(text), *SHORT_WINDOW, "--timeout=60s")
    supply_what_is_missing(stackctl, cloud, stack)
    before = cloud.inventory()
    applied = stackctl.apply(*stack, status=ANY_STATUS)
    assert applied.status == 0, messages(applied)
    changed = stackctl.plan(*stack).actions
    assert set(changed.values()) <= {"read"}, f"a second plan has {changed}"
    assert_settled(stackctl, *stack)
    deleted = stackctl.delete("corpus", *SHORT_WINDOW, status=ANY_STATUS)
    assert deleted.status == 0, messages(deleted)

    kept = [it for it in deleted.changes if it["action"] == "retain"]
    left = [
        it
        for kind, ids in cloud.inventory().items()
        for it in ids
        if it not in before.get(kind, ()) and not it.startswith("stackctl-")
    ]
    assert len(left) == len(kept), f"{left} are left, and {len(kept)} were retained"
    assert not kept or "Retain" in text or "Snapshot" in text, (
        "it retained what the template does not"
    )
    assert not cloud.defects, cloud.defects[0]


def judge(path):
    with tempfile.TemporaryDirectory() as folder:
        stackctl = Stackctl(Path(folder))
        checked = stackctl("validate", "-o", "json", "-f", path, status=ANY_STATUS)
        if checked.status:
            return ("refused" if NEEDS_SERVICE.search(checked.stdout) else "invalid"), messages(
                checked
            )
        try:
            live(stackctl, path)
        except AssertionError as error:
            return "failed", str(error)[:400]
    return "passed", ""


def main():
    folder, part = Path(sys.argv[1]).resolve(), "".join(sys.argv[2:])
    paths = sorted(it for it in folder.glob("*/**/*.*") if part in str(it))
    tally = Counter()
    with Pool() as pool:
        for path, (verdict, why) in zip(paths, pool.imap(judge, paths), strict=True):
            tally[verdict] += 1
            if verdict != "passed":
                print(f"{verdict}: {path.relative_to(folder)}: {why}", flush=True)
    print(f"{len(paths)} templates: {dict(tally)}")
    sys.exit(
        bool(tally["invalid"])
        or tally["passed"] <= REQUIRED_SHARE * (tally["passed"] + tally["failed"])
    )


if __name__ == "__main__":
    main()
