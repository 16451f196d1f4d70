#!/usr/bin/env python3
"""Writes the synthetic readings of examples/ and tests/problems/, with NumPy and SciPy alone."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import solve_bvp, solve_ivp
from scipy.interpolate import RectBivariateSpline

Array = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent
RANDOM = np.random.default_rng(0)


def write(name: str, folder: str = "tests/problems", **columns: ArrayLike) -> None:
    table = np.column_stack([np.ravel(column) for column in columns.values()])
    path = ROOT / folder / f"{name}.csv"
    np.savetxt(path, table, fmt="%.12g", delimiter=",", header=",".join(columns), comments="")


def noisy(values: Array, share: float = 0.01) -> Array:
    """Adds noise of this share of the values' range."""
    return np.asarray(values + share * np.ptp(values) * RANDOM.normal(size=values.shape))


def integrate(rates: Callable[[Array], ArrayLike], start: Sequence[float], times: Array) -> Array:
    span, least = (0, times[-1]), 1e-14 * max(start)
    return np.asarray(
        solve_ivp(lambda _, y: rates(y), span, start, "DOP853", times, rtol=1e-12, atol=least).y
    )


def burgers() -> None:
    x, t, nu = RANDOM.uniform(-1, 1, 2000), RANDOM.uniform(0, 1, 2000), 0.01
    z = np.linspace(-12, 12, 6001)
    y = np.pi * (x[:, None] - np.sqrt(4 * nu * t)[:, None] * z)
    weight = np.exp(-np.cos(y) / (2 * np.pi * nu) - z**2)
    write("burgers", "examples", x=x, t=t, u=-(np.sin(y) * weight).sum(1) / weight.sum(1))


def conductivity() -> None:
    x, t = np.linspace(0, 1, 401), np.linspace(0, 0.2, 201)
    k = 1 + 0.5 * np.sin(1.5 * (x[1:] + x[:-1]))
    operator = (np.diag(k[1:-1], 1) + np.diag(k[1:-1], -1) - np.diag(k[1:] + k[:-1])) * 400**2
    rates, modes = np.linalg.eigh(operator)
    inner = modes @ ((modes.T @ np.sin(np.pi * x[1:-1]))[:, None] * np.exp(rates[:, None] * t))
    field = RectBivariateSpline(x, t, np.pad(inner, ((1, 1), (0, 0))))
    at, when = np.meshgrid(np.linspace(0.05, 0.95, 19), np.linspace(0.01, 0.2, 20))
    write("conductivity", "examples", x=at, t=when, T=noisy(field.ev(at, when), 0.001))


def hard_cases() -> None:
    y = np.linspace(0, 1, 10)
    write("pipe", y=y, w=234.375 * (1 - y**2) / 4 + 5.859375 * RANDOM.normal(size=10))
    t = np.linspace(100, 2000, 20)
    write("huge_constant", t=t, P=1 / (1e-3 + 7.8e8 * 2.5641e-15 * t))
    t, size = np.linspace(1, 150, 150), 7900010
    ill = integrate(
        lambda s: [-0.5 * s[0] * s[1] / size, (0.5 * s[0] / size - 0.33) * s[1]], [size - 10, 10], t
    )[1]
    write("head_counts", t=t, I=ill)
    kept = (t < 60) | (t > 80)
    write("head_counts_gap", t=t[kept], I=ill[kept])
    x, t = RANDOM.uniform(0, 1, (2, 50))
    modes = [np.sin(n * np.pi * x) * np.exp((0.5 - 0.1 * (n * np.pi) ** 2) * t) for n in (1, 2)]
    write("inseparable", x=x, t=t, u=modes[0])
    write("separable", x=x, t=t, u=modes[0] + modes[1])
    t = np.linspace(5, 120, 24)
    write("empty_tank", t=t, h=np.where(t <= 100, (1 - 0.01 * t) ** 2, -1e-4))


def ordinary_equations() -> None:
    t = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])
    write("drug", t=t, C=noisy(500 / 32 * 1.2 / 1.03 * (np.exp(-0.17 * t) - np.exp(-1.2 * t))))
    t = np.linspace(60, 1800, 30)
    write("enzyme", t=t, S=noisy(integrate(lambda s: -2e-6 * s / (5e-4 + s), [2e-3], t)[0]))
    t = np.linspace(2e-5, 2e-3, 100)
    charge = integrate(lambda q: [q[1], -(22 * q[1] + q[0] / 1e-6) / 0.01], [5e-6, 0], t)[0]
    write("circuit", t=t, q=noisy(charge))
    t = np.linspace(0.5, 20, 40)
    counts = integrate(lambda n: n * [0.55 - 0.028 * n[1], 0.024 * n[0] - 0.8], [33, 6], t)
    write("predators", t=t, H=noisy(counts)[0], L=noisy(counts)[1])
    t = np.linspace(2, 30, 15)
    write(
        "skydiver", t=t, z=noisy(4000 - 80 / 0.26 * np.log(np.cosh(t * (9.81 * 0.26 / 80) ** 0.5)))
    )
    x, m = np.linspace(0.01, 0.12, 12), (4 * 35 / (205 * 0.005)) ** 0.5
    shape = np.cosh(m * (0.12 - np.r_[0, x])) + 35 / (m * 205) * np.sinh(m * (0.12 - np.r_[0, x]))
    write("fin", x=x, T=noisy(293 + 80 * shape[1:] / shape[0]))
    x = np.linspace(0, 5, 21)
    reactor = solve_bvp(
        lambda _, c: [c[1], (0.02 * c[1] + 3e-5 * c[0] ** 2) / 0.01],
        lambda first, last: [0.02 * (first[0] - 400) - 0.01 * first[1], last[1]],
        x,
        np.full((2, 21), 100.0),
        tol=1e-8,
    )
    write("reactor", x=x, c=noisy(reactor.sol(x)[0]))


def partial_equations() -> None:
    x, t = np.meshgrid([40.0, 100, 200], np.linspace(0, 44700, 16, endpoint=False))
    rate = 2j * np.pi / 44700
    wave = np.cosh(np.sqrt(rate / 0.5) * (300 - x)) / np.cosh(np.sqrt(rate / 0.5) * 300)
    write("aquifer", x=x, t=t, h=noisy(1.2 * np.real(wave * np.exp(rate * t))))
    x, t = np.meshgrid([2e-4, 1e-3, 1.7e-3], np.linspace(2e-3, 0.03, 15))
    mode = np.cos(np.pi * x / 2e-3) * np.exp(-((np.pi * 7e-4 / 2e-3) ** 2) * t / 0.02)
    write("cable", x=x, t=t, V=noisy(0.01 * np.exp(-t / 0.02) * (1 + mode)))
    x, y = np.meshgrid(*[np.linspace(-40, 40, 4)] * 2)
    squared = x**2 + y**2
    write("groundwater", x=x, y=y, h=noisy(10 + 0.2 * np.log(squared / 25) - (squared - 25) / 6000))


if __name__ == "__main__":
    for make in (burgers, conductivity, hard_cases, ordinary_equations, partial_equations):
        make()
