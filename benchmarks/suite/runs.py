"""Whole runs of the programs."""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from suite.running import PROGRAMS, ROOT, figure, output_of, peer, table, whole_process


def labs() -> str:
    rows: list[list[str | float]] = []
    for name in ("beam", "tank", "sir"):
        theirs = peer("lab_runs.py", name)
        program = PROGRAMS / f"{name}_inverse"
        recipe, default = (
            whole_process(program, "--recipe", "lab"),
            whole_process(program, rounds=9),
        )
        loss = output_of(program, "--recipe", "lab", "--json")["stages"][-1]["loss"]
        seconds = theirs["seconds"]
        losses = f"{loss:.1e}, {theirs['loss']:.1e}"
        rows.append([name, seconds, recipe, seconds / recipe, losses, default, seconds / default])
    for name, count in (("plate", 20_001), ("cylinder", 50_001)):
        seconds = count * peer("step_times.py", "torch", name, "float32")["ms"] / 1e3
        default = whole_process(PROGRAMS / f"{name}_inverse")
        rows.append([name, f"{figure(seconds)}, projected", "", "", "", default, seconds / default])
    header = ["Lab", "PyTorch (s)", "`--recipe lab` (s)", "Ratio", "Final loss, ours and theirs"]
    return table([*header, "Default (s)", "Ratio"], rows)


LAB_FILES = {
    "tank": """
fields = ["h"]
equations = ["h_t = -C*sqrt(h)"]
domain = { t = [0, 1.6] }
unknowns = { C = { start = 0.5, min = 0 } }
conditions = [{ at = "t = 0", hold = "h = 1" }]
data = [{ file = "observations.csv" }]
""",
    "sir": """
fields = ["S", "I"]
equations = ["S_t = -beta*S*I", "I_t = (beta*S - gamma)*I"]
domain = { t = [0, 100] }
unknowns = { beta = { start = 0.2, min = 0 }, gamma = { start = 0.2, min = 0 } }
conditions = [{ at = "t = 0", hold = ["S = 0.99", "I = 0.01"] }]
data = [{ file = "observations.csv" }]
""",
}


def classical() -> str:
    rows: list[list[str | float]] = []
    for name, problem in LAB_FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            output_of(PROGRAMS / f"{name}_inverse", "--out", folder, "--json")
            theirs = peer("classical_fit.py", name, Path(folder, "observations.csv"))
            file = Path(folder, "problem.toml")
            file.write_text(problem)
            runs = [output_of(PROGRAMS / "jetpinn", "solve", file, "--json") for _ in range(9)]
        for found, value in zip(runs[0]["unknowns"].values(), theirs["values"], strict=True):
            if abs(found["value"] - value) > 0.05 * found["std_error"]:
                sys.exit(f"the estimates for {name} differ")
        mine = statistics.median(run["seconds"] for run in runs)
        rows.append([name, 1e3 * mine, 1e3 * theirs["seconds"], theirs["seconds"] / mine])
    return table(["Lab", "jetpinn (ms)", "SciPy (ms)", "Ratio"], rows)


def commands() -> str:
    jetpinn, beam, sir = (PROGRAMS / name for name in ("jetpinn", "beam_inverse", "sir_inverse"))
    outbreak = ROOT / "examples" / "outbreak.toml"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        x = np.linspace(0, 1, 1_000_000)
        y = (
            -(x**5) / 120
            + x**3 / 36
            - 7 * x / 360
            + np.random.default_rng(0).normal(0, 1e-4, x.size)
        )
        large, flu = folder / "large.csv", folder / "flu.csv"
        np.savetxt(large, np.c_[x, y], "%.9g", ",", header="x,y", comments="")
        flu.write_text(outbreak.with_name("influenza.csv").read_text().replace("day,in_bed", "t,I"))
        compiler = [
            "g++",
            "-std=c++23",
            "-O2",
            "-c",
            f"-I{ROOT / 'include'}",
            "-I/usr/include/eigen3",
        ]
        small: dict[str, list[str | Path]] = {
            "Start-up: `beam_inverse --help`": [beam, "--help"],
            "`beam_inverse --out`": [beam, "--out", folder / "beam"],
            "The outbreak as a problem file": [jetpinn, "solve", outbreak],
            "The outbreak by `sir_inverse`": [sir, "--data", flu, "--set", "N=763"],
        }
        slow: dict[str, list[str | Path]] = {
            "`beam_inverse --data` on a million rows": [beam, "--data", large],
            "`predict` on a million points": [jetpinn, "predict", folder / "beam", "--at", large],
            "`plate_inverse`": [PROGRAMS / "plate_inverse"],
            "`plate_inverse --out`": [PROGRAMS / "plate_inverse", "--out", folder / "plate"],
            "Compiling `cooling.cpp`": [
                *compiler,
                ROOT / "examples/cooling.cpp",
                "-o",
                folder / "o",
            ],
        }
        rows: list[list[str | float]] = [
            [name, 1e3 * whole_process(*command, rounds=15 if name in small else 3)]
            for name, command in (small | slow).items()
        ]
    return table(["Command", "Time (ms)"], rows)


def ranks() -> str:
    program = PROGRAMS / "cylinder_inverse"
    rows: list[list[str | float]] = []
    for seed in range(3):
        launch = ["mpirun", "--oversubscribe", "-x", "OMP_NUM_THREADS=1", "-n"]
        runs = [output_of(*launch, str(n), program, "--json", "--seed", str(seed)) for n in (1, 2)]
        steps = ", ".join(str(run["stages"][-1]["iterations"]) for run in runs)
        rows.append([str(seed), steps, *(run["seconds"] for run in runs)])
        rows[-1].append(runs[0]["seconds"] / runs[1]["seconds"])
    header = ["Seed", "Gauss-Newton iterations", "One rank (s)", "Two ranks (s)", "Ratio"]
    return table(header, rows)
