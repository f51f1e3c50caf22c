"""The manual is true: its tutorial runs, and what it links to or names exists."""

import re
import shlex
import subprocess
import sys

from support.binary import ROOT, SANITIZER_REPORT
from support.manual import PAGES, anchors, blocks, links
from support.waiting import DEADLINE_SECONDS

README = ROOT / "README.md"


def matches(shown, printed):
    """A line of `...` stands for any lines, and `...` within a line for any part of one."""
    pattern = "".join(
        r"(.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed) is not None


def edit(path, diff):
    def side(sign):
        return "".join(line[1:] for line in diff.splitlines(True) if line[0] in (" ", sign))

    text = path.read_text()
    assert text.count(side("-")) == 1, diff
    path.write_text(text.replace(side("-"), side("+")))


def test_the_tutorial_prints_what_it_shows(stackctl, moto):
    stackctl.put_on_path()
    environment = stackctl.environment | {
        "PATH": f"{sys.prefix}/bin:{stackctl.environment['PATH']}",
        "AWS_DEFAULT_REGION": stackctl.environment["AWS_REGION"],
    }

    for language, text in blocks(ROOT / "docs/tutorial.md"):
        if language == "diff":
            edit(stackctl.folder / "stack.yaml", text)
            continue
        assert language == "console"
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            printed = subprocess.run(
                ["sh", "-c", f"{command} 2>&1"],
                cwd=stackctl.folder,
                env=environment,
                capture_output=True,
                text=True,
                timeout=DEADLINE_SECONDS,
            ).stdout
            assert not SANITIZER_REPORT.search(printed), printed
            assert matches(shown, printed), f"$ {command}\n{printed}"

    assert moto.calls
    assert moto.client("s3").list_buckets()["Buckets"] == []
    assert "QueueUrls" not in moto.client("sqs").list_queues()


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
    assert set(ROOT.glob("docs/*.md")) - linked == set()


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
