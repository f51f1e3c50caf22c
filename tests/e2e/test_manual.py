"""The manual is true: its tutorial runs, and what it links to or names exists."""

import re
import shlex

import pytest

from support.binary import ROOT
from support.manual import PAGES, anchors, blocks, follow, links

README = ROOT / "README.md"


def test_the_tutorial_prints_what_it_shows(stackctl, moto):
    follow(ROOT / "docs/tutorial.md", stackctl)

    assert moto.calls
    assert moto.client("s3").list_buckets()["Buckets"] == []
    assert "QueueUrls" not in moto.client("sqs").list_queues()


@pytest.mark.parametrize("name", ["ci", "environments"])
def test_a_guide_prints_what_it_shows(stackctl, cloud, name):
    follow(ROOT / f"docs/guides/{name}.md", stackctl)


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
            r"`((?:base|graph|src|tests|tools|stacks|docs|examples)/[a-z0-9_./-]*)`", text
        )
        missing += [(page.name, it) for it in paths if not (ROOT / it).exists()]
        named = re.findall(r"`make ([a-z][\w-]*)", text)
        missing += [(page.name, it) for it in named if it not in targets]
    assert missing == []
