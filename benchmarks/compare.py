#!/usr/bin/env python3
"""Times jetpinn beside the PyTorch and JAX peers, turn by turn, and prints Markdown tables.

    compare.py steps [SHAPE...]    one loss and gradient
    compare.py labs [LAB...]       whole runs of beam, tank and sir

Run scripts/build first, and use a Python that has PyTorch, JAX and SciPy.
"""

import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from peers.step_times import SHAPES

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent / "build" / "bin"
PEERS = ("torch", "jax-nested", "jax-jet", "jax-collapsed")
ROUNDS = 3


def output_of(*command: str | Path) -> dict[str, Any]:
    return dict(json.loads(subprocess.run(command, capture_output=True, check=False).stdout))


def peer(script: str, *arguments: str) -> dict[str, Any]:
    return output_of(sys.executable, HERE / "peers" / script, *arguments)


def our_step(name: str) -> dict[str, Any]:
    flags = f"--benchmark_filter=^{name}/", "--benchmark_format=json"
    return dict(output_of(PROGRAMS / "jetpinn_benchmarks", *flags)["benchmarks"][0])


def steps(shapes: list[str]) -> None:
    print("| Shape | Precision | jetpinn (ms) | Fastest peer (ms) | Ratio | PyTorch (ms) |")
    print("|---|---|---|---|---|---|")
    for shape in shapes or SHAPES:
        for precision in ("float32", "float64"):
            times = {name: peer("step_times.py", name, shape, precision)["ms"] for name in PEERS}
            fastest = min(times, key=times.__getitem__)
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours.append(our_step(f"step/{shape}/{precision}"))
                theirs.append(peer("step_times.py", fastest, shape, precision))
                if not math.isclose(ours[-1]["loss"], theirs[-1]["loss"], rel_tol=1e-4):
                    sys.exit(f"the losses of {shape} differ")
            mine = statistics.median(run["real_time"] for run in ours)
            best = statistics.median(run["ms"] for run in theirs)
            cells = f"{mine:.4g} | {best:.4g}, {fastest} | {best / mine:.1f} | {times['torch']:.4g}"
            print(f"| `{shape}` | {precision} | {cells} |", flush=True)


def whole_process(*command: str | Path) -> float:
    durations = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        output_of(*command, "--json")
        durations.append(time.perf_counter() - began)
    return statistics.median(durations)


def labs(names: list[str]) -> None:
    print("| Lab | PyTorch (s) | `--recipe lab` (s) | Ratio | Default (s) | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in names or ("beam", "tank", "sir"):
        theirs = peer("lab_runs.py", name)["seconds"]
        program = PROGRAMS / f"{name}_inverse"
        ours = whole_process(program, "--recipe", "lab"), whole_process(program)
        cells = " | ".join(f"{seconds:.3g} | {theirs / seconds:.0f}" for seconds in ours)
        print(f"| {name} | {theirs:.3g} | {cells} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("steps", "labs"):
        sys.exit(__doc__)
    (steps if sys.argv[1] == "steps" else labs)(sys.argv[2:])
