#!/usr/bin/env python3
"""Times jetpinn beside its peers, turn by turn, and writes the tables of docs/performance.md.

    compare.py [TABLE...]

Run scripts/build first, and use a Python that has PyTorch, JAX, SciPy and Matplotlib.
"""

import re
import sys

from suite.parts import algebra, sizes, tapes
from suite.running import ROOT
from suite.runs import classical, commands, labs, ranks
from suite.steps import cuda, steps

USUAL = (steps, labs, classical, tapes, algebra, sizes, commands, ranks)
TABLES = {make.__name__: make for make in (*USUAL, cuda)}


def main(names: list[str]) -> None:
    if not set(names) <= set(TABLES):
        sys.exit(f"{__doc__}\nThe tables are {', '.join(TABLES)}.")
    page = ROOT / "docs" / "performance.md"
    for name in names or [make.__name__ for make in USUAL]:
        text = TABLES[name]()
        print(text, flush=True)
        place = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        page.write_text(place.sub(f"\n{text}\n", page.read_text(), count=1))


if __name__ == "__main__":
    main(sys.argv[1:])
