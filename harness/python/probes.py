"""One-shot breakpoints in this process's copy of a library. No file is changed, and Linux on x86-64
is needed. A block that runs sets its byte in a shared file, and loses its breakpoint. A child that
a signal ends leaves its stack.
"""

import ctypes
import mmap
import signal
import struct
from pathlib import Path
from typing import Any

import numpy as np

BREAKPOINT = 0xCC
READ_WRITE_EXECUTE = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
SA_SIGINFO, SA_RESETHAND = 4, -(1 << 31)
DEADLY = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
FRAMES = 32
LIBC = ctypes.CDLL(None, use_errno=True)


class Action(ctypes.Structure):
    """C's `struct sigaction`."""

    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_ubyte * 128),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


def address_of(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def checked(code: int, what: str) -> None:
    if code != 0:
        raise OSError(ctypes.get_errno(), f"the system refuses {what}")


def handler(start: int, length: int, table: int, hits: int) -> bytes:
    """The machine code for SIGTRAP, written out because users need have no compiler.

    `table` has four bytes for each byte of code: the byte that a breakpoint replaced, and above it
    the block's number, counted from 1.
    """

    def load(value: int) -> bytes:
        return b"\x48\xb9" + struct.pack("<Q", value)  # mov rcx, value

    ours = b"".join(
        [
            b"\x40\x88\x30",  # mov [rax], sil
            b"\x48\x89\x82\xa8\x00\x00\x00",  # mov [rdx + saved rip], rax
            b"\xc1\xee\x08",  # shr esi, 8
            load(hits - 1),
            b"\xc6\x04\x31\x01",  # mov byte [rcx + rsi], 1
            b"\xc3",  # ret
        ]
    )
    inside = b"".join(
        [
            load(table),
            b"\x8b\x34\xb1",  # mov esi, [rcx + 4 * rsi]
            b"\x85\xf6",  # test esi, esi
            b"\x74" + bytes([len(ours)]),  # jz foreign
            ours,
        ]
    )
    return b"".join(
        [
            b"\x48\x8b\x82\xa8\x00\x00\x00",  # mov rax, [rdx + saved rip]
            b"\x48\xff\xc8",  # dec rax
            load(start),
            b"\x48\x89\xc6",  # mov rsi, rax
            b"\x48\x29\xce",  # sub rsi, rcx
            load(length),
            b"\x48\x39\xce",  # cmp rsi, rcx
            b"\x73" + bytes([len(inside)]),  # jae foreign
            inside,
            b"\xcc",  # foreign: a trap in its own handler ends the process, as the first one would
        ]
    )


def last_words(frames: int) -> bytes:
    """The machine code for a deadly signal. The fault recurs on its return, unhandled."""
    backtrace = ctypes.cast(LIBC.backtrace, ctypes.c_void_p).value
    return b"".join(
        [
            b"\x48\xbf" + struct.pack("<Q", frames),  # mov rdi, frames
            b"\xbe" + struct.pack("<I", FRAMES),  # mov esi, FRAMES
            b"\x48\xb8" + struct.pack("<Q", backtrace),  # mov rax, backtrace
            b"\xff\xe0",  # jmp rax
        ]
    )


class Probes:
    """At the `blocks` of a library, which are its own addresses in increasing order."""

    def __init__(self, library: str, blocks: Path, hits: Path) -> None:
        # The handle is the loader's record of the library, which starts with where it lies.
        base = ctypes.c_size_t.from_address(ctypes.CDLL(library)._handle).value
        addresses = np.fromfile(blocks, "<u8").astype(np.int64) + base
        start = int(addresses[0]) // mmap.PAGESIZE * mmap.PAGESIZE
        length = int(addresses[-1]) + 1 - start
        self.base, self.offsets = base, addresses - start
        self.code: Any = np.frombuffer((ctypes.c_ubyte * length).from_address(start), np.uint8)
        self.original = self.code[self.offsets]
        if (self.original == BREAKPOINT).any():
            raise OSError("another tool has set breakpoints in the compiler")
        with hits.open("r+b") as file:
            shared = mmap.mmap(file.fileno(), len(addresses))
        self.hits: Any = np.frombuffer(shared, np.uint8)
        table = mmap.mmap(-1, 4 * length, mmap.MAP_PRIVATE)
        numbers = np.arange(1, len(addresses) + 1, dtype=np.uint32)
        np.frombuffer(table, np.uint32)[self.offsets] = numbers << 8 | self.original
        self.kept = [table]
        trap = handler(start, length, address_of(table), address_of(shared))
        self.handle((signal.SIGTRAP,), trap, SA_SIGINFO)
        frames = mmap.mmap(-1, 8 * FRAMES)
        self.frames: Any = np.frombuffer(frames, np.int64)
        # Its first call loads the unwinder, which a handler must not do.
        LIBC.backtrace((ctypes.c_void_p * 1)(), 1)
        self.handle(DEADLY, last_words(address_of(frames)), SA_RESETHAND)
        where = ctypes.c_void_p(start), ctypes.c_size_t(length)
        checked(LIBC.mprotect(*where, READ_WRITE_EXECUTE), "to let code be changed")
        self.code[self.offsets] = BREAKPOINT

    def handle(self, signals: tuple[int, ...], code: bytes, flags: int) -> None:
        page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, READ_WRITE_EXECUTE)
        page.write(code)
        self.kept.append(page)
        action = ctypes.byref(Action(handler=address_of(page), flags=flags))
        for number in signals:
            checked(LIBC.sigaction(number, action, None), "a handler for signals")

    def take_stack(self) -> list[int]:
        """Of the child that has just died, as the library's own addresses, the innermost first."""
        stack = [int(frame) - self.base for frame in self.frames if frame]
        self.frames[:] = 0
        return stack

    def trace(self, wanted: Path) -> None:
        """Forgets the hits, and sets again the breakpoints that have a byte of 1 in the file."""
        self.hits[:] = 0
        self.code[self.offsets[np.fromfile(wanted, np.bool_)]] = BREAKPOINT

    def drop_reached(self) -> None:
        """Spares the next child the traps that earlier ones have taken."""
        reached = self.hits != 0
        self.code[self.offsets[reached]] = self.original[reached]
