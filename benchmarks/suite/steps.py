"""One loss and gradient, beside the fastest of four peers and the GEMM peak."""

import math
import statistics
import sys

from peers.step_times import SHAPES

from suite.running import ROOT, figure, one, peer, table

PEERS = ("torch", "jax-nested", "jax-jet", "jax-collapsed")
PRECISIONS = ("float32", "float64")
CHANNELS = {"beam": 5, "tank": 2, "sir": 2, "plate": 4, "cylinder": 4, "twist": 4}


def product_flops(shape: str) -> float:
    """Of the products between hidden layers: forward, transposed, and for the gradient."""
    layers, points = SHAPES[shape]
    weights = sum(a * b for a, b in zip(layers[1:-2], layers[2:-1], strict=True))
    return float(6 * weights * points * CHANNELS[shape.split("-")[0]])


def race(
    name: str, shape: str, precision: str, rivals: tuple[str, ...] = PEERS
) -> tuple[float, float, dict[str, float]]:
    """Our time and the fastest peer's, turn by turn, and each peer's first time."""
    first = {rival: peer("step_times.py", rival, shape, precision)["ms"] for rival in rivals}
    fastest = min(first, key=first.__getitem__)
    mine = [one(f"{name}/{shape}/{precision}")]
    again = peer("step_times.py", fastest, shape, precision)
    mine.append(one(f"{name}/{shape}/{precision}"))
    if not math.isclose(mine[0]["loss"], again["loss"], rel_tol=1e-3):
        sys.exit(f"the losses of {shape} differ")
    our_time = statistics.mean(run["real_time"] for run in mine)
    return our_time, (first[fastest] + again["ms"]) / 2, first


def plot(ratios: dict[str, list[float]]) -> None:
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(figsize=(7, 5), layout="constrained")
    for k, precision in enumerate(PRECISIONS):
        places = [row + 0.4 * k - 0.2 for row in range(len(SHAPES))]
        axes.bar_label(axes.barh(places, ratios[precision], 0.4, label=precision), fmt=" %.1f")
    axes.set_yticks(range(len(SHAPES)), list(SHAPES))
    axes.invert_yaxis()
    axes.set_xlabel("Times faster than the fastest peer, for one loss and gradient")
    axes.legend()
    plt.savefig(ROOT / "docs" / "steps.png", dpi=100)


def steps() -> str:
    rows: list[list[str | float]] = []
    ratios: dict[str, list[float]] = {precision: [] for precision in PRECISIONS}
    peaks = {precision: peer("gemm_peak.py", precision)["flops"] for precision in PRECISIONS}
    for shape in SHAPES:
        for precision in PRECISIONS:
            mine, best, first = race("step", shape, precision)
            ratios[precision].append(best / mine)
            rival = f"{figure(best)}, {min(first, key=first.__getitem__)}"
            share = f"{product_flops(shape) / mine * 1e3 / peaks[precision]:.0%}"
            rows.append([f"`{shape}`", precision, mine, rival, best / mine, first["torch"], share])
    plot(ratios)
    header = ["Shape", "Precision", "jetpinn (ms)", "Fastest peer (ms)", "Ratio", "PyTorch (ms)"]
    rates = " and ".join(f"{peak / 1e9:.0f} GFLOP/s in {key}" for key, peak in peaks.items())
    return table([*header, "Of the peak"], rows) + f"\nThe GEMM peak was {rates}.\n"


def cuda() -> str:
    """PyTorch and JAX use the GPU if they are built for it."""
    rows: list[list[str | float]] = []
    for shape in ("plate-32", "cylinder-64", "plate", "cylinder"):
        for precision in PRECISIONS:
            mine, best, first = race("cuda", shape, precision, ("torch", "jax-collapsed"))
            host = one(f"step/{shape}/{precision}")["real_time"]
            error = one(f"error/cuda/{shape}/{precision}")["error"]
            times = [mine, best, best / mine, first["torch"], host]
            rows.append([f"`{shape}`", precision, *times, f"{error:.0e}"])
    header = ["Shape", "Precision", "jetpinn (ms)", "Fastest peer (ms)", "Ratio", "PyTorch (ms)"]
    return table([*header, "jetpinn on the host (ms)", "Gradient's error"], rows)
