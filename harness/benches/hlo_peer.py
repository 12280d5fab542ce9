"""Times jaxlib's HLO parser. Arguments: RUNS OUR_SECONDS,... BINARY MODULE..."""

import sys
import time
from pathlib import Path

from jaxlib import _hlo


def parse_seconds(text: str) -> float:
    start = time.perf_counter()
    module = _hlo.hlo_module_from_text(text)
    seconds = time.perf_counter() - start
    del module
    return seconds


def main() -> None:
    runs, ours, _, *paths = sys.argv[1:]
    for own, path in zip(map(float, ours.split(",")), paths, strict=True):
        text = Path(path).read_text()
        theirs = min(parse_seconds(text) for _ in range(int(runs)))
        lines = text.count("\n")
        print(f"{path}: {lines} lines, {own:.3f} s, jaxlib {theirs:.3f} s, {theirs / own:.1f}x")


main()
