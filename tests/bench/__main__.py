"""Runs stackctl and its peers in turn on the same work, and prints medians and ratios.

A missed target is printed as missed. Only a run that did not do its work is a failure.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
import traceback
from pathlib import Path

from bench import against_cdk, against_kro, against_terraform, at_scale, cloud_control, moving_in

ROWS = {
    "bucket": against_terraform.one_bucket,
    "hundred": against_terraform.hundred_objects,
    "distant": against_terraform.with_latency,
    "large": at_scale.against_release,
    "readiness": at_scale.uneven_readiness,
    "scale": at_scale.tenfold_growth,
    "instances": against_kro.many_instances,
    "latency": against_kro.latencies,
    "steady": at_scale.steady_controller,
    "cloudcontrol": cloud_control.uneven_readiness,
    "startup": cloud_control.start_up,
    "cdk": against_cdk.deployment,
    "template": against_cdk.validation,
    "discover": moving_in.discovery,
    "import": moving_in.importing,
}


def existing_file(text):
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text).resolve()


def positive(kind):
    def parse(text):
        if kind(text) <= 0:
            raise argparse.ArgumentTypeError(f"{text} is not above zero")
        return kind(text)

    return parse


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--stackctl", type=existing_file, required=True, help="a release build")
    parser.add_argument("--kro", type=existing_file, help="kro's controller")
    parser.add_argument("--released", type=existing_file, help="a build of the first release")
    parser.add_argument(
        "--rounds", type=positive(int), help="runs behind a median (3; for `instances`, 1)"
    )
    parser.add_argument(
        "--size", type=positive(float), default=1, help="a factor on the large rows, for profiling"
    )
    settings = parser.parse_args()
    if unknown := [row for row in settings.rows if row not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}; the rows are {', '.join(ROWS)}")
    settings.long_rounds, settings.rounds = settings.rounds or 1, settings.rounds or 3
    return settings


def main():
    settings = parse_arguments()
    print(f"{os.cpu_count()} cores, {platform.machine()}; medians of {settings.rounds} rounds")
    failed = []
    for row in settings.rows or ROWS:
        started, load = time.monotonic(), os.getloadavg()[0]
        with tempfile.TemporaryDirectory(prefix="stackctl-bench-") as folder:
            try:
                ROWS[row](settings, Path(folder))
            except Exception:  # the other rows are still worth having
                traceback.print_exc()
                failed.append(row)
        print(f"({row}: {time.monotonic() - started:.0f} s; load before it {load:.1f})", flush=True)
    if failed:
        sys.exit(f"these rows failed: {', '.join(failed)}")


main()
