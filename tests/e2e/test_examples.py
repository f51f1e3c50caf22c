"""Every example is applied: by the test that is marked with its name, or else here."""

import re
import shlex
from itertools import pairwise

import pytest

from support.checks import assert_settled
from support.examples import NAMES, example_file, marked
from support.manual import blocks

INPUT_FLAGS = ("-f", "--set", "--policy")


@pytest.mark.parametrize("name", sorted(set(NAMES) - marked()))
def test_an_example_with_no_story_comes_and_goes(stackctl, cloud, name):
    stack = ("-f", example_file(name))
    stackctl.apply(*stack)
    assert cloud.inventory() != {}
    assert_settled(stackctl, *stack)
    stackctl.delete(*stack)
    assert cloud.inventory() == {}


def test_the_commands_of_each_readme_fit_its_stack(stackctl):
    flags = {it["name"]: it["flags"] for it in stackctl("help", "-o", "json").json["commands"]}
    for name in NAMES:
        folder = example_file(name).parent
        script = "".join(text for _, text in blocks(folder / "README.md"))
        commands = [shlex.split(it, True) for it in re.findall(r"^stackctl (.*)", script, re.M)]
        assert "apply" in [words[0] for words in commands], name

        inputs = set()
        for words in commands:
            assert {it for it in words if it.startswith("--")} <= set(flags[words[0]]), words
            inputs.add(
                tuple(it for pair in pairwise(words) if pair[0] in INPUT_FLAGS for it in pair)
            )
        for words in sorted(inputs - {()}):
            stackctl("validate", *words, cwd=folder)
