"""Times the peers for oracle.rs. Arguments: PRODUCT_TEXT ORACLE_SECONDS BINARY PROGRAM..."""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from jax._src import xla_bridge
from jax._src.interpreters.mlir import make_ir_context
from jax._src.lib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

REPEATS = 3


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def quickest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = cpu_seconds()
        work()
        times.append(cpu_seconds() - start)
    return min(times)


def reference_interpreter(text: str) -> float:
    matrix = (np.sin(np.arange(64 * 64)) / 4).astype(np.float32).reshape(64, 64)
    with make_ir_context():
        module, argument = ir.Module.parse(text), ir.DenseElementsAttr.get(matrix)
        return quickest(lambda: stablehlo.eval_module(module, [argument, argument]))


def device_count(text: str) -> int:
    stated = re.search(r"mhlo\.num_partitions = (\d+)", text)
    return int(stated[1]) if stated else 1


def xla_compiler(text: str) -> float:
    client, count = xla_bridge.get_backend("cpu"), device_count(text)
    options = xla_client.CompileOptions()
    options.num_partitions = count
    options.device_assignment = xla_client.DeviceAssignment.create(np.arange(count)[None])
    options.executable_build_options.use_spmd_partitioning = True
    options.executable_build_options.use_shardy_partitioner = True
    devices = xla_client.DeviceList(tuple(client.devices()[:count]))
    return quickest(lambda: client.compile_and_load(text, devices, options))


def main(product: str, oracle_seconds: str, binary: str, *programs: str) -> None:
    ours, theirs = float(oracle_seconds), reference_interpreter(product)
    print(f"product and tanh: oracle {ours:.6f} s, reference {theirs:.3f} s, {theirs / ours:.0f}x")
    texts = [Path(program).read_text() for program in programs]
    devices = max(map(device_count, texts), default=1)
    os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={devices}"
    for program, text in zip(programs, texts, strict=True):
        check = partial(subprocess.run, [binary, "check", program], capture_output=True, check=True)
        ours, theirs = quickest(check), xla_compiler(text)
        print(f"{program}: check {ours:.3f} s, XLA's compile {theirs:.3f} s, {theirs / ours:.1f}x")


main(*sys.argv[1:])
