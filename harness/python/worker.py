"""Keeps a compiler warm, and outlives its crashes.

usage: python worker.py SCRATCH_DIRECTORY SECONDS MEMORY_BYTES

Each line of standard input is a JSON request, and is answered by one line of standard output.
This process imports jax once and never compiles. A forked child does, until it dies, hangs or
grows too large; the next request then costs a fork, not an import. Each set of XLA's flags has a
child of its own.
"""

import gc
import json
import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]

POLL_SECONDS = 0.05
LOG_BYTES = 1 << 16
FEWEST_DEVICES = 8
# A campaign goes back and forth between this many sets of flags.
MOST_CHILDREN = 6
# How absl logs a failed check, just before it aborts.
DYING = re.compile(rb"^F\d{4} .*\n", re.MULTILINE)


class Child:
    """A forked process with `devices` CPU devices and XLA's `flags`, which runs `answer`."""

    def __init__(self, answer: Callable[[Message], Message], devices: int, flags: str) -> None:
        self.devices = devices
        self.flags = flags
        self.said = b""
        (requests, to_child), (from_child, replies) = os.pipe(), os.pipe()
        from_log, log = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.close(to_child)
                os.dup2(log, 1)
                os.dup2(log, 2)
                self.serve(answer, requests, replies)
            finally:
                os._exit(1)
        for end in (requests, replies, log):
            os.close(end)
        os.set_blocking(from_log, False)
        self.log = os.fdopen(from_log, "rb", buffering=0)
        self.requests, self.replies = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")

    def serve(self, answer: Callable[[Message], Message], requests: int, replies: int) -> None:
        count = f" --xla_force_host_platform_device_count={self.devices}"
        os.environ["XLA_FLAGS"] = (self.flags + count).strip()
        with os.fdopen(requests, "rb") as source, os.fdopen(replies, "w") as sink:
            for line in source:
                print(json.dumps(answer(json.loads(line))), file=sink, flush=True)

    def memory(self) -> int:
        """Resident bytes, or 0 on a system without /proc."""
        try:
            pages = Path(f"/proc/{self.pid}/statm").read_text().split()[1]
        except OSError:
            return 0
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def ask(
        self, request: bytes, seconds: float, memory: int, stack: bool = False
    ) -> bytes | Message:
        """The child's reply; or, once it is gone, a reply that says why.

        With `stack`, a child that is dying is left to print its frames.
        """
        deadline = time.monotonic() + seconds
        self.listen()
        self.said = b""
        try:
            self.requests.write(request)
            self.requests.flush()
        except BrokenPipeError:
            return self.death(self.stop())
        while self.replies not in select.select([self.replies, self.log], [], [], POLL_SECONDS)[0]:
            if time.monotonic() > deadline:
                self.stop()
                return {"failure": "timeout"}
            # Naming the frames of a failed check takes as long as twenty compiles.
            self.listen()
            if not stack and DYING.search(self.said):
                self.stop()
                return self.death(-signal.SIGABRT)
            if self.memory() > memory:
                self.stop()
                return {"failure": "memory"}
        reply = self.replies.readline()
        return reply if reply.endswith(b"\n") else self.death(self.stop())

    def start(self, seconds: float, memory: int) -> Message | None:
        """Has XLA set its devices up. If it cannot, the child is gone, and the reply says why."""
        answer = self.ask(b'{"verb": "start"}\n', seconds, memory)
        if isinstance(answer, bytes):
            answer = dict(json.loads(answer))
            if "failure" not in answer:
                return None
            self.stop()
        if "message" not in answer:
            return answer
        return {"failure": "flags" if self.flags else "setup", "message": answer["message"]}

    def stop(self) -> int:
        os.kill(self.pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def death(self, code: int) -> Message:
        cause = signal.Signals(-code).name if code < 0 else code
        self.listen()
        return {"failure": "died", "cause": cause, "message": self.said.decode(errors="replace")}

    def listen(self) -> None:
        """Keeps the end of what the child has printed."""
        self.said = (self.said + (self.log.read(LOG_BYTES) or b""))[-LOG_BYTES:]


def main() -> None:
    scratch, seconds, memory = Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
    # Whatever a library prints must not be taken for a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(message: bytes | Message) -> None:
        replies.write(
            message if isinstance(message, bytes) else f"{json.dumps(message)}\n".encode()
        )
        replies.flush()

    try:
        import compilers
        from probes import Probes

        # Made here once, it is not made again after each crash.
        compilers.context()
    except Exception as error:
        return reply({"failure": "error", "message": f"{type(error).__name__}: {error}"})
    # A collection in a child would walk, and so copy, every page of what was imported.
    gc.freeze()
    reply({"versions": compilers.versions()})

    # The count never falls, or the child that follows a crash would soon be replaced.
    devices, flags = FEWEST_DEVICES, ""
    # By their flags, the one that was asked last at the end.
    children: dict[str, Child] = {}
    probes = None
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["verb"] == "probe":
            while children:
                children.popitem()[1].stop()
            try:
                probes = Probes(request["library"], scratch / "blocks", scratch / "hits")
                reply({})
            except OSError as error:
                reply({"refused": str(error)})
            continue
        if probes and "trace" in request:
            # The trace is about to take the place of what was reached.
            probes.drop_reached()
        if not request.get("gpu"):
            devices = max(request.get("devices", 0), devices)
        # An execution needs the child that holds its executable.
        executes = request["verb"] == "execute"
        flags = flags if executes else request.get("flags", "")
        child = children.pop(flags, None)
        # What earlier programs leaked must not count against this one.
        if child and not executes and (child.devices < devices or child.memory() > memory // 2):
            child.stop()
            child = None
        while children and (
            len(children) >= MOST_CHILDREN
            or sum(idle.memory() for idle in children.values()) > memory // 2
        ):
            children.pop(next(iter(children))).stop()
        if not child:
            if probes:
                probes.drop_reached()
            try:
                child = Child(compilers.Session(scratch, probes).answer, devices, flags)
            except OSError as error:
                reply({"failure": "setup", "message": f"no process can start: {error}"})
                continue
            # XLA reads its flags and starts its threads once. No program is at fault there.
            if request["verb"] in ("start", "compile") and (
                failure := child.start(seconds, memory)
            ):
                devices = FEWEST_DEVICES
                reply(failure)
                continue
        answer = child.ask(line, seconds, memory, "stack" in request)
        child.listen()
        if probes and not isinstance(answer, bytes):
            answer["stack"] = probes.take_stack()
        reply({"log": child.said.decode(errors="replace")} if "stack" in request else answer)
        if isinstance(answer, bytes):
            children[flags] = child


if __name__ == "__main__":
    main()
