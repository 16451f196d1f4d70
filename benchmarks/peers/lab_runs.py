#!/usr/bin/env python3
"""Run a small inverse lab to its end in PyTorch, with its published recipe, and time it.

lab_runs.py beam|tank|sir     ->  one JSON line (imports are not timed)
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp
from torch import Tensor

rng = np.random.default_rng(0)
torch.manual_seed(0)
# The network, the unknowns' starts, the loss, Adam's steps, and what to report.
Lab = tuple[torch.nn.Module, Any, Callable[[Tensor], Tensor], int, Callable[..., dict[str, float]]]


def mse(r: Tensor) -> Tensor:
    return (r**2).mean()


def mlp(*sizes: int) -> torch.nn.Module:
    layers = [
        m
        for a, b in zip(sizes, sizes[1:], strict=False)
        for m in (torch.nn.Linear(a, b), torch.nn.Tanh())
    ]
    return torch.nn.Sequential(*layers[:-1])


def column(values: ArrayLike, like: Tensor) -> Tensor:
    return torch.tensor(np.reshape(values, (-1, 1)), dtype=like.dtype, requires_grad=True)


def d(y: Tensor, x: Tensor, order: int = 1) -> Tensor:
    for _ in range(order):
        y = torch.autograd.grad(y.sum(), x, create_graph=True)[0]
    return y


def beam() -> Lab:
    net, at = mlp(1, 32, 32, 32, 32, 1), np.linspace(0.1, 0.9, 9)
    seen = -(at**5) / 120 + at**3 / 36 - 7 * at / 360 + 1e-4 * rng.normal(size=9)

    def loss(q: Tensor) -> Tensor:
        x, ends = column(np.linspace(0, 1, 25), q), column([0, 1], q)
        y = net(ends)
        return (
            mse(q[0] * d(net(x), x, 4) + x)
            + 2 * (mse(y) + mse(d(y, ends, 2)))
            + 1000 * mse(net(column(at, q)) - column(seen, q))
        )

    return net, [0.2], loss, 3001, lambda q: dict(E=q[0])


def tank() -> Lab:
    net, at, fixed = mlp(1, 32, 32, 32, 32, 1), np.linspace(0.2, 1.6, 9), rng.uniform(0, 2, 100)
    seen = (1 - at / 2) ** 2 + 0.01 * rng.normal(size=9)

    def loss(q: Tensor) -> Tensor:
        t = column(fixed if q.dtype == torch.float64 else rng.uniform(0, 2, 100), q)
        h = net(t)
        return (
            mse(d(h, t) + q[0] * (h.clamp(min=0) + 1e-8).sqrt())
            + mse(net(column([0], q)) - 1)
            + mse(net(column(at, q)) - column(seen, q))
        )

    return net, [0.5], loss, 5001, lambda q: dict(C=q[0])


def sir() -> Lab:
    net, at = mlp(1, 64, 64, 64, 3), np.linspace(0, 100, 20)

    def rates(_: float, y: list[float]) -> list[float]:
        return [-0.3 * y[0] * y[1], 0.3 * y[0] * y[1] - 0.1 * y[1]]

    seen = solve_ivp(rates, [0, 100], [0.99, 0.01], t_eval=at, rtol=1e-9, atol=1e-12).y[
        1
    ] + 0.002 * rng.normal(size=20)

    def state(t: Tensor) -> tuple[Tensor, ...]:
        return torch.sigmoid(net(t / 50 - 1)).split(1, 1)

    def loss(q: Tensor) -> Tensor:
        t, (beta, gamma) = column(np.linspace(0, 100, 200), q), q.exp()
        s, i, r = state(t)
        start = sum(mse(a - b) for a, b in zip(state(column([0], q)), (0.99, 0.01, 0), strict=True))
        return (
            mse(d(s, t) + beta * s * i)
            + mse(d(i, t) - beta * s * i + gamma * i)
            + mse(d(r, t) - gamma * i)
            + mse(s + i + r - 1)
            + 10 * start
            + 10 * mse(state(column(at, q))[1] - column(seen, q))
        )

    return (
        net,
        np.log([0.2, 0.2]),
        loss,
        10000,
        lambda q: dict(beta=np.exp(q[0]), gamma=np.exp(q[1])),
    )


def main(name: str) -> None:
    net, start, loss, steps, report = dict(beam=beam, tank=tank, sir=sir)[name]()
    q, evaluations = torch.tensor(start, dtype=torch.float32, requires_grad=True), 0
    optimizer = torch.optim.Adam([*net.parameters(), q], lr=1e-3)

    def closure() -> Tensor:
        nonlocal evaluations
        evaluations += 1
        optimizer.zero_grad()
        value = loss(q)
        value.backward()
        return value

    began = time.perf_counter()
    for _ in range(steps):
        optimizer.step(closure)
    net.double()
    q = q.detach().double().requires_grad_()
    optimizer = torch.optim.LBFGS(
        [*net.parameters(), q],
        max_iter=2000,
        max_eval=4000,
        history_size=50,
        tolerance_change=0,
        tolerance_grad=1e-9,
        line_search_fn="strong_wolfe",
    )
    optimizer.step(closure)
    seconds = round(time.perf_counter() - began, 2)
    print(
        json.dumps(
            dict(
                lab=name,
                seconds=seconds,
                evaluations=evaluations,
                loss=loss(q).item(),
                **report(q.tolist()),
            )
        )
    )


if __name__ == "__main__":
    main(sys.argv[1])
