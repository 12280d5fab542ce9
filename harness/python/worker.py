"""Keeps a compiler warm, and outlives its crashes.

usage: python worker.py SCRATCH_DIRECTORY SECONDS MEMORY_BYTES

Each line of standard input is a JSON request, and is answered by one line of standard output.
This process imports jax once and never compiles. A forked child does, until it dies, hangs or
grows too large; the next request then costs a fork, not an import.
"""

import gc
import json
import os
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
DYING = "*** Check failure stack trace: ***"


class Child:
    """A forked process with `devices` CPU devices, which answers requests with `answer`."""

    def __init__(self, answer: Callable[[Message], Message], devices: int, log: Path) -> None:
        self.devices, self.log = devices, log
        (requests, to_child), (from_child, replies) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.close(to_child)
                self.serve(answer, requests, replies)
            finally:
                os._exit(1)
        os.close(requests)
        os.close(replies)
        self.requests, self.replies = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")

    def serve(self, answer: Callable[[Message], Message], requests: int, replies: int) -> None:
        log = os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)
        count = f" --xla_force_host_platform_device_count={self.devices}"
        os.environ["XLA_FLAGS"] = (os.environ.get("XLA_FLAGS", "") + count).strip()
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

    def ask(self, request: bytes, seconds: float, memory: int) -> bytes | Message:
        """The child's reply; or, once it is gone, a reply that says why."""
        deadline = time.monotonic() + seconds
        self.log.write_bytes(b"")
        try:
            self.requests.write(request)
            self.requests.flush()
        except BrokenPipeError:
            return self.death(self.stop())
        while not select.select([self.replies], [], [], POLL_SECONDS)[0]:
            if time.monotonic() > deadline:
                self.stop()
                return {"failure": "timeout"}
            # Naming the frames of a failed check takes as long as ten compiles.
            if DYING in self.tail():
                self.stop()
                return self.death(-signal.SIGABRT)
            if self.memory() > memory:
                self.stop()
                return {"failure": "memory"}
        reply = self.replies.readline()
        return reply if reply.endswith(b"\n") else self.death(self.stop())

    def stop(self) -> int:
        os.kill(self.pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def death(self, code: int) -> Message:
        cause = signal.Signals(-code).name if code < 0 else f"exit code {code}"
        return {"failure": "died", "cause": cause, "message": self.tail()}

    def tail(self) -> str:
        return self.log.read_bytes()[-LOG_BYTES:].decode(errors="replace")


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

        # Made here once, it is not made again after each crash.
        compilers.context()

        # It loads MLIR's dialects, which each child would otherwise do again.
        compilers.context()
    except Exception as error:
        return reply({"failure": "error", "message": f"{type(error).__name__}: {error}"})
    # A collection in a child would walk, and so copy, every page of what was imported.
    gc.freeze()
    reply({"versions": compilers.versions()})

    child = None
    for line in sys.stdin.buffer:
        request = json.loads(line)
        devices = max(request.get("devices", 0), FEWEST_DEVICES)
        # What earlier programs leaked must not count against this one. An execution, though,
        # needs the child that holds its executable.
        if (
            child
            and request["verb"] != "execute"
            and (child.devices < devices or child.memory() > memory // 2)
        ):
            child.stop()
            child = None
        child = child or Child(compilers.Session(scratch).answer, devices, scratch / "log")
        answer = child.ask(line, seconds, memory)
        if not isinstance(answer, bytes):
            child = None
        reply(answer)


if __name__ == "__main__":
    main()
