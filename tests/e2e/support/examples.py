"""The folders of examples/, and the mark of a test that applies one."""

import re
from itertools import pairwise

import yaml

from support.binary import ROOT

NAMES = sorted(path.name for path in (ROOT / "examples").iterdir() if path.is_dir())
MARK = re.compile(r'^ *@pytest\.mark\.example\("(.+)"\)$', re.MULTILINE)


def example_file(name):
    return ROOT / "examples" / name / "stack.yaml"


def load_example(name):
    return yaml.safe_load(example_file(name).read_text())


def marked():
    """From the source, as a run may have collected only some of the tests."""
    sources = ROOT.glob("tests/e2e/**/test_*.py")
    return {name for source in sources for name in MARK.findall(source.read_text())}


def was_applied(name, stackctl):
    """Whether an `apply` of the unchanged stack has succeeded."""
    commands = [it.popen.args for it in stackctl.processes if it.popen.returncode == 0]
    files = [
        stackctl.folder / file
        for words in commands
        for flag, file in pairwise(words)
        if words[1] == "apply" and flag == "-f"
    ]
    return any(list(yaml.safe_load_all(it.read_text())) == [load_example(name)] for it in files)
