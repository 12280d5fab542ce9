"""Times shardcheck on programs that it must prove, and Shardy's pipeline, in CPU seconds."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

RUNS = 3


def proving(*arguments: str) -> tuple[float, int, int]:
    """The least CPU seconds of a few runs, that run's megabytes, and the ops of both programs."""
    runs = []
    for _ in range(RUNS):
        process = subprocess.Popen([sys.argv[1], *arguments, "--json"], stdout=subprocess.PIPE)
        assert process.stdout
        outcome = json.loads(process.stdout.read() or "{}")
        _, _, usage = os.wait4(process.pid, 0)
        checked = outcome.get("checked")
        if not checked or checked["evidence"]["kind"] != "proof":
            sys.exit(f"shardcheck {' '.join(arguments)} gave no proof")
        ops = checked["ops"] + checked["per_device_ops"]
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, ops))
    return min(runs)


def shardy(program: str) -> float:
    """The pipeline alone, without parsing or printing."""
    # Imported late, since a child's peak memory starts from its parent's.
    from jax._src.interpreters import mlir
    from jaxlib.mlir import ir, passmanager

    with mlir.make_ir_context():
        pipeline = passmanager.PassManager.parse("builtin.module(sdy-propagation-pipeline)")
        module = ir.Module.parse(Path(program).read_text())
        start = time.process_time()
        pipeline.run(module.operation)
        return time.process_time() - start


def main() -> None:
    if len(sys.argv) != 6:
        sys.exit("give GLOBAL PER_DEVICE SHALLOW.mlir DEEP.mlir")
    source, per_device, shallow, deep = sys.argv[2:]
    seconds, megabytes, ops = proving("verify", source, per_device)
    (short, _, few), (long, _, many) = proving("check", shallow), proving("check", deep)
    peer = shardy(deep)
    print(f"verify: {seconds:.2f} s and {megabytes} MB for {ops} ops")
    print(f"Shardy: {peer:.2f} s, {peer / seconds:.1f} times as long")
    print(f"check: {short:.3f} s and {long:.2f} s")
    print(f"that is {long / short:.1f} times as long for {many / few:.1f} times the ops")


main()
