"""Runs the stand-in by hand: prints the variables that lead to it, then each call."""

import argparse
import signal
import sys

from cloud.standin import Cloud


def main():
    parser = argparse.ArgumentParser(prog="python -m cloud", description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--plain", action="store_true", help="moto as it is, with nothing mended")
    arguments = parser.parse_args()

    stop_signals = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
    cloud = Cloud(arguments.port)
    cloud.reset(plain=arguments.plain)
    print("export", *(f"{name}={value}" for name, value in cloud.environment.items()), flush=True)
    while not signal.sigtimedwait(stop_signals, 0.2):
        while cloud.calls and cloud.calls[0].end:
            print(cloud.calls.pop(0), file=sys.stderr)
        while cloud.defects:
            print(cloud.defects.pop(0), file=sys.stderr)
    cloud.stop()


main()
