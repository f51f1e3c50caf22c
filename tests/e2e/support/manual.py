"""Reads the project's Markdown."""

import re
import subprocess
import sys

from support.binary import ROOT, SANITIZER_REPORT
from support.waiting import DEADLINE_SECONDS

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("examples/*/*.md")),
]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """(language, text) of each fenced block."""
    return FENCED.findall(page.read_text())


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """(path, anchor) of each link within the project."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield ((page.parent / path).resolve() if path else page), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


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


def follow(page, stackctl, after=lambda command: None):
    """Does what a page says. A block that starts with a file's name in a comment is that file, a
    diff edits the file last named, and a console block is run and must print what it shows. A
    command whose output is left out must succeed."""
    stackctl.put_on_path()
    environment = stackctl.environment | {
        "PATH": f"{sys.prefix}/bin:{stackctl.environment['PATH']}",
        "AWS_DEFAULT_REGION": stackctl.environment.get("AWS_REGION", ""),
    }
    latest, count = "stack.yaml", 0
    for language, text in blocks(page):
        named = re.match(r"# ([\w/.-]+\.\w+)\n", text)
        latest = named[1] if named else latest
        if language == "diff":
            edit(stackctl.folder / latest, text)
        elif named:
            stackctl.write(latest, text)
        for step in (
            re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else []
        ):
            command, _, shown = step.partition("\n")
            done = subprocess.run(
                ["sh", "-c", f"{{ {command}; }} 2>&1"],
                cwd=stackctl.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=DEADLINE_SECONDS,
            )
            printed = done.stdout
            assert not SANITIZER_REPORT.search(printed), printed
            assert matches(shown, printed), f"$ {command}\n{printed}"
            assert done.returncode == 0 or shown != "...\n", f"$ {command}\n{printed}"
            after(command)
            count += 1
    assert count
