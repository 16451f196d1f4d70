#!/usr/bin/env python3
"""Measures how often the default search finds the best fit, from starts wrong by up to ten times.

    search.py [--starts N] [--seed N] [PART_OF_A_MODEL'S_NAME...]

SciPy makes the readings. The best fit is its least squares from the true values, and the plain fit
its least squares from the same start as ours. Run scripts/build first.
"""

import argparse
import tempfile
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import odeint
from scipy.optimize import least_squares
from suite.running import PROGRAMS, output_of, table

Array = NDArray[np.float64]


@dataclass
class Model:
    name: str
    slopes: dict[str, str]
    initial: list[float]
    truth: dict[str, float]
    times: Array
    seen: str
    noise: float = 0.03
    """As a share of each field's standard deviation."""

    def course(self, unknowns: Array) -> Array:
        names = ", ".join(self.slopes), ", ".join(self.truth)
        slopes = ", ".join(self.slopes.values()).replace("^", "**")
        rates = eval(f"lambda t, {names[0]}, {names[1]}: [{slopes}]", vars(np))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path, report = odeint(
                lambda y, t: rates(t, *y, *unknowns),
                self.initial,
                np.r_[0, self.times],
                rtol=1e-9,
                atol=1e-12,
                mxstep=5000,
                full_output=True,
            )
        seen = path[1:, [list(self.slopes).index(name) for name in self.seen.split()]]
        solved = report["message"] == "Integration successful." and np.isfinite(seen).all()
        return seen if solved else np.full_like(seen, 1e6)

    def problem(self, start: Array) -> str:
        equations = [f"{name}_t = {slope}" for name, slope in self.slopes.items()]
        held = [f"{name} = {value}" for name, value in zip(self.slopes, self.initial, strict=True)]
        unknowns = zip(self.truth, start, strict=True)
        return (
            f"fields = {list(self.slopes)}\nequations = {equations}\n"
            f"domain = {{ t = [0, {self.times[-1]}] }}\n"
            f"conditions = [{{ at = 't = 0', hold = {held} }}]\n"
            "data = [{ file = 'data.csv' }]\n[unknowns]\n"
            + "".join(f"{name} = {{ start = {value}, min = 0 }}\n" for name, value in unknowns)
        )


def evenly(end: float, count: int) -> Array:
    return np.linspace(end / count, end, count)


MODELS = [
    Model(
        "Damped oscillator, 12 periods",
        {"x": "v", "v": "-w^2*x - c*v"},
        [1, 0],
        {"w": 5, "c": 0.2},
        evenly(15, 120),
        "x",
    ),
    Model(
        "Predators and prey",
        {"x": "a*x - b*x*y", "y": "d*x*y - c*y"},
        [10, 5],
        {"a": 1.1, "b": 0.4, "c": 0.4, "d": 0.1},
        evenly(40, 80),
        "x y",
    ),
    Model(
        "FitzHugh-Nagumo, one field seen",
        {"v": "c*(v - v^3/3 + r)", "r": "-(v - a + b*r)/c"},
        [-1, 1],
        {"a": 0.2, "b": 0.2, "c": 3},
        evenly(20, 100),
        "v",
    ),
    Model(
        "Van der Pol, stiff",
        {"x": "y", "y": "mu*(1 - x^2)*y - k*x"},
        [2, 0],
        {"mu": 12, "k": 1.5},
        evenly(45, 150),
        "x",
    ),
    Model(
        "Brusselator",
        {"x": "a + k*x^2*y - (b + 1)*x", "y": "b*x - k*x^2*y"},
        [1, 1],
        {"a": 1, "b": 3, "k": 1},
        evenly(25, 100),
        "x y",
    ),
    Model(
        "Forced Duffing",
        {"x": "v", "v": "f*cos(1.3*t) - c*v - k*x - g*x^3"},
        [0, 0],
        {"f": 1, "c": 0.25, "k": 1, "g": 0.5},
        evenly(40, 120),
        "x",
    ),
    Model(
        "Robertson, stiff",
        {"A": "k3*B*C - k1*A", "B": "k1*A - k3*B*C - k2*B^2", "C": "k2*B^2"},
        [1, 0, 0],
        {"k1": 0.04, "k2": 3e7, "k3": 1e4},
        np.geomspace(1e-3, 1e4, 30),
        "A B",
    ),
    Model(
        "Enzyme, stiff",
        {"S": "off*C - on*S*(0.1 - C)", "C": "on*S*(0.1 - C) - (off + cat)*C", "P": "cat*C"},
        [1, 0, 0],
        {"on": 400, "off": 100, "cat": 2},
        np.geomspace(2e-4, 20, 40),
        "C P",
    ),
    Model(
        "Epidemic with incubation",
        {"S": "-b*S*I", "E": "b*S*I - s*E", "I": "s*E - g*I"},
        [0.999, 0, 0.001],
        {"b": 0.9, "s": 0.3, "g": 0.2},
        evenly(80, 40),
        "I",
    ),
    Model(
        "Saturable elimination",
        {"G": "-ka*G", "C": "ka*G - vmax*C/(km + C)"},
        [10, 0],
        {"ka": 1.2, "vmax": 0.9, "km": 2},
        evenly(24, 24),
        "C",
    ),
]


def measure(model: Model, starts: int, seed: int, folder: Path) -> list[str | float]:
    random = np.random.default_rng([zlib.crc32(model.name.encode()), seed])
    truth = np.array(list(model.truth.values()), dtype=float)
    exact = model.course(truth)
    levels = model.noise * exact.std(axis=0)
    readings = exact + levels * random.normal(size=exact.shape)
    header = ",".join(["t", *model.seen.split()])
    np.savetxt(
        folder / "data.csv", np.c_[model.times, readings], "%.12g", ",", "\n", header, "", ""
    )

    def deviance(unknowns: Array) -> float:
        """With a noise level for each column, as in our fit."""
        squares = ((model.course(unknowns) - readings) ** 2).sum(axis=0)
        return float(len(readings) * np.log(squares).sum())

    def classical(start: Array) -> float:
        def misses(logarithms: Array) -> Array:
            return ((model.course(np.exp(logarithms)) - readings) / levels).ravel()

        return deviance(np.exp(least_squares(misses, np.log(start), diff_step=1e-5, max_nfev=40).x))

    best = classical(truth)
    counts = np.zeros(4)
    seconds = []
    for _ in range(starts):
        start = truth * 10 ** random.uniform(-1, 1, truth.size)
        (folder / "problem.toml").write_text(model.problem(start))
        summary = output_of(PROGRAMS / "jetpinn", "solve", folder / "problem.toml", "--json")
        ours = deviance(np.array([unknown["value"] for unknown in summary["unknowns"].values()]))
        plain = classical(start)
        found, converged = ours < best + 1, summary["verdict"] == "converged"
        counts += [found, converged and not found, ours > plain + 1, plain < best + 1]
        seconds.append(summary["seconds"])
    return [model.name, *(f"{count:.0f}" for count in counts), 1e3 * float(np.median(seconds))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("names", nargs="*", default=[""])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            measure(model, options.starts, options.seed, Path(folder))
            for model in MODELS
            if any(part.lower() in model.name.lower() for part in options.names)
        ]
    header = ["Model", "Best fit found", "Missed, yet `converged`", "Worse than plain"]
    print(table([*header, "Plain finds the best", "Median time (ms)"], rows))


if __name__ == "__main__":
    main()
