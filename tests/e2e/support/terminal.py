"""Runs the binary on a pseudo-terminal, as a person would."""

import fcntl
import os
import pty
import termios
import threading


def _take_over(device):
    """Makes it the controlling terminal, so that a shell never reaches for that of the tests."""
    os.setsid()
    fcntl.ioctl(device, termios.TIOCSCTTY, 0)
    os.dup2(device, 0)


class Terminal:
    def __init__(self, stackctl, *arguments, env=None):
        self._keyboard, device = pty.openpty()
        self._bytes = bytearray()
        self._answered = 0  # how much of the screen came before the last answer
        self.process = stackctl.start(
            *arguments,
            env={"TERM": "xterm"} | (env or {}),
            stdout=device,
            stderr=device,
            preexec_fn=lambda: _take_over(device),
        )
        os.close(device)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        try:
            while block := os.read(self._keyboard, 65536):
                self._bytes += block
        except OSError:
            pass  # how Linux tells that the other side has closed

    @property
    def screen(self):
        """All that has been printed, escape sequences included."""
        return self._bytes.decode(errors="replace")

    def wait_for(self, text):
        def is_shown():
            return text in self.screen[self._answered :]

        self.process.wait_until(is_shown, f"{text!r} on the terminal")

    def answer(self, question, line):
        self.wait_for(question)
        self._answered = len(self.screen)
        self.type(f"{line}\n")

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def wait(self, status=0):
        result = self.process.wait(None)
        self._reader.join()
        os.close(self._keyboard)
        assert result.status == status, self.screen
        return result
