"""Runs the real binary as a user would."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from support.waiting import DEADLINE_SECONDS, wait_until

ROOT = Path(__file__).resolve().parents[3]
BINARY = ROOT / os.environ.get("STACKCTL", "build/asan/stackctl")
SANITIZER_STATUS = 86
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")
ANY_STATUS = None


@dataclass
class Result:
    command: str
    status: int
    stdout: str
    stderr: str
    calls: list  # what the AWS stand-in received while it ran

    def __str__(self):
        return f"$ {self.command}\n{self.stdout}{self.stderr}(exit status {self.status})"

    __repr__ = __str__

    @cached_property
    def json(self):
        return json.loads(self.stdout)

    @property
    def text(self):
        return self.stdout + self.stderr

    @property
    def writes(self):
        return [call for call in self.calls if call.writes]

    @property
    def changes(self):
        return [change for stack in self.json["stacks"] for change in stack["changes"]]

    @property
    def actions(self):
        """{node: action}, without the nodes that have nothing to do."""
        return {it["node"]: it["action"] for it in self.changes if it["action"] != "none"}

    @property
    def outputs(self):
        (stack,) = self.json["stacks"]
        return stack["outputs"]

    def change(self, node):
        return next(change for change in self.changes if change["node"] == node)


class Process:
    """A run in the background. Its output goes to files, so that it never blocks on a pipe."""

    def __init__(self, runner, arguments, environment, stdin, options):
        self.command = shlex.join(["stackctl", *arguments])
        self._calls, self._first_call = runner.calls, len(runner.calls)
        self._streams = Path(tempfile.mkdtemp(dir=runner.scratch))
        (self._streams / "in").write_text(stdin)
        with (
            (self._streams / "in").open() as source,
            (self._streams / "out").open("w") as out,
            (self._streams / "err").open("w") as err,
        ):
            self.popen = subprocess.Popen(
                [runner.binary, *arguments],
                env=environment,
                **{"cwd": runner.folder, "stdin": source, "stdout": out, "stderr": err} | options,
            )

    @property
    def stdout(self):
        return (self._streams / "out").read_text(errors="replace")

    @property
    def stderr(self):
        return (self._streams / "err").read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def signal(self, number):
        self.popen.send_signal(number)

    def wait_until(self, condition, what):
        """As waiting.wait_until(), but fails at once if the process ends first."""
        wait_until(lambda: not self.running or condition(), what)
        assert condition(), f"ended before {what}:\n{self.wait(ANY_STATUS)}"

    def kill(self):
        self.popen.kill()
        return self.wait(ANY_STATUS)

    def wait(self, status=0, seconds=DEADLINE_SECONDS):
        """Fails the test on a sanitizer's report, or on an exit status other than `status`."""
        try:
            self.popen.wait(seconds)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"did not end:\n{self.kill()}") from None
        calls = self._calls[self._first_call :]
        result = Result(self.command, self.popen.returncode, self.stdout, self.stderr, calls)
        if result.status == SANITIZER_STATUS or SANITIZER_REPORT.search(result.stderr):
            raise AssertionError(f"a sanitizer reported:\n{result}")
        if status is not ANY_STATUS and result.status != status:
            raise AssertionError(f"expected exit status {status}:\n{result}")
        return result


class Stackctl:
    def __init__(self, scratch):
        self.binary = BINARY
        self.scratch = scratch
        self.folder = scratch / "work"  # the working directory, and so the home of .stackctl/
        self.home = scratch / "home"
        self.folder.mkdir()
        self.home.mkdir()
        self.calls = []
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:1",  # so that no test can ever reach AWS
            "STACKCTL_CLOUD_CONTROL_RATE": "1000",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        }
        self.processes = []

    def put_on_path(self):
        """For commands that are run through a shell."""
        programs = self.scratch / "bin"
        programs.mkdir()
        (programs / "stackctl").symlink_to(self.binary)
        self.environment["PATH"] = f"{programs}:{self.environment['PATH']}"

    def write(self, name, *documents):
        """Writes text, or documents as YAML, in the working directory. Returns the name."""
        texts = [
            it if isinstance(it, str) else yaml.safe_dump(it, sort_keys=False) for it in documents
        ]
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("---\n".join(texts))
        return name

    def start(self, *arguments, env=None, stdin="", **popen_options):
        """`env` adds variables, or with None as a value removes them. A dict argument is a
        manifest, and is replaced by `-f FILE`."""
        merged = self.environment | (env or {})
        environment = {name: str(value) for name, value in merged.items() if value is not None}
        documents = [it for it in arguments if isinstance(it, dict)]
        words = [str(it) for it in arguments if not isinstance(it, dict)]
        if documents:
            words += ["-f", self.write(f"stack-{len(self.processes)}.yaml", *documents)]
        self.processes.append(Process(self, words, environment, stdin, popen_options))
        return self.processes[-1]

    def run(self, *arguments, status=0, **options):
        return self.start(*arguments, **options).wait(status)

    __call__ = run

    def plan(self, *arguments, **options):
        return self.run("plan", "-o", "json", *arguments, **options)

    def apply(self, *arguments, **options):
        return self.run("apply", "--yes", "-o", "json", *arguments, **options)

    def delete(self, *arguments, **options):
        return self.run("delete", "--yes", "-o", "json", *arguments, **options)

    def close(self):
        """Ends what is still running, and checks every run for a sanitizer's report."""
        processes, self.processes = self.processes, []
        for process in processes:
            process.popen.kill()
        for process in processes:
            process.wait(ANY_STATUS)
