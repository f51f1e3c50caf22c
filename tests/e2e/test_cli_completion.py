"""Completion, by pressing Tab in a real shell. `make test-shells` adds zsh and fish."""

import os

import pytest

from support.manifests import graph
from support.terminal import Terminal

SHELLS = os.environ.get("SHELLS", "bash").split()

# How each is started with no settings of the user's, and how it loads the script.
SET_UP = {
    "bash": ("--norc", "source <(stackctl completion bash)"),
    "zsh": ("-f", "autoload compinit; compinit -Du; bindkey -e; source <(stackctl completion zsh)"),
    "fish": ("--no-config", "stackctl completion fish | source"),
}

# What is typed before Tab, and what that adds.
CASES = [
    ("ap", "ply"),
    ("state mi", "grate"),
    ("help state ex", "port"),
    ("delete --retain-a", "ll"),
    ("-n team graph -o m", "ermaid"),
    ("plan --output=ma", "rkdown"),
    ("plan -f pl", "atform.yaml"),
    ("plan --file=pl", "atform.yaml"),
    ("explain Buc", "ket"),
    ("status si", "te"),
    ("status prod:d", "efault/shop"),
    ("status --scope prod s", "hop"),
    ("status --scope=prod s", "hop"),
    ("delete site prod:d", "efault/shop"),
    ("output site si", ""),
    ("status --state elsewhere si", ""),
]
TO_START, TO_END = "\x01", "\x05"


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_flags_values_and_stacks(stackctl, shell):
    stackctl.apply(graph("site"))
    stackctl.apply(graph("shop"), "--scope", "prod")
    stackctl.write("platform.yaml", "")
    stackctl.put_on_path()

    flag, load = SET_UP[shell]
    stackctl.binary = shell
    terminal = Terminal(stackctl, flag)
    terminal.type(f"{load}; echo is loaded | tr a-z A-Z\n")
    terminal.wait_for("IS LOADED")
    lines = stackctl.home / "lines"
    lines.touch()
    for count, (typed, _) in enumerate(CASES, 1):
        terminal.type(f"stackctl {typed}\t{TO_START}echo {TO_END} >> ~/lines\n")
        terminal.process.wait_until(lambda n=count: lines.read_text().count("\n") == n, typed)
    terminal.type("exit\n")
    terminal.wait()
    assert lines.read_text().splitlines() == [f"stackctl {typed}{added}" for typed, added in CASES]


def test_every_choice_is_offered(stackctl):
    def offers(*words):
        return stackctl("__complete", "--", *words).stdout.split()

    assert offers("st") == ["status", "state"]
    assert offers("state", "") == ["mv", "forget", "export", "import", "migrate", "unlock"]
    assert offers("delete", "--ret") == ["--retain", "--retain-all"]
    assert offers("plan", "--aws=") == ["--aws=direct", "--aws=cluster", "--aws=auto"]
    assert offers("apply", "-f", "") == []
