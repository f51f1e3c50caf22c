"""Checks that includes point one way, from the front ends down to the base library."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each layer may include itself, the layers listed, and whatever those may.
USES: dict[str, list[str]] = {
    "base": [],
    "graph/limits.h": [],
    "graph/yaml": ["base", "graph/limits.h"],
    "graph/cel": ["base", "graph/limits.h"],
    "graph/schema": ["graph/yaml", "graph/cel"],
    "graph": ["graph/schema"],
    "src/resource": ["base"],
    "src/review": ["graph"],
    "src/driver": ["src/resource", "graph"],
    "src/store/store.h": ["base"],
    "src/engine/state": ["src/resource", "graph"],
    # Only `execute` may change a record.
    "src/engine/state/edit.h": ["src/engine/state"],
    "src/engine/state/state.c": ["src/engine/state/edit.h"],
    "src/engine/plan": ["src/engine/state"],
    # It reaches no driver, store or scheduler, so every decision can be tested from a table.
    "src/engine/decide": ["src/engine/plan"],
    "src/engine/schedule": ["base"],
    "src/engine/run": [
        "src/engine/decide",
        "src/engine/schedule",
        "src/review",
        "src/driver",
        "src/store/store.h",
    ],
    "src/engine/observe": ["src/engine/run"],
    "src/engine/execute": ["src/engine/observe", "src/engine/state/edit.h"],
    "src/engine/engine.h": ["src/engine/run"],
    "src/engine": ["src/engine/engine.h", "src/engine/execute"],
    "src/deploy": ["src/engine/engine.h"],
    "src/net": ["graph"],
    "src/aws": ["src/driver", "src/net"],
    "src/kube": ["src/driver", "src/net"],
    "src/store": ["src/store/store.h", "src/aws", "src/kube"],
    "src/policy": ["src/engine/run"],
    "src/controller": ["src/deploy", "src/store", "src/policy"],
    "src/cli": ["src/controller"],
}


def layer_of(path: Path) -> str | None:
    place = path.relative_to(ROOT)
    return next((it.as_posix() for it in (place, *place.parents) if it.as_posix() in USES), None)


def reachable_from(layer: str) -> set[str]:
    return {layer}.union(*(reachable_from(used) for used in USES[layer]))


def resolve(name: str, source: Path) -> Path | None:
    candidates = (folder / name for folder in (source.parent, ROOT, ROOT / "src"))
    return next((path.resolve() for path in candidates if path.exists()), None)


def problems_in(source: Path) -> Iterator[str]:
    place, layer = source.relative_to(ROOT), layer_of(source)
    if layer is None:
        yield f"{place}: belongs to no layer; add its folder to {Path(__file__).name}"
        return
    allowed = reachable_from(layer)
    for number, line in enumerate(source.read_text().splitlines(), 1):
        found = re.match(r'\s*#\s*include\s+"([^"]+)"', line)
        if found and (header := resolve(found[1], source)) and layer_of(header) not in allowed:
            yield f"{place}:{number}: {layer} may not include {found[1]}"


def main() -> int:
    sources = sorted(
        path for top in ("base", "graph", "src") for path in (ROOT / top).rglob("*.[ch]")
    )
    problems = [problem for source in sources for problem in problems_in(source)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
