"""Runs a few stacks in a real account and in the stand-in, and reports how the two differ."""

import argparse
import os
import secrets
import signal
import sys
from collections import Counter
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from account.scenarios import SCENARIOS
from account.target import Target, changes_in, run_scenario, stand_in
from support.manifests import graph


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make test-aws", description=__doc__)
    parser.add_argument(
        "--account", required=True, help="the 12 digits of an account that you can spare"
    )
    parser.add_argument("--stackctl", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="for the state and the report")
    parser.add_argument(
        "--costly", action="store_true", help="also make what is billed by the hour"
    )
    parser.add_argument("--yes", action="store_true", help="do not ask")
    return parser.parse_args()


def open_account(settings):
    """Both tools look for credentials by themselves, so both are asked whose they are."""
    session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
    if not session.region_name:
        sys.exit("There is no region: set AWS_REGION.")
    folder = settings.folder / f"{settings.account}-{session.region_name}"
    target = Target(settings.stackctl, folder, os.environ, session)
    try:
        found = target.client("sts").get_caller_identity()["Account"]
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"The credentials cannot be checked: {error}")
    planned = target.plan_without_state(graph("who", outputs={"account": "${aws.accountID}"}))
    if not planned["ok"]:
        sys.exit(f"stackctl cannot check the credentials: {planned['errors'][0]['message']}")
    for account in (found, planned["stacks"][0]["outputs"]["account"]):
        if account != settings.account:
            sys.exit(f"The credentials are of account {account}, not {settings.account}.")
    return target


def confirm(target, scenarios, prefix, settings):
    print(f"In account {settings.account}, {target.session.region_name}, this makes and deletes:")
    for scenario in scenarios:
        plan = target.plan_without_state(scenario.stack(prefix, target.zones()))
        if not plan["ok"]:
            sys.exit(f"The plan of {scenario.name} failed: {plan['errors'][0]['message']}")
        kinds = Counter(it["kind"] for it in changes_in(plan) if it["action"] == "create")
        listed = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        print(f"  {prefix}-{scenario.name}: {listed}")
        print(f"    cost: {scenario.cost or 'nothing, or a fraction of a cent'}")
    for name in target.stacks():
        print(f"It first deletes {name}, which an earlier run left.")
    if not settings.yes and not (sys.stdin.isatty() and input("Go on? [y/N] ").lower() == "y"):
        sys.exit("Nothing was made. YES=1 goes on without asking.")


def differences(real, expected):
    for what in expected | real:
        if what not in real:
            continue  # a failure cut the scenario short, and is reported
        ours = expected.get(what, set())
        for side, only in (("AWS", real[what] - ours), ("the stand-in", ours - real[what])):
            if only:
                yield f"{what}: only {side} gave {', '.join(f'`{it}`' for it in sorted(only))}"


def run_all(target, scenarios, prefix, settings, findings):
    target.clean_up()
    with stand_in(settings.stackctl) as model:
        for scenario in scenarios:
            print(f"Running {scenario.name}", flush=True)
            expected = run_scenario(model, scenario, prefix)
            real = run_scenario(target, scenario, prefix)
            findings["Failures"] += [f"{scenario.name}, {it}" for it in real.failures]
            findings["Failures"] += [
                f"{scenario.name}, in the stand-in, {it}" for it in expected.failures
            ]
            findings["Differences from the stand-in"] += [
                f"{scenario.name}, {it}" for it in differences(real, expected)
            ]


def write_report(path, scenarios, findings):
    lines = [
        "# stackctl in a real account",
        "",
        f"Scenarios: {', '.join(it.name for it in scenarios)}.",
    ]
    for title, items in findings.items():
        lines += ["", f"## {title}", "", *([f"- {it}" for it in items] or ["None."])]
        print(f"{title}: {len(items)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    print(f"The report is in {path}.")


def main():
    settings = parse_arguments()
    target = open_account(settings)
    scenarios = [it for it in SCENARIOS if settings.costly or not it.cost]
    prefix = f"stackctl-test-{secrets.token_hex(4)}"
    confirm(target, scenarios, prefix, settings)

    findings = {"Failures": [], "Left behind": [], "Differences from the stand-in": []}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_all(target, scenarios, prefix, settings, findings)
    except KeyboardInterrupt:
        findings["Failures"].append("The run was interrupted.")
    finally:
        print("Cleaning up. If this is cut short, the next run finishes it.", flush=True)
        findings["Left behind"] = target.clean_up()
        write_report(settings.folder / "report.md", scenarios, findings)
    return 1 if findings["Failures"] or findings["Left behind"] else 0


sys.exit(main())
