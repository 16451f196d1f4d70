#!/usr/bin/env python3
"""Time one loss-and-gradient evaluation of each lab problem, at the lab's own sizes, in the peers.

    step_times.py PEER PROBLEM DTYPE     ->  one JSON line
    PEER: torch (nested autograd, as the labs do it), jax-nested, jax-jet, jax-collapsed
jax-collapsed propagates value, gradient and Laplacian by hand under jit: the strongest peer found.
"""

import json
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # of NumPy, PyTorch or JAX
Weights = list[tuple[Array, Array]]
Jets = tuple[Array, list[Array], Array]

SHAPES = {  # layers, interior points
    "beam": ([1, 32, 32, 32, 32, 1], 25),
    "tank": ([1, 32, 32, 32, 32, 1], 100),
    "sir": ([1, 64, 64, 64, 3], 200),
    "plate": ([2, 256, 256, 256, 256, 1], 10000),
    "cylinder": ([2, 256, 256, 256, 256, 3], 19692),
    "beam-4096": ([1, 32, 32, 32, 32, 1], 4096),
    "plate-32": ([2, 32, 32, 32, 32, 1], 10000),
    "cylinder-64": ([2, 64, 64, 64, 64, 3], 19692),
    "plate-20": ([2, 20, 20, 20, 1], 2500),
    "cylinder-50": ([2, 50, 50, 50, 50, 50, 50, 3], 3000),
    "sir-100": ([1, 100, 100, 100, 3], 1000),
    "beam-100": ([1, 100, 100, 1], 300),
    "twist-50": ([2, 50, 50, 50, 1], 5000),
    "plate-sin": ([2, 100, 100, 100, 1], 5000),
}


def residuals(
    kind: str, x: Array, u: Array, d1: list[Array], d2: Array, d4: Array, xp: ModuleType
) -> list[Array]:
    """u: (n, outputs); d1[i]: first derivatives along i; d4: fourth derivative.

    d2 is the Laplacian, or for a twist the mixed derivative.
    """
    if kind == "beam":
        return [d4[:, 0] + x[:, 0]]
    if kind == "tank":
        return [d1[0][:, 0] + xp.sqrt(xp.clip(u[:, 0], 0, None) + 1e-8)]
    if kind == "sir":
        s, i = u[:, 0], u[:, 1]
        return [
            d1[0][:, 0] + 0.3 * s * i,
            d1[0][:, 1] - 0.3 * s * i + 0.1 * i,
            d1[0][:, 2] - 0.1 * i,
        ]
    if kind == "plate":
        return [d2[:, 0]]
    if kind == "twist":
        return [d2[:, 0] + u[:, 0]]
    return [
        u[:, 0] * d1[0][:, k] + u[:, 1] * d1[1][:, k] + d1[k][:, 2] - 0.01 * d2[:, k]
        for k in (0, 1)
    ] + [d1[0][:, 0] + d1[1][:, 1]]


def torch_step(kind: str, sin: bool, weights: Weights, x: Array) -> Callable[[], float]:
    import torch

    def variable(values: Array) -> Array:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return torch.tensor(values, requires_grad=True, device=device)

    params, x = [(variable(w), variable(b)) for w, b in weights], variable(x)
    activate = torch.sin if sin else torch.tanh

    def grad(y: Array) -> Array:
        return torch.autograd.grad(y, x, torch.ones_like(y), create_graph=True)[0]

    def step() -> float:
        u = x
        for w, b in params[:-1]:
            u = activate(torch.addmm(b, u, w))
        u = torch.addmm(params[-1][1], u, params[-1][0])
        g = [grad(u[:, k]) for k in range(u.shape[1])]
        d1 = [torch.stack([gk[:, i] for gk in g], 1) for i in range(x.shape[1])]
        d2 = d4 = None
        if kind == "beam":
            d4 = grad(grad(grad(g[0])))
        elif kind == "twist":
            d2 = grad(g[0][:, 0])[:, 1:]
        elif kind in ("plate", "cylinder"):
            d2 = torch.stack([grad(gk[:, 0])[:, 0] + grad(gk[:, 1])[:, 1] for gk in g[:2]], 1)
        loss: Array = sum((r**2).mean() for r in residuals(kind, x, u, d1, d2, d4, torch))
        torch.autograd.grad(loss, [p for wb in params for p in wb], allow_unused=True)
        return loss.item()

    return step


def jax_step(peer: str, kind: str, sin: bool, weights: Weights, x: Array) -> Callable[[], float]:
    import jax

    jax.config.update("jax_enable_x64", x.dtype == np.float64)
    # On a GPU the default keeps 11 bits of each factor.
    jax.config.update("jax_default_matmul_precision", "highest")
    import jax.numpy as jnp
    from jax.experimental.jet import jet

    order = {"beam": 4, "tank": 1, "sir": 1}.get(kind, 2)
    axes = [jnp.zeros_like(x).at[:, i].set(1) for i in range(x.shape[1])]

    def net(params: Weights, h: Array) -> Array:
        for w, b in params[:-1]:
            h = (jnp.sin if sin else jnp.tanh)(h @ w + b)
        return h @ params[-1][0] + params[-1][1]

    def nested(params: Weights, x: Array) -> Jets:
        def along(f: Callable[[Array], Array], v: Array) -> Callable[[Array], Array]:
            return lambda y: jax.jvp(f, (y,), (v,))[1]

        if kind == "twist":
            slope = along(lambda y: net(params, y), axes[0])
            return net(params, x), [], along(slope, axes[1])(x)
        series = []
        for v in axes:
            f, terms = lambda y: net(params, y), []
            for _ in range(order):
                f = along(f, v)
                terms.append(f(x))
            series.append(terms)
        return net(params, x), [s[0] for s in series], sum(s[-1] for s in series)

    def taylor(params: Weights, x: Array) -> Jets:
        directions = [axes[0] + axes[1], axes[0] - axes[1]] if kind == "twist" else axes
        runs = [
            jet(lambda y: net(params, y), (x,), ([v] + [jnp.zeros_like(v)] * (order - 1),))
            for v in directions
        ]
        if kind == "twist":
            return runs[0][0], [], (runs[0][1][-1] - runs[1][1][-1]) / 4
        return runs[0][0], [r[1][0] for r in runs], sum(r[1][-1] for r in runs)

    def collapsed(params: Weights, x: Array) -> Jets:
        h, first, higher = x, axes, [jnp.zeros_like(x)] * (order - 1)
        for n, (w, b) in enumerate(params):
            h, first, higher = h @ w + b, [g @ w for g in first], [g @ w for g in higher]
            if n == len(params) - 1:
                break
            if sin:
                h, s1 = jnp.sin(h), jnp.cos(h)
                s2 = -h
            else:
                h = jnp.tanh(h)
                s1 = 1 - h * h
                s2 = -2 * h * s1
            if kind == "twist":
                higher = [s1 * higher[0] + s2 * first[0] * first[1]]
            elif order == 2:
                higher = [s1 * higher[0] + s2 * sum(g * g for g in first)]
            elif order == 4:
                s3, s4 = s1 * (6 * h * h - 2), 8 * h * s1 * (2 - 3 * h * h)
                z1, (z2, z3, z4) = first[0], higher
                higher = [
                    s1 * z2 + s2 * z1**2,
                    s1 * z3 + 3 * s2 * z1 * z2 + s3 * z1**3,
                    s1 * z4 + s2 * (4 * z1 * z3 + 3 * z2**2) + 6 * s3 * z1**2 * z2 + s4 * z1**4,
                ]
            first = [s1 * g for g in first]
        return h, first, higher[-1] if higher else None

    derive = {"jax-nested": nested, "jax-jet": taylor, "jax-collapsed": collapsed}[peer]

    def loss(params: Weights, x: Array) -> Array:
        u, d1, top = derive(params, x)
        return sum(jnp.mean(r**2) for r in residuals(kind, x, u, d1, top, top, jnp))

    compiled, params, x = (
        jax.jit(jax.value_and_grad(loss)),
        jax.device_put(weights),
        jax.device_put(x),
    )
    return lambda: float(jax.block_until_ready(compiled(params, x))[0])


def main(peer: str, problem: str, dtype: str) -> None:
    layers, points = SHAPES[problem]
    # Closed forms, so that any implementation can check its loss against ours.
    # i counts a layer's inputs, j its outputs.
    weights = []
    for layer, (a, b) in enumerate(zip(layers, layers[1:], strict=False)):
        i, j = np.arange(a)[:, None], np.arange(b)
        weights.append(
            (
                (2 / np.sqrt(a + b) * np.sin(layer + 0.7 * (i + 1) * (j + 2))).astype(dtype),
                (0.1 * np.cos(layer + j)).astype(dtype),
            )
        )
    x = (np.arange(1, points + 1)[:, None] * np.sqrt([2, 3])[: layers[0]] % 1).astype(dtype)
    kind = problem.split("-")[0]
    task = kind, problem.endswith("-sin"), weights, x
    step = torch_step(*task) if peer == "torch" else jax_step(peer, *task)
    times: list[float] = []
    loss, until = step(), time.perf_counter() + 1.5
    while len(times) < 3 or time.perf_counter() < until:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    print(
        json.dumps(
            dict(
                peer=peer,
                problem=problem,
                dtype=dtype,
                ms=round(1e3 * float(np.median(times)), 4),
                loss=loss,
            )
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
