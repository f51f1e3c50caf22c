import os
import time

# Only a failing test waits this long, so it can be generous to a busy machine.
DEADLINE_SECONDS = int(os.environ.get("TEST_DEADLINE_SECONDS", "180"))


def wait_until(condition, what, seconds=DEADLINE_SECONDS):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value
