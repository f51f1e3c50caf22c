"""The manual is true: its tutorial runs, and what it links to or names exists."""

import json
import re
import shlex

import pytest

from support.account import make_network
from support.binary import ROOT
from support.manual import PAGES, anchors, blocks, follow, links

README = ROOT / "README.md"


def test_the_tutorial_prints_what_it_shows(stackctl, moto):
    follow(ROOT / "docs/tutorial.md", stackctl)

    assert moto.calls
    assert moto.client("s3").list_buckets()["Buckets"] == []
    assert "QueueUrls" not in moto.client("sqs").list_queues()


@pytest.mark.parametrize(
    "name", ["ci", "environments", "failed-apply", "protecting-data", "moving-nodes"]
)
def test_a_guide_prints_what_it_shows(stackctl, cloud, name):
    follow(ROOT / f"docs/guides/{name}.md", stackctl)


def test_the_guide_for_an_existing_account(stackctl, cloud):
    make_network(cloud.client("ec2"))
    cloud.settle()
    follow(ROOT / "docs/guides/importing.md", stackctl)


def test_the_guide_for_cdk(stackctl, cloud):
    queue = {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "orders"}}
    template = json.dumps({"Resources": {"Orders": queue}})
    artifact = {"type": "aws:cloudformation:stack", "properties": {"templateFile": "Shop.json"}}
    artifact["environment"] = "aws://unknown-account/unknown-region"
    stackctl.write("cdk.out/Shop.json", template)
    manifest = {"version": "36.0.0", "artifacts": {"Shop": artifact}}
    stackctl.write("cdk.out/manifest.json", json.dumps(manifest))
    service = cloud.client("cloudformation")
    service.create_stack(StackName="Shop", TemplateBody=template)

    follow(ROOT / "docs/guides/from-cdk.md", stackctl)
    assert (service.describe_stacks()["Stacks"], cloud.census()["Queue"]) == ([], 1)


def test_every_guide_is_followed():
    tests = "".join(it.read_text() for it in ROOT.glob("tests/e2e/**/*.py"))
    names = {it.stem for it in ROOT.glob("docs/guides/*.md")} - {"installing"}
    assert [it for it in names if not re.search(f'["/]{it}(.md)?"', tests)] == []


def test_the_commands_in_the_readme_work_on_its_stack(stackctl, moto):
    shown = blocks(README)
    (stack,) = [text for language, text in shown if language == "yaml"]
    stackctl.write("stack.yaml", stack)
    lines = "".join(text for language, text in shown if language == "sh").splitlines()
    validate, apply, delete = (
        shlex.split(it, comments=True)[1:] for it in lines if it.startswith("stackctl ")
    )

    def subnets():
        wanted = [{"Name": "cidr-block", "Values": ["10.0.1.0/24"]}]
        return [it["SubnetId"] for it in ec2.describe_subnets(Filters=wanted)["Subnets"]]

    ec2 = moto.client("ec2")
    assert stackctl(*validate).calls == []
    subnet = stackctl(*apply, "--yes", "-o", "json").outputs["subnet"]
    assert subnets() == [subnet]
    stackctl(*delete, "--yes")
    assert subnets() == []


def test_the_figures_in_the_readme_have_a_source(stackctl):
    def figures(text):
        return set(re.findall(r"\d+(?:[.,/]\d+)*", text))

    text = README.read_text()
    assert f"The {len(stackctl('kinds', '-o', 'json').json['kinds'])} AWS kinds" in text
    headline = figures(text.partition("## Speed")[2].partition("## ")[0])
    assert headline
    assert headline <= figures((ROOT / "docs/performance.md").read_text())


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in links(page):
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {target.relative_to(ROOT)}#{anchor}")
    assert broken == []


def test_the_readme_links_every_page():
    linked = {target for target, _ in links(README)}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


def test_every_path_and_make_target_that_is_named_exists():
    makefiles = "".join(it.read_text() for it in [ROOT / "Makefile", *ROOT.glob("tools/make/*")])
    targets = set(re.findall(r"^([a-z][\w-]*):", makefiles, re.MULTILINE))
    missing = []
    for page in PAGES:
        text = page.read_text()
        paths = re.findall(
            r"`((?:base|charts|graph|src|tests|tools|stacks|docs|examples)/[a-z0-9_./-]*)`", text
        )
        missing += [(page.name, it) for it in paths if not (ROOT / it).exists()]
        named = re.findall(r"`make ([a-z][\w-]*)", text)
        missing += [(page.name, it) for it in named if it not in targets]
    assert missing == []
