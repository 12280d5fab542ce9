"""usage: python fuzz_peer.py SHARDCHECK BASELINE.py [SECONDS]

The baseline takes --seconds, --seed and --max-ops, and prints "RATE programs/CPU-s". Its rate is
taken as it states it. shardcheck is charged for every process that it starts, from the start.
"""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile

PR_SET_CHILD_SUBREAPER = 36
COMMON = ["--seed", "1", "--max-ops", "6"]


def run(command: list[str]) -> tuple[str, float]:
    """What a command prints, and the CPU-seconds of it and of the processes that it orphans."""
    before = sum(os.times()[2:4])
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return printed, sum(os.times()[2:4]) - before


def main() -> None:
    shardcheck, baseline, seconds = [*sys.argv[1:], "60"][:3]
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    printed, _ = run([sys.executable, baseline, "--seconds", seconds, *COMMON])
    peer = float(re.findall(r"([\d.]+) programs/CPU-s", printed)[-1])
    print(f"baseline {peer:9.2f} programs/CPU-s")
    for target in ("engine", "shardy", "xla"):
        with tempfile.TemporaryDirectory() as out:
            flags = ["--target", target, "--python", sys.executable, "--seconds", seconds, *COMMON]
            flags += ["--no-reduce", "--jobs", "1", "--json", "--out", out]
            printed, cpu = run([shardcheck, "fuzz", *flags])
        rate = json.loads(printed)["programs"] / cpu
        print(f"{target:8} {rate:9.2f} programs/CPU-s {rate / peer:7.1f} times, over {cpu:.0f} s")


if __name__ == "__main__":
    main()
