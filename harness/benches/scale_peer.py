"""Times shardcheck's whole process and Shardy's pipeline on each program, in CPU seconds."""

import os
import subprocess
import sys
import time
from pathlib import Path

RUNS = 5


def ours(command: str, program: str) -> tuple[float, int]:
    """The least CPU seconds of a few runs, and that run's megabytes."""
    runs = []
    for _ in range(RUNS):
        process = subprocess.Popen([sys.argv[1], command, program], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"shardcheck {command} {program} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024))
    return min(runs)


def shardy(program: str) -> float:
    # Imported late, since a child's peak memory starts from its parent's.
    from jax._src.interpreters import mlir
    from jaxlib.mlir import ir, passmanager

    text = Path(program).read_text()
    with mlir.make_ir_context():
        pipeline = passmanager.PassManager.parse("builtin.module(sdy-propagation-pipeline)")
        start = time.process_time()
        module = ir.Module.parse(text)
        pipeline.run(module.operation)
        str(module)
        return time.process_time() - start


def main() -> None:
    timed = [(name, ours("propagate", name), ours("partition", name)) for name in sys.argv[2:]]
    for name, (propagate, megabytes), (partition, _) in timed:
        peer = shardy(name)
        print(
            f"{Path(name).name}: propagate {propagate:.3f} s and {megabytes} MB, "
            f"Shardy {peer:.2f} s, {peer / propagate:.1f} times as long; "
            f"partition {partition:.3f} s, {partition / propagate:.2f} times propagate"
        )


main()
