"""Runs our programs and the peers, each in a process of its own."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("JETPINN_PROGRAMS", ROOT / "build" / "bin"))

Command = str | Path


def output_of(*command: Command) -> dict[str, Any]:
    run = subprocess.run(command, capture_output=True, check=False, text=True)
    if not run.stdout:
        sys.exit(f"{command} failed:\n{run.stderr}")
    return dict(json.loads(run.stdout))


def pinned(cores: int | None) -> list[str]:
    if cores is None:
        return []
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]


def peer(script: str, *arguments: Command, cores: int | None = None) -> dict[str, Any]:
    path = ROOT / "benchmarks" / "peers" / script
    return output_of(*pinned(cores), sys.executable, path, *arguments)


def ours(
    pattern: str, program: str = "jetpinn_benchmarks", cores: int | None = None
) -> dict[str, dict[str, Any]]:
    """The benchmarks whose names start with the pattern, by name."""
    flags = f"--benchmark_filter=^{pattern}", "--benchmark_format=json", "--benchmark_min_time=0.3"
    runs = output_of(*pinned(cores), PROGRAMS / program, *flags)["benchmarks"]
    for run in runs:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
    return {run["name"].removesuffix("/real_time"): run for run in runs}


def one(name: str, cores: int | None = None) -> dict[str, Any]:
    return ours(name + "/", cores=cores)[name]


def whole_process(*command: Command, rounds: int = 3) -> float:
    durations = []
    for _ in range(rounds):
        began = time.perf_counter()
        run = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        durations.append(time.perf_counter() - began)
        if run.returncode == 2:
            sys.exit(f"{command} failed:\n{run.stderr.decode()}")
    return statistics.median(durations)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(header: list[str], rows: list[list[str | float]]) -> str:
    cells = [[cell if isinstance(cell, str) else figure(cell) for cell in row] for row in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *cells])
