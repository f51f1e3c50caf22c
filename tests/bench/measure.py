"""What a program costs: one that runs to its end, or one that keeps running."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

KIB_IN_MIB = 1024


def run(command, folder, environment):
    """(figures, output) of a command that must succeed, its child processes included."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output:
        # A child starts with its parent's peak memory, so the small `time` stands in between.
        wrapped = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        started = time.perf_counter()
        child = subprocess.Popen(
            wrapped,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
        assert child.returncode == 0, f"{command} ended with {child.returncode}:\n{text[-4000:]}"
        return {
            "seconds": seconds,
            "CPU s": usage.ru_utime + usage.ru_stime,
            "peak MiB": int(peak.read()) / KIB_IN_MIB,
        }, text


def cpu_seconds(pid):
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = after_name[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


class Daemon:
    """Runs for the length of a `with` block."""

    def __init__(self, command, folder, environment):
        self._log = folder / "daemon.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=log
            )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()
        if failure:
            print(self.log[-4000:])

    @property
    def log(self):
        return self._log.read_text()

    @property
    def cpu_seconds(self):
        return cpu_seconds(self._process.pid)

    @property
    def peak_mib(self):
        return self._mib("VmHWM")

    @property
    def resident_mib(self):
        return self._mib("VmRSS")

    @property
    def mapped_mib(self):
        """The resident pages of the program's and its libraries' files."""
        return self._mib("RssFile")

    def _mib(self, name):
        assert self._process.poll() is None, "the program has ended"
        lines = Path(f"/proc/{self._process.pid}/status").read_text().splitlines()
        return next(int(it.split()[1]) for it in lines if it.startswith(f"{name}:")) / KIB_IN_MIB
