"""Validates each definition among kro's examples, offline and against ACK's CRDs.

Usage: kro_conformance.py BINARY CORPUS. Fails unless every definition validates, or is refused
for just the mistake that makes kro refuse it too.
"""

import json
import subprocess
import sys
from pathlib import Path

# File: (what each of stackctl's errors must say, why kro refuses it).
INVALID_FOR_KRO = {
    "aws/ack-eks-cluster/eks-reused.yaml": (
        ['no variable "spc"'],
        "it reads `spc.version`, and kro refuses unknown identifiers",
    ),
    "gcp/gemma-on-tpu/rgd.yaml": (
        ["either a name or a selector", 'unknown field "name"', 'unknown field "namespace"'],
        "an externalRef's name is outside its metadata, which kro's CRD refuses",
    ),
}


def errors_of(binary, path, crds):
    # On the cluster route a field need not be one that stackctl's own drivers can apply.
    command = [binary, "validate", "-o", "json", "--aws", "cluster", "-f", path, "-f", crds]
    result = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
    if result.returncode not in (0, 1) or "Sanitizer" in result.stderr:
        sys.exit(f"{path}: exit status {result.returncode}\n{result.stderr}")
    return json.loads(result.stdout)["errors"]


def is_explained(errors, parts):
    messages = [error["message"] for error in errors]
    return all(any(part in it for part in parts) for it in messages) and all(
        any(part in it for it in messages) for part in parts
    )


def main():
    binary, corpus = sys.argv[1], Path(sys.argv[2])
    paths = sorted(
        path
        for path in (corpus / "kro").rglob("*.y*ml")
        if "kind: ResourceGraphDefinition" in path.read_text()
    )
    valid = explained = 0
    for path in paths:
        name = str(path.relative_to(corpus / "kro"))
        errors = errors_of(binary, path, corpus / "ack/crds")
        parts, reason = INVALID_FOR_KRO.get(name, ([], ""))
        if not is_explained(errors, parts):
            print(f"FAILED {name}")
            for error in errors:
                print(f"  line {error.get('line')}: {error['message']}")
        elif errors:
            print(f"invalid for kro too: {name}: {reason}")
            explained += 1
        else:
            valid += 1
    failed = len(paths) - valid - explained
    print(
        f"kro: {len(paths)} definitions, {valid} valid, {explained} invalid for kro too,", end=" "
    )
    print(f"{failed} failed")
    sys.exit(1 if failed or not paths else 0)


if __name__ == "__main__":
    main()
