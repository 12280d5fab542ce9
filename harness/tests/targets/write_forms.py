"""Writes one sharded function into a folder, in each form that JAX gives it."""

import os
import struct
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count=4 --xla_dump_to={FOLDER}/dump"

import jax  # noqa: E402
import numpy as np  # noqa: E402
from jax.sharding import Mesh, NamedSharding, PartitionSpec  # noqa: E402


def step(x: Any, w: Any) -> Any:
    return jax.numpy.tanh(x @ w), x.T


mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("x", "y"))
arguments = [
    jax.ShapeDtypeStruct((8, 8), np.float32, sharding=NamedSharding(mesh, spec))
    for spec in (PartitionSpec("x", "y"), PartitionSpec("y"))
]
lowered = jax.jit(step).lower(*arguments)
(FOLDER / "lowered.mlir").write_text(lowered.as_text())
(FOLDER / "compiled.hlo").write_text(lowered.compile().as_text() or "")
bytecode = jax.export.export(jax.jit(step))(*arguments).mlir_module_serialized
(FOLDER / "exported.mlirbc").write_bytes(bytecode)
# As a vector of a flatbuffer, which `Exported.serialize` needs another package to write.
vector = struct.pack("<I", len(bytecode)) + bytecode
(FOLDER / "serialized.bin").write_bytes(bytes(20) + vector + b"\xff" * 8)
