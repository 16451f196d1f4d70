"""The tapes, the dense algebra, and growth with threads and sizes."""

from suite.running import figure, one, ours, peer, table


def tapes() -> str:
    runs = ours("", "jetpinn_tapes")
    rows: list[list[str | float]] = []
    for task in dict.fromkeys(name.rsplit("/", 2)[0] for name in runs):
        row: list[str | float] = [", ".join(task.split("/"))]
        for kind in ("gradient", "derivatives"):
            jets = runs[f"{task}/{kind}/jets"]["real_time"]
            row.append(jets)
            for method in ["forward-jets"] * (kind == "gradient") + ["adolc", "libtorch"]:
                run = runs.get(f"{task}/{kind}/{method}")
                row.append(figure(run["real_time"] / jets) + "×" if run else "")
        others = (runs.get(f"{task}/gradient/{method}") for method in ("jets", "adolc", "libtorch"))
        rows.append([*row, ", ".join(f"{run['peak_mb']:.0f}" for run in others if run)])
    header = ["Order, width, points, inputs", "With gradient (ms)", "Forward mode", "ADOL-C"]
    header += ["LibTorch", "Without (ms)", "ADOL-C", "LibTorch", "Peak MB: jets, ADOL-C, LibTorch"]
    return table(header, rows)


def algebra() -> str:
    peaks = [peer("gemm_peak.py", "float64", cores=cores)["flops"] for cores in (1, 2)]
    rows: list[list[str | float]] = [["Best GEMM", "", peaks[1] / 1e9, "", peaks[1] / peaks[0]]]
    dense = [f"{kind}/{size}" for kind in ("gram", "cholesky") for size in (500, 1000, 2500)]
    others = ["jacobian/1536-rows", "lbfgs/1000-iterations", "step/cylinder-64/float64"]
    for name in ["gemm/eigen", *dense, *others]:
        single, both = one(name, 1), one(name, 2)
        rate = both.get("flops")
        speed = [rate / 1e9, f"{rate / peaks[1]:.0%}"] if rate else ["", ""]
        rows.append(
            [f"`{name}`", both["real_time"], *speed, single["real_time"] / both["real_time"]]
        )
    return table(["Benchmark", "Time (ms)", "GFLOP/s", "Of the peak", "Two threads' gain"], rows)


def sizes() -> str:
    runs = ours("(points|readings|evaluate|report|step/cylinder/)")
    rows: list[list[str | float]] = [
        [f"`{name}`", run["real_time"], run["peak_mb"]] for name, run in runs.items()
    ]
    return table(["Benchmark", "Time (ms)", "Peak MB"], rows)
