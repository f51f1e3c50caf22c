"""Shows that the model test can fail: breaks the engine in one place at a time, and runs it.

Usage: break_engine.py FOLDER COMPILE LINK, where COMPILE and LINK are shell-quoted commands to
which an object file's name can be added first.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Break(NamedTuple):
    title: str
    file: str
    function: str
    first_statement: str
    test: str = "every_history*"  # the one that must notice


PASSES = "many_passes*"
PLAN = "an_apply_does_only*"
STACKS = "several_stacks*"
REFUSE = 'return error_set(err, ERROR_REFUSED, "no");'
FORGET_HANDLE = 'stored = json_copy((json_t *)stored); json_object_del((json_t *)stored, "handle");'

BREAKS = [
    Break("intents are not stored first", "run/commit.c", "run_before_write", "return true;"),
    Break("a lost reply is not looked for", "observe/target.c", "came_of_intent", "return false;"),
    Break("late visibility is not waited out", "run/run.c", "run_visibility_ms", "return 1;"),
    Break("another holder goes unnoticed", "state/record.c", "record_is_foreign", "return false;"),
    Break(
        "deletes do not wait for dependents", "execute/delete.c", "await_dependents", "return true;"
    ),
    Break("retention does not spread", "decide/removal.c", "retain_dependencies", "return;"),
    Break("protect is ignored", "decide/removal.c", "removal_check", "return true;"),
    Break("going first does not spread", "decide/removal_order.c", "spread", "return;"),
    Break("an edit is never sent", "decide/compare.c", "compare_unmet", "return;"),
    Break("a pass forgets its retries", "run/retries.c", "task_resume", "return;", PASSES),
    Break(
        "a pass forgets its handles", "state/record.c", "record_from_json", FORGET_HANDLE, PASSES
    ),
    Break(
        "any step counts as approved", "plan/approval.c", "approval_covers", "return true;", PLAN
    ),
    Break(
        "any step of a planned node does", "plan/approval.c", "is_covered_by", "return true;", PLAN
    ),
    Break("no move is seen", "plan/moves.c", "moves_find", "return false;", STACKS),
    Break(
        "readers are ignored",
        "observe/readers.c",
        "readers_of",
        "*ret = NULL; return true;",
        STACKS,
    ),
    Break("containers seem empty", "observe/contents.c", "contents_read", "return true;", STACKS),
    Break(
        "a namesake seems ours", "state/record.c", "record_has_lost_name", "return false;", STACKS
    ),
    Break("given policies wait", "execute/safeguards.c", "safeguards_tighten", "return;", STACKS),
    Break("no holder lets go first", "observe/conflicts.c", "make_way", "return true;", STACKS),
    Break("every holder refuses", "observe/conflicts.c", "make_way", REFUSE, STACKS),
]


def broken_source(fault: Break) -> str:
    source = Path("src/engine", fault.file).read_text()
    opening = re.search(rf"^\S[^\n;]*\b{fault.function}\([^;{{]*\)\n{{\n", source, re.MULTILINE)
    if not opening:
        sys.exit(f"{fault.file} has no function {fault.function}")
    return source[: opening.end()] + fault.first_statement + source[opening.end() :]


def first_complaint(fault: Break, folder: Path, compile_: list[str], link: list[str]) -> str | None:
    source, code, program = folder / "broken.c", folder / "broken.o", folder / "broken"
    source.write_text(broken_source(fault))
    subprocess.run([*compile_, "-w", "-c", source, "-o", code], check=True)
    subprocess.run([link[0], code, *link[1:], "-o", program], check=True)
    environment = os.environ | {"MODEL_HISTORIES": "1000", "MODEL_TEST": fault.test}
    result = subprocess.run([program], env=environment, capture_output=True, text=True, check=False)
    complaint = re.search(r"MODEL_SEED=.*", result.stdout + result.stderr)
    return complaint[0] if complaint and result.returncode else None


def main() -> int:
    folder, compile_, link = Path(sys.argv[1]), shlex.split(sys.argv[2]), shlex.split(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    missed = 0
    for fault in BREAKS:
        complaint = first_complaint(fault, folder, compile_, link)
        print(f"{fault.title:40}{complaint or 'NOT NOTICED'}", flush=True)
        missed += complaint is None
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
