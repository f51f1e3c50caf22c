"""How the cost of `stackctl validate` grows from 1,000 to 10,000 nodes, for three shapes of graph.

Usage: validate.py BINARY. Fails if CPU time or peak memory grows more than twelvefold.
"""

import json
import os
import resource
import statistics
import sys
import tempfile
from pathlib import Path

SIZES = (1_000, 10_000)
ROUNDS = 9
LARGEST_RATIO = 12
LAYER_WIDTH = 20

SHAPES = {
    "chain": lambda index: range(max(index - 1, 0), index),
    "fan": lambda index: range(min(index, 1)),
    # Each node reads every node of the layer before.
    "layers": lambda index: range(
        max(index // LAYER_WIDTH - 1, 0) * LAYER_WIDTH, index // LAYER_WIDTH * LAYER_WIDTH
    ),
}

HEAD = """\
apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: bench
spec:
  resources:
"""
NODE = """\
    - id: q{index}
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: q{index}
        spec:
          queueName: q{index}
          tags: {tags}
"""


def write_graph(path, size, sources):
    with path.open("w") as file:
        file.write(HEAD)
        for index in range(size):
            tags = {f"t{source}": f"${{q{source}.status.queueURL}}" for source in sources(index)}
            file.write(NODE.format(index=index, tags=json.dumps(tags)))


def measure(binary, path):
    """(CPU seconds, peak KiB) of one run."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawn(binary, [binary, "validate", "-f", path], {}, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(f"{path.name} is not valid")
    # A child starts with its parent's peak, so only a higher figure is its own.
    if usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        sys.exit("this script uses more memory than what it measures")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def compare(binary, folder, shape):
    """Prints one row, and returns its larger ratio. The sizes take turns, to share any noise."""
    paths = [folder / f"{shape}-{size}.yaml" for size in SIZES]
    for path, size in zip(paths, SIZES, strict=True):
        write_graph(path, size, SHAPES[shape])
    rounds = [[measure(binary, path) for path in paths] for _ in range(ROUNDS)]
    (small_time, small_memory), (large_time, large_memory) = (
        [statistics.median(values) for values in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    )
    time_ratio, memory_ratio = large_time / small_time, large_memory / small_memory
    print(
        f"{shape:8}{small_time * 1000:8.0f}{large_time * 1000:8.0f}{time_ratio:7.1f}"
        f"{small_memory / 1024:10.0f}{large_memory / 1024:8.0f}{memory_ratio:7.1f}"
    )
    return max(time_ratio, memory_ratio)


def main():
    print(f"{'':8}{'CPU, ms':>16}{'':7}{'peak memory, MiB':>18}")
    print(f"{'nodes':8}{SIZES[0]:8}{SIZES[1]:8}{'ratio':>7}{SIZES[0]:10}{SIZES[1]:8}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        worst = max(compare(sys.argv[1], Path(folder), shape) for shape in SHAPES)
    if worst > LARGEST_RATIO:
        sys.exit(f"a ratio of {worst:.1f} is above {LARGEST_RATIO}")


if __name__ == "__main__":
    main()
