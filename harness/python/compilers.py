"""Drives XLA and Shardy through jaxlib, from 0.4.38 on. Most of this API is private."""

import functools
import importlib
import platform
import shutil
from pathlib import Path
from typing import Any

import gpus
import jax
import jaxlib
import numpy as np
from jax._src import xla_bridge
from jax._src.interpreters import mlir
from jax._src.lib import xla_client
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo
from probes import Probes

Message = dict[str, Any]

jax.config.update("jax_enable_x64", True)

PARTITIONER = "spmd-partitioning"
STOP = "shardcheck stops this compile after partitioning"
# The CPU back end's passes between the partitioner and the place where a compile can be stopped.
BACK_END_PASSES = (
    "HLO passes through layout assignment,hlo_normalization,dot-library-passes,"
    "after layout assignment,simplification after layout assignment,reshape-decomposer,fusion,"
    "fusion-wrapper,cpu-all-reduce-combiner,cpu-parallel-task-assigner,copy-insertion,"
    "optimize_input_output_buffer_alias,small-while-loop-hoisting"
)


def versions() -> Message:
    return {
        "jaxlib": jaxlib.__version__,
        "all": f"jax {jax.__version__}, jaxlib {jaxlib.__version__}, NumPy {np.__version__}, "
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}",
        "mesh_axes": reads("#stablehlo.replica_group_mesh_axes<mesh = @m, axes = []>"),
        "scans": jax.__version_info__ >= (0, 10, 1),
    }


@functools.cache
def binding(name: str) -> Any:
    """One of jaxlib's native names, which have moved between modules; None if it has none such."""
    for module in ("_hlo", "_jax", "_xla", "xla_extension", "utils"):
        try:
            return getattr(importlib.import_module(f"jaxlib.{module}"), name)
        except (ImportError, AttributeError):
            continue
    return None


class UnreadableError(Exception):
    """This release cannot read the program or the pipeline."""


@functools.cache
def context() -> Any:
    made = mlir.make_ir_context()
    made.enable_multithreading(False)
    return made


def reads(attribute: str) -> bool:
    try:
        ir.Attribute.parse(attribute, context())
    except Exception:
        return False
    return True


def parse(text: str) -> Any:
    try:
        return ir.Module.parse(text, context())
    except Exception as error:
        raise UnreadableError(f"it cannot read the program: {error}") from error


def piece(whole: Any, cut: Message, device: int) -> Any:
    """One device's share of an argument. Partial values are 2x, -x and zeros, which sum exactly."""
    start, partners = cut["starts"][device], cut["partners"][device]
    part = whole[tuple(slice(at, at + n) for at, n in zip(start, cut["shape"], strict=True))]
    if len(partners) > 1:
        part = [part + part, -part, np.zeros_like(part)][min(partners.index(device), 2)]
    padded = np.zeros(cut["shape"], whole.dtype)
    padded[tuple(slice(n) for n in np.shape(part))] = part
    return padded


def portable(array: Any) -> Any:
    """An array in a type that an .npz file can hold."""
    if array.dtype.type.__module__ == "numpy":
        return array
    return array.astype(np.int8 if "int" in array.dtype.name else np.float32)


class Session:
    """What one child process keeps between requests."""

    def __init__(self, scratch: Path, probes: Probes | None = None) -> None:
        self.scratch = scratch
        self.probes = probes
        self.executable: Any = None
        self.stopping = False

    def answer(self, request: Message) -> Message:
        if request.pop("trace", False) and self.probes:
            self.probes.trace(self.scratch / "wanted")
        try:
            reply: Message = getattr(self, request.pop("verb"))(**request)
        except UnreadableError as error:
            return {"failure": "unreadable", "message": str(error)}
        except Exception as error:
            return {"failure": "error", "message": str(error) or repr(error)}
        return reply

    @functools.cached_property
    def client(self) -> Any:
        def stop(_module: bytes) -> None:
            if self.stopping:
                raise RuntimeError(STOP)

        # Code generation is most of a compile, and newer releases can be stopped before it.
        if register := binding("register_xla_transform"):
            register("shardcheck", 0, stop)
        return xla_bridge.get_backend("cpu")

    def start(self, flags: str = "") -> Message:
        """Has XLA read its `flags`, which the process was given when it was forked."""
        return {"devices": self.client.device_count()}

    def library(self, is_for_gpus: bool) -> Message:
        """The file that holds the compiler."""
        folder = Path(jaxlib.__file__).parent
        own = max(folder.glob("*.so"), key=lambda file: file.stat().st_size)
        return {"library": str(gpus.library() if is_for_gpus else own)}

    def disassemble(self) -> Message:
        """The text of the MLIR bytecode in `program.mlirbc`."""
        with context():
            bytecode = (self.scratch / "program.mlirbc").read_bytes()
            if b"StableHLO_v" in bytecode[:32]:
                module = stablehlo.deserialize_portable_artifact(context(), bytecode)
            else:
                module = ir.Module.parse(bytecode)
            return {"program": module.operation.get_asm(enable_debug_info=True)}

    def passes(self, program: str, pipelines: list[str]) -> Message:
        """Runs MLIR pass pipelines in turn, and gives the module after each."""
        module, stages = parse(program), []
        for pipeline in pipelines:
            try:
                manager = passmanager.PassManager.parse(f"builtin.module({pipeline})", context())
            except ValueError as error:
                raise UnreadableError(f"it cannot read the pipeline: {error}") from error
            manager.run(module.operation)
            stages.append(module.operation.get_asm(assume_verified=True))
        return {"stages": stages}

    def gpu(self, model: str) -> Message:
        """The GPU that `model` stands for, if any, and all that there are."""
        name, known = gpus.full_name(model), gpus.descriptions()
        return {"name": name, "description": known.get(name or ""), "known": sorted(known)}

    def unknown(self, program: str, options: list[tuple[str, Any]]) -> Message:
        """Which of the options this release refuses for a `program` that does nothing."""

        def is_refused(name: str, value: Any) -> bool:
            try:
                self.compile(program, 1, True, [[], []], {name: value}, skip_back_end=True)
            except Exception:
                return True
            return False

        return {"refused": [is_refused(*option) for option in options]}

    def compile(
        self,
        program: str,
        devices: int,
        shardy: bool,
        free: list[list[bool]],
        options: dict[str, Any],
        flags: str = "",
        passes: str = PARTITIONER,
        gpu: tuple[str, str] | None = None,
        finish: bool = False,
        load: bool = False,
        skip_back_end: bool = False,
        stack: bool = False,
    ) -> Message:
        """Compiles with XLA. `free` says which arguments and results it may shard as it likes.

        `dump` gets the modules around the `passes`, and the last one if the compile is to `finish`.
        It is for the CPU, or for a `gpu` of some model in some topology. With
        `skip_back_end`, the CPU's passes after the partitioner are left out. With `stack`, a crash
        prints its frames.
        """
        dump = self.scratch / "dump"
        shutil.rmtree(dump, ignore_errors=True)
        settings = xla_client.CompileOptions()
        settings.num_replicas, settings.num_partitions = 1, devices
        settings.device_assignment = xla_client.DeviceAssignment.create(np.arange(devices)[None])
        build = settings.executable_build_options
        build.use_spmd_partitioning, build.use_shardy_partitioner = devices > 1, shardy
        build.allow_spmd_sharding_propagation_to_parameters = free[0] or [False]
        build.allow_spmd_sharding_propagation_to_output = free[1] or [False]
        skipping = skip_back_end and not finish and binding("register_xla_transform") is not None
        # The list below would replace the user's own.
        skipping = skipping and "_hlo_passes" not in flags
        settings.env_option_overrides = [
            *options.items(),
            *([("xla_disable_hlo_passes", BACK_END_PASSES)] if skipping else []),
            ("xla_dump_to", str(dump)),
            ("xla_dump_hlo_pass_re", passes),
            ("xla_dump_hlo_as_text", True),
            ("xla_dump_large_constants", True),
        ]
        self.executable = None
        if stack and (install := binding("install_failure_signal_handler")):
            install(False)
        try:
            if gpu:
                self.compile_for_gpus(program, settings, gpus.devices(*gpu, devices))
            else:
                self.compile_for_cpus(program, settings, devices, finish)
        except Exception as error:
            if gpu:
                # Generating code needs CUDA's own tools, and comes after the last module.
                is_idle = any(dump.glob("*gpu_after_optimizations.txt"))
            else:
                # What only the CPU back end lacks is no fault of the partition.
                is_idle = any(status in str(error) for status in ("UNIMPLEMENTED", "NOT_FOUND"))
                is_idle = is_idle and any(dump.glob(f"*after_{PARTITIONER}*"))
            if STOP not in str(error) and not is_idle:
                parse(program)
                raise
        # XLA goes on when it cannot write its dump, and a dump cut short may still be read.
        (self.scratch / "room").write_bytes(bytes(1 << 13))
        (self.scratch / "room").unlink()
        return {"loaded": load and self.executable is not None}

    def compile_for_cpus(self, program: str, settings: Any, devices: int, finish: bool) -> None:
        client, self.stopping = self.client, False
        if "lapack_" in program:
            # LAPACK's kernels are registered when JAX first lowers a call to one.
            jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2))
        self.stopping = not finish
        if hasattr(client, "compile_and_load"):
            placed = xla_client.DeviceList(tuple(client.devices()[:devices]))
            self.executable = client.compile_and_load(program, placed, settings)
        else:
            self.executable = client.compile(program, settings)

    def compile_for_gpus(self, program: str, settings: Any, devices: Any) -> None:
        client, self.stopping = devices[0].client, False
        # Releases differ in whether they take text or a module, and a list of the devices.
        placed = xla_client.DeviceList(tuple(devices))
        with context():
            try:
                client.compile(program, placed, settings)
            except TypeError:
                try:
                    client.compile(parse(program), placed, settings)
                except TypeError:
                    client.compile(program, settings)

    def execute(self, arguments: list[Message]) -> Message:
        """Runs the last executable on `inputs.npz`; `outputs.npz` gets each device's results."""
        devices = self.executable.local_devices()
        # Calling each array replicated lets every device be handed a piece of its own.
        mesh = jax.sharding.Mesh(np.array(devices), ("device",))
        anywhere = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
        arrays = []
        with np.load(self.scratch / "inputs.npz") as inputs:
            for number, cut in enumerate(arguments):
                whole = inputs[f"arg{number}"].astype(cut["dtype"])
                pieces = [jax.device_put(piece(whole, cut, at), d) for at, d in enumerate(devices)]
                shape = tuple(cut["shape"])
                arrays.append(jax.make_array_from_single_device_arrays(shape, anywhere, pieces))
        results = self.executable.execute_sharded(arrays).disassemble_into_single_device_arrays()
        flat = [np.asarray(result[at]) for at in range(len(devices)) for result in results]
        outputs = {f"out{number}": portable(array) for number, array in enumerate(flat)}
        np.savez(self.scratch / "outputs.npz", **outputs)
        return {}
