#!/usr/bin/env python3
"""Time SciPy's least_squares around solve_ivp, with standard errors, on a lab's readings.

classical_fit.py tank|sir OBSERVATIONS.csv     ->  one JSON line (imports are not timed)
"""

import json
import sys
import timeit
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

Array = NDArray[np.float64]


def tank(_: float, h: Array, c: float) -> list[float]:
    return [-c * max(h[0], 0) ** 0.5]


def sir(_: float, y: Array, beta: float, gamma: float) -> list[float]:
    return [-beta * y[0] * y[1], (beta * y[0] - gamma) * y[1]]


LABS: dict[str, Any] = {"tank": (tank, [1.0], [0.5]), "sir": (sir, [0.99, 0.01], [0.2, 0.2])}


def main(lab: str, path: str) -> None:
    rates, state, start = LABS[lab]
    times, seen = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), unpack=True)

    def misses(unknowns: Array) -> Array:
        # Loose, yet enough to leave the estimates within a twentieth of a standard error.
        accuracy = dict(method="DOP853", rtol=1e-6, atol=1e-9)
        course = solve_ivp(rates, [0, times[-1]], state, t_eval=times, args=unknowns, **accuracy)
        return course.y[-1] - seen

    def fit() -> dict[str, list[float]]:
        best = least_squares(misses, start, diff_step=1e-5, bounds=(0, np.inf))
        variance = 2 * best.cost / (len(seen) - len(start))
        errors = np.sqrt(variance * np.diag(np.linalg.inv(best.jac.T @ best.jac)))
        return dict(values=best.x.tolist(), std_errors=errors.tolist())

    seconds = float(np.median(timeit.repeat(fit, number=1, repeat=9)))
    print(json.dumps(dict(seconds=seconds, **fit())))


if __name__ == "__main__":
    main(*sys.argv[1:])
