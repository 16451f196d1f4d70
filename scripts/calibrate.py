#!/usr/bin/env python3
"""Measures how often the 95% intervals hold the truth, and prints the table of docs/error-bars.md.

    calibrate.py [--draws N] [PART_OF_A_ROW'S_NAME...]

Each draw adds seeded noise to a closed form, and is fitted with default settings. Run scripts/build
first. It needs NumPy and SciPy.
"""

import argparse
import json
import os
import subprocess
import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.signal import lfilter

Array = NDArray[np.float64]
Columns = dict[str, Any]
Random = np.random.Generator

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("JETPINN_PROGRAMS", ROOT / "build" / "bin")) / "jetpinn"


@dataclass
class Row:
    name: str
    problem: str
    draw: Callable[[Random], Columns]
    truth: dict[str, float]
    draws: int = 400


def decay(keys: str = "", rate: str = "start = 1, min = 0") -> str:
    return f"""
fields = ["u"]
equations = ["u_t = -k*u"]
domain = {{ t = [0, 10] }}
unknowns = {{ k = {{ {rate} }}, u0 = {{ start = 5, min = 0 }} }}
conditions = [{{ at = "t = 0", hold = ["u = u0"] }}]
[[data]]
file = "data.csv"
{keys}
"""


def decay_row(
    name: str,
    count: int,
    noisy: Callable[[Random, Array], Any],
    keys: str = "",
    k: float = 0.3,
    u0: float = 10,
) -> Row:
    t = np.linspace(0.2, 10, count)

    def draw(random: Random) -> Columns:
        return {"t": t, "u": noisy(random, u0 * np.exp(-k * t))}

    return Row(name, decay(keys), draw, {"k": k, "u0": u0})


def white(random: Random, u: Array) -> Array:
    return u + 0.2 * random.normal(size=u.size)


def drifting(random: Random, u: Array, correlation: float = 0.9) -> Array:
    shocks = random.normal(size=u.size)
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return u + 0.2 * lfilter([1], [1, -correlation], shocks)


def censored(random: Random, u: Array) -> list[str]:
    return [str(value) if value > 1 else "<1" for value in white(random, u)]


def with_deviations(random: Random) -> Columns:
    t = np.linspace(0.2, 10, 30)
    sd = 0.05 * 10 ** random.uniform(size=t.size)
    return {"t": t, "u": 10 * np.exp(-0.3 * t) + sd * random.normal(size=t.size), "sd": sd}


def with_prior(random: Random) -> Columns:
    """The prior's mean is 0.3 too, so the rate is drawn from it, and told in a column."""
    t = np.linspace(0.2, 10, 8)
    k = random.normal(0.3, 0.01)
    return {"t": t, "u": white(random, 10 * np.exp(-k * t)), "true k": k}


CHAIN = """
fields = ["a", "b"]
equations = ["a_t = -k*a", "b_t = k*a - m*b"]
domain = { t = [0, 10] }
unknowns = { k = { start = 1, min = 0 }, m = { start = 1, min = 0 } }
conditions = [{ at = "t = 0", hold = ["a = 10", "b = 0"] }]
data = [{ file = "data.csv" }]
"""


def two_columns(random: Random) -> Columns:
    t = np.linspace(0.5, 10, 12)
    a, b = 10 * np.exp(-0.5 * t), 10 * 0.5 / 0.3 * (np.exp(-0.2 * t) - np.exp(-0.5 * t))
    return {"t": t, "a": a + 0.02 * random.normal(size=12), "b": b + 0.3 * random.normal(size=12)}


DOSES = """
fields = ["G", "C"]
equations = ["G_t = -ka*G", "C_t = ka*G - ke*C"]
domain = { t = [0, 24] }
experiments = { by = "id", constants = { dose = "dose" } }
unknowns = { ke = { start = 0.2, min = 0 }, ka = { start = 1, min = 0, each = true } }
conditions = [{ at = "t = 0", hold = ["G = dose", "C = 0"] }]
data = [{ file = "data.csv", observe = { C = "C" } }]
"""


def subjects(random: Random) -> Columns:
    times = [0.25, 0.5, 1, 2, 4, 8, 12, 24]
    t, number = np.tile(times, 8), np.repeat(np.arange(1, 9), len(times))
    ka, dose = 0.4 + 0.2 * number, 8.0 + number
    level = dose * ka / (ka - 0.1) * (np.exp(-0.1 * t) - np.exp(-ka * t))
    return {"id": number, "dose": dose, "t": t, "C": level + 0.6 * random.normal(size=t.size)}


QUENCH = """
fields = ["T"]
equations = ["T_t = alpha*T_xx"]
domain = { x = [0, 0.05], t = [0, 120] }
unknowns = { alpha = { start = 1e-6, min = 0 }, h = { start = 200, min = 0 } }
conditions = [
  { at = "t = 0", hold = ["T = 800"] },
  { at = "x = 0", hold = ["20*T_x = h*(T - 20)"] },
  { at = "x = 0.05", hold = ["T_x = 0"] },
]
data = [{ file = "data.csv" }]
"""


def quench(random: Random) -> Columns:
    """The series for a slab with a film on one side, whose Biot number is 5."""
    x, t = (grid.ravel() for grid in np.meshgrid([0.002, 0.01, 0.03], np.linspace(4, 120, 30)))
    share = np.zeros(t.size)
    for n in range(80):
        root = brentq(lambda z: z * np.sin(z) - 5 * np.cos(z), n * np.pi, (n + 0.5) * np.pi)
        shape = 4 * np.sin(root) / (2 * root + np.sin(2 * root)) * np.cos(root * (1 - x / 0.05))
        share += shape * np.exp(-(root**2) * 5e-6 * t / 0.05**2)
    return {"x": x, "t": t, "T": 20 + 780 * share + 2 * random.normal(size=t.size)}


UNKNOWN_FEED = """
fields = ["a", "b", "q(t)"]
equations = ["a_t = q - k*a", "b_t = k*a - m*b"]
domain = { t = [0, 10] }
unknowns = { k = { start = 1, min = 0 }, m = { start = 1, min = 0 } }
conditions = [{ at = "t = 0", hold = ["a = 0", "b = 0"] }]
data = [{ file = "data.csv" }]
"""


def unknown_feed(random: Random) -> Columns:
    """The feed is whatever makes a = 1 − cos(0.7·t)."""
    t, k, m, w = np.linspace(0.2, 10, 50), 0.8, 0.5, 0.7
    wave = (m * np.cos(w * t) + w * np.sin(w * t) - m * np.exp(-m * t)) / (m * m + w * w)
    a, b = 1 - np.cos(w * t), k * ((1 - np.exp(-m * t)) / m - wave)
    return {"t": t, "a": a + 0.03 * random.normal(size=50), "b": b + 0.03 * random.normal(size=50)}


ROWS = [
    decay_row("White noise, 6 readings", 6, white),
    decay_row("White noise, 100 readings", 100, white),
    decay_row("Stated noise", 20, white, "noise = 0.2"),
    Row("Two columns, noise 15 times apart", CHAIN, two_columns, {"k": 0.5, "m": 0.2}),
    Row(
        "A column of deviations",
        decay('noise_column = "sd"'),
        with_deviations,
        {"k": 0.3, "u0": 10},
    ),
    decay_row(
        "Lognormal",
        20,
        lambda random, u: u * random.lognormal(0, 0.3, u.size),
        'noise_model = "lognormal"',
    ),
    decay_row(
        "Proportional",
        20,
        lambda random, u: u * random.normal(1, 0.15, u.size),
        'noise_model = "proportional"',
    ),
    decay_row("Poisson", 20, lambda random, u: random.poisson(u), 'noise_model = "poisson"', u0=30),
    decay_row(
        "Student",
        40,
        lambda random, u: u + 0.2 * random.standard_t(3, u.size),
        'noise_model = "student"',
    ),
    decay_row("A quarter censored", 30, censored),
    Row(
        "A prior",
        decay(rate="start = 1, min = 0, prior = { mean = 0.3, sd = 0.01 }"),
        with_prior,
        {"k": np.nan, "u0": 10},
    ),
    decay_row("One standard error from a bound", 20, white, k=0.0015),
    Row("Eight experiments", DOSES, subjects, {"ke": 0.1, "ka[1]": 0.6, "ka[8]": 2.0}),
    decay_row("Drifting noise, undeclared", 300, drifting),
    decay_row("Drifting noise, as ar1", 300, drifting, 'correlation = "ar1"'),
    Row("An unknown feed, all at once", UNKNOWN_FEED, unknown_feed, {"k": 0.8, "m": 0.5}, 100),
    Row("A quench, in space and time", QUENCH, quench, {"alpha": 5e-6, "h": 2000}, 100),
]


def fit(row: Row, seed: int) -> tuple[list[bool], bool]:
    """Whether each interval holds the truth, and whether anything was said to be amiss."""
    columns = row.draw(np.random.default_rng([zlib.crc32(row.name.encode()), seed]))
    truth = {name: columns.pop(f"true {name}", value) for name, value in row.truth.items()}
    lines = [",".join(map(str, cells)) for cells in [columns, *zip(*columns.values(), strict=True)]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.csv").write_text("\n".join(lines) + "\n")
        Path(folder, "problem.toml").write_text(row.problem)
        run = subprocess.run(
            [PROGRAM, "solve", Path(folder, "problem.toml"), "--json"],
            capture_output=True,
            check=False,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
            text=True,
        )
    if not run.stdout:
        raise SystemExit(f"{row.name}, draw {seed}: {run.stderr}")
    summary = json.loads(run.stdout)
    intervals = [summary["unknowns"][name]["interval"] or [np.nan, np.nan] for name in truth]
    holds = [a <= value <= b for (a, b), value in zip(intervals, truth.values(), strict=True)]
    doubts = any("are correlated" in note or "fit misses" in note for note in summary["notes"])
    return holds, summary["verdict"] != "converged" or bool(summary["alternatives"]) or doubts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, help="instead of each row's own number")
    parser.add_argument("names", nargs="*", default=[""])
    options = parser.parse_args()
    print("| Readings | Draws | Coverage of each unknown (%) | Alarms (%) |\n|---|---|---|---|")
    for row in ROWS:
        if not any(part.lower() in row.name.lower() for part in options.names):
            continue
        draws = options.draws or row.draws
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            holds, alarms = zip(*pool.map(fit, [row] * draws, range(draws)), strict=True)
        coverage = ", ".join(f"{100 * share:.1f}" for share in np.mean(holds, axis=0))
        print(f"| {row.name} | {draws} | {coverage} | {100 * np.mean(alarms):.1f} |", flush=True)


if __name__ == "__main__":
    main()
