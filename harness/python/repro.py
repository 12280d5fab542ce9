"""Shows a fault of a sharding compiler, with only jax and NumPy installed.

usage: python SCRIPT [--run]

Compiles program.mlir for CPU devices, runs it on inputs.npz, and compares one device's piece of
one result with what unsharded.mlir gives on one device. Where a program has no such form,
expected.npz stands in. case.json says where each piece lies. Exits 1 if the fault
shows, and 2 if no run here can show it.

With a gpu.txtpb it compiles for such GPUs instead, which needs jax-cuda12-plugin and no GPU. With
--run it then runs on real ones.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CASE = json.loads((HERE / "case.json").read_text())
COUNT = CASE["devices"]
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={COUNT} {CASE['flags']}"
ON_GPUS = bool(CASE["topology"]) and "--run" in sys.argv
DESCRIBED = bool(CASE["topology"]) and not ON_GPUS
os.environ["JAX_PLATFORMS"] = "cuda,cpu" if ON_GPUS else "cpu"

import jax  # noqa: E402
import numpy as np  # noqa: E402
from jax._src import xla_bridge  # noqa: E402
from jax._src.interpreters import mlir  # noqa: E402
from jax._src.lib import xla_client  # noqa: E402
from jax.experimental import topologies  # noqa: E402
from jaxlib.mlir import ir, passmanager  # noqa: E402

jax.config.update("jax_enable_x64", True)
client: Any = xla_bridge.get_backend("cuda" if ON_GPUS else "cpu")
devices = client.devices()[:COUNT]
if DESCRIBED:
    described = {"target_config": (HERE / "gpu.txtpb").read_text(), "topology": CASE["topology"]}
    devices = topologies.get_topology_desc("gpu", "cuda", **described).devices[:COUNT]
program = (HERE / "program.mlir").read_text()
if "lapack_" in program:  # Registers LAPACK's kernels.
    jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2))


def load(text: str, options: Any, on: Any) -> Any:
    if DESCRIBED:
        try:
            with mlir.make_ir_context():
                on[0].client.compile(
                    ir.Module.parse(text), xla_client.DeviceList(tuple(on)), options
                )
        except jax.errors.JaxRuntimeError as error:
            # All passes have run by the time that CUDA's own tools or a kernel are missed.
            if not re.search("(?i)ptx|libdevice|no registered implementation", str(error)):
                raise
        return None
    if hasattr(client, "compile_and_load"):
        return client.compile_and_load(text, xla_client.DeviceList(tuple(on)), options)
    return client.compile(text, options)


def load_or_explain(text: str, options: Any, on: Any) -> Any:
    """None if the back end lacks a kernel, which is not the fault that is to be shown."""
    try:
        return load(text, options, on)
    except jax.errors.JaxRuntimeError as error:
        if DESCRIBED or not str(error).startswith(("NOT_FOUND", "UNIMPLEMENTED")):
            raise
        print(str(error).splitlines()[0])
        return None


def result_shapes(executable: Any) -> Any:
    module = executable.hlo_modules()[0].as_serialized_hlo_module_proto()
    shape = xla_client.XlaComputation(module).program_shape().result_shape()
    return shape.tuple_shapes() if shape.is_tuple() else [shape]


print(f"jax {jax.__version__}")
unsharded = None
if CASE["unsharded"]:
    plain = (HERE / "unsharded.mlir").read_text()
    unsharded = load_or_explain(plain, xla_client.CompileOptions(), devices[:1])
    if unsharded or DESCRIBED:
        print("Without sharding, the program compiles.", flush=True)

options = xla_client.CompileOptions()
build = options.executable_build_options
if CASE["pipeline"]:
    with mlir.make_ir_context():
        module = ir.Module.parse(program)
        passmanager.PassManager.parse(f"builtin.module({CASE['pipeline']})").run(module.operation)
    # XLA partitions whatever has partitions, so Shardy's per-device program runs as replicas.
    between_partitions = (
        r"channel_handle = #stablehlo.channel_handle<.*?>, |, use_global_device_ids"
    )
    program = re.sub(between_partitions, "", str(module)).replace(".partition_id", ".replica_id")
    options.num_replicas, options.num_partitions = COUNT, 1
else:
    options.num_replicas, options.num_partitions = 1, COUNT
    build.use_spmd_partitioning, build.use_shardy_partitioner = COUNT > 1, CASE["shardy"]
    build.allow_spmd_sharding_propagation_to_parameters = CASE["free"][0] or [False]
    build.allow_spmd_sharding_propagation_to_output = CASE["free"][1] or [False]
grid = np.arange(COUNT).reshape(options.num_replicas, options.num_partitions)
options.device_assignment = xla_client.DeviceAssignment.create(grid)

executable = load_or_explain(program, options, devices)
if executable is None and not DESCRIBED:
    print(f"It cannot run here, so the fault must be read from the program:\n{program}")
    sys.exit(2)
if CASE.get("unseen"):
    print("No run here can show this fault: it must be read from the compiler's output.")
    sys.exit(2)
if DESCRIBED and CASE["wrong"]:
    sys.exit("It is compiled. Only real GPUs show the wrong result: give --run.")
if CASE["wrong"] is None:
    # A partitioner can also fail by giving a device a piece of the wrong shape.
    shapes = executable and [list(shape.dimensions()) for shape in result_shapes(executable)]
    if executable and shapes != CASE.get("shapes", shapes):
        sys.exit(f"WRONG SHAPES: each device gives {shapes}, and its pieces are {CASE['shapes']}")
    print("The program compiles: the fault does not show.")
    sys.exit(0)


def argument(whole: Any, cut: dict[str, Any]) -> Any:
    """Gives each device its piece, padded; partial values are 2x, -x and zeros."""
    pieces = []
    for device, (start, partners) in enumerate(zip(cut["starts"], cut["partners"], strict=True)):
        part = whole[tuple(slice(at, at + n) for at, n in zip(start, cut["shape"], strict=True))]
        if len(partners) > 1:
            part = [part + part, -part, np.zeros_like(part)][min(partners.index(device), 2)]
        padded = np.zeros(cut["shape"], cut["dtype"])
        padded[tuple(slice(n) for n in np.shape(part))] = part
        pieces.append(jax.device_put(padded, devices[device]))
    mesh = jax.sharding.Mesh(np.array(devices), ("device",))
    anywhere = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    return jax.make_array_from_single_device_arrays(tuple(cut["shape"]), anywhere, pieces)


inputs, wrong = np.load(HERE / "inputs.npz"), CASE["wrong"]
arguments = [argument(inputs[f"arg{i}"], cut) for i, cut in enumerate(CASE["arguments"])]
results = executable.execute_sharded(arguments).disassemble_into_single_device_arrays()
pieces = [np.asarray(results[wrong["result"]][device]) for device in wrong["devices"]]
expected = np.load(HERE / "expected.npz")[f"out{wrong['result']}"][tuple(wrong["index"])]
if unsharded is not None:
    wholes = [inputs[f"arg{i}"].astype(cut["dtype"]) for i, cut in enumerate(CASE["arguments"])]
    run = unsharded.execute_sharded([jax.device_put(whole, devices[0]) for whole in wholes])
    whole = np.asarray(run.disassemble_into_single_device_arrays()[wrong["result"]][0])
    expected = whole[tuple(wrong["index"])].astype(expected.dtype)
actual = np.sum(
    [piece[tuple(wrong["local"])].astype(expected.dtype) for piece in pieces], 0, expected.dtype
)
print(f"result {wrong['result']}{wrong['index']} on devices {wrong['devices']}")
print(f"{'expected ' if unsharded is None else 'unsharded'} {expected}\nsharded   {actual}")
# The fault shows if the value is further from the right one than half of what shardcheck saw.
right = actual == expected or abs(complex(actual) - complex(expected)) < wrong["gap"] / 2
right = right or (actual != actual and expected != expected)
print("The fault does not show." if right else "WRONG RESULT")
sys.exit(0 if right else 1)
