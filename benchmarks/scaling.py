#!/usr/bin/env python3
"""Measures how a whole default fit's time grows with its experiments, readings and unknowns.

Run scripts/build first. It needs NumPy and SciPy.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm
from suite.running import PROGRAMS, output_of, table

Case = tuple[str, dict[str, NDArray[np.float64]]]


def absorption(subjects: int, readings: int) -> Case:
    """Each subject has its own rate of uptake and volume, and all share the elimination."""
    random = np.random.default_rng(0)
    t = np.tile(np.geomspace(0.25, 24, readings), subjects)
    ka, volume = (random.lognormal(mean, 0.3, subjects).repeat(readings) for mean in (0.3, -0.7))
    level = 5 * ka / volume / (ka - 0.1) * (np.exp(-0.1 * t) - np.exp(-ka * t))
    problem = """
fields = ["G", "C"]
equations = ["G_t = -ka*G", "C_t = ka*G/V - ke*C"]
domain = { t = [0, 24] }
experiments = { by = "id" }
conditions = [{ at = "t = 0", hold = ["G = 5", "C = 0"] }]
[unknowns]
ke = { start = 0.2, min = 0 }
ka = { start = 1, min = 0, each = true }
V = { start = 1, min = 0, each = true }
"""
    number = np.arange(float(subjects)).repeat(readings)
    return problem, {"id": number, "t": t, "C": random.normal(level, 0.3)}


def chain(unknowns: int) -> Case:
    """Fifty pools in a row, all read. So many of their rates are unknown."""
    pools = 50
    random = np.random.default_rng(0)
    rates = random.uniform(0.5, 1.5, pools)
    flow = np.diag(-rates) + np.diag(rates[:-1], -1)
    t = np.linspace(0.5, 10, 20)
    start = 1.0 + np.arange(pools) % 3
    path = np.array([expm(flow * time) @ start for time in t])
    names = [f"k{i}" if i < unknowns else f"{rate}" for i, rate in enumerate(rates)]
    outflows = [f"{name}*y{i}" for i, name in enumerate(names)]
    equations = [f"y{i}_t = {outflows[i - 1] if i else 0} - {outflows[i]}" for i in range(pools)]
    held = [f"y{i} = {value}" for i, value in enumerate(start)]
    problem = (
        f"fields = {[f'y{i}' for i in range(pools)]}\nequations = {equations}\n"
        f"domain = {{ t = [0, 10] }}\nconditions = [{{ at = 't = 0', hold = {held} }}]\n"
        "[unknowns]\n"
        + "".join(f"{name} = {{ start = 1, min = 0 }}\n" for name in names[:unknowns])
    )
    return problem, {"t": t, **{f"y{i}": random.normal(path[:, i], 0.02) for i in range(pools)}}


def seconds(case: Case) -> float:
    problem, columns = case
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = np.column_stack(list(columns.values()))
        np.savetxt(folder / "data.csv", rows, "%.9g", ",", header=",".join(columns), comments="")
        (folder / "problem.toml").write_text(problem + '[[data]]\nfile = "data.csv"\n')
        command = PROGRAMS / "jetpinn", "solve", folder / "problem.toml", "--json"
        runs = [output_of(*command) for _ in range(5)]
    if runs[0]["verdict"] != "converged":
        raise SystemExit(runs[0]["reason"])
    return min(float(run["seconds"]) for run in runs)


def main() -> None:
    growths: list[tuple[str, int, Callable[[int], Case]]] = [
        ("Experiments", 12, lambda size: absorption(size, 10)),
        ("Readings", 10_000, lambda size: absorption(1, size)),
        ("Unknowns", 5, chain),
    ]
    rows: list[list[str | float]] = []
    for name, size, make in growths:
        small, large = seconds(make(size)), seconds(make(10 * size))
        rows.append([name, f"{size:,} and {10 * size:,}", 1e3 * small, 1e3 * large, large / small])
    print(table(["What grows", "Sizes", "Smaller (ms)", "Larger (ms)", "Ratio"], rows))


if __name__ == "__main__":
    main()
