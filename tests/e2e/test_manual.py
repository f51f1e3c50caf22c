"""The manual is true: its tutorial runs, and what it links to or names exists."""

import re
import subprocess
import sys

from support.binary import ROOT, SANITIZER_REPORT
from support.manual import PAGES, anchors, blocks, links
from support.waiting import DEADLINE_SECONDS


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


def test_the_stack_in_the_readme_applies(stackctl, moto):
    (text,) = [text for language, text in blocks(ROOT / "README.md") if language == "yaml"]
    subnet = stackctl.apply("-f", stackctl.write("stack.yaml", text)).outputs["subnet"]
    (found,) = moto.client("ec2").describe_subnets(SubnetIds=[subnet])["Subnets"]
    assert found["CidrBlock"] == "10.0.1.0/24"


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in links(page):
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {target.relative_to(ROOT)}#{anchor}")
    assert broken == []


def test_the_readme_links_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_every_path_and_make_target_that_is_named_exists():
    makefiles = "".join(it.read_text() for it in [ROOT / "Makefile", *ROOT.glob("tools/make/*")])
    targets = set(re.findall(r"^([a-z][\w-]*):", makefiles, re.MULTILINE))
    missing = []
    for page in PAGES:
        text = page.read_text()
        paths = re.findall(
            r"`((?:graph|src|tests|tools|stacks|docs|examples)/[a-z0-9_./-]*)`", text
        )
        missing += [(page.name, it) for it in paths if not (ROOT / it).exists()]
        named = re.findall(r"`make ([a-z][\w-]*)", text)
        missing += [(page.name, it) for it in named if it not in targets]
    assert missing == []
