"""One run of one program in the sandbox, watched until its last process has ended."""

import os
import random
import select
import shutil
import socket
import stat
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from tempfile import TemporaryFile

from competition.programs.jobs import isolation, syscalls, usage
from scoring.tables.messages import some

MEGABYTE = 2**20
RESULT = "submission.csv"
WATCH_SECONDS = 0.05
START_SECONDS = 60
# The limit on elapsed time, as a multiple of the limit on processor time.
CLOCK_FACTOR = 3
# A run is starved once it has waited for a processor this many times its limit, and a minute.
WAIT_FACTOR, WAIT_SECONDS = 10, 60
# Of a longer output, this much of the start and of the end is kept.
KEPT_BYTES = 32 * 1024


class Failure(Enum):
    """All that a student is told of a run on the hidden rows that gave no score."""

    ERROR = "ended with an error"
    TIME = "ran out of time"
    MEMORY = "ran out of memory"
    PROCESSES = "started too many processes or threads"
    DISK = "wrote too much to its folders"
    OUTPUT = "printed too much"
    NO_RESULT = f"left no {RESULT} that is an ordinary file of an allowed size"
    UNFIT = f"wrote a {RESULT} that cannot be scored"


class NotStarted(Exception):
    """The sandbox could not be started, so the program was not run."""


class Starved(Exception):
    """The machine could not give the program the processor time or memory that it may use."""


@dataclass(frozen=True)
class Limits:
    seconds: float  # Of processor time, for all processes together.
    memory_bytes: int
    result_bytes: int
    disk_bytes: int = 1024 * MEGABYTE
    output_bytes: int = 16 * MEGABYTE
    tasks: int = 256


@dataclass(frozen=True)
class Outcome:
    failure: Failure | None
    output: str
    # What is wrong with the result. Like the output, it can hold anything that the program read.
    complaints: Sequence[str] = ()


class _Output:
    def __init__(self, pipe: int) -> None:
        self.pipe, self.size, self.start, self.end = pipe, 0, b"", b""

    def read(self, *, wait: float) -> bool:
        """Take what has been printed. False once no process can print any more."""
        if not select.select([self.pipe], [], [], wait)[0]:
            return True
        chunk = os.read(self.pipe, MEGABYTE)
        self.size += len(chunk)
        room = KEPT_BYTES - len(self.start)
        self.start, self.end = self.start + chunk[:room], (self.end + chunk[room:])[-KEPT_BYTES:]
        return bool(chunk)

    def __str__(self) -> str:
        gap = b"\n[...]\n" if self.size > 2 * KEPT_BYTES else b""
        return (self.start + gap + self.end).decode(errors="replace").replace("\0", "\ufffd")


def run(
    python: isolation.Interpreter,
    program: Path,
    *,
    inputs: Path,
    result: Path,
    limits: Limits,
    slug: str = "data",
) -> Outcome:
    """Unless the outcome is a failure, `result` is then a copy of what the program wrote.

    `slug` names the inputs' folder in /kaggle/input.
    """
    kills = usage.kills_for_memory()
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        process = stack.enter_context(_start(python, program, inputs, slug, limits, theirs))
        stack.callback(process.kill)
        theirs.close()
        assert process.stdout
        output = _Output(process.stdout.fileno())
        ours.settimeout(START_SECONDS)
        handed = socket.recv_fds(ours, 1, 1 + len(isolation.WRITABLE))[1]
        for descriptor in handed:
            stack.callback(os.close, descriptor)
        if not handed:
            process.wait(START_SECONDS)
            output.read(wait=0)
            raise NotStarted(str(output).strip())
        proc, *folders = handed
        try:
            failure = _watch(process, output, proc, folders, limits)
        finally:
            # The kernel ends every process of the namespace with bubblewrap's first.
            process.kill()
            while output.read(wait=WATCH_SECONDS) or usage.threads(proc)[1:]:
                pass
        if not failure and process.wait():
            failure = (
                Failure.DISK if usage.disk_bytes(folders) >= limits.disk_bytes else Failure.ERROR
            )
        if not failure and not _copy_result(folders[0], result, limits.result_bytes):
            failure = Failure.NO_RESULT
        # The kernel ends programs first. One that loses a process to it may fail in any way.
        if failure and failure != Failure.MEMORY and usage.kills_for_memory() > kills:
            raise Starved
        tables = _other_tables(folders[0]) if failure == Failure.NO_RESULT else ()
        return Outcome(failure, str(output), tables)


def _start(
    python: isolation.Interpreter,
    program: Path,
    inputs: Path,
    slug: str,
    limits: Limits,
    channel: socket.socket,
) -> "subprocess.Popen[bytes]":
    with TemporaryFile(buffering=0) as rules:
        rules.write(syscalls.compiled())
        rules.seek(0)
        words = isolation.command(
            python,
            program=program,
            inputs=inputs,
            slug=slug,
            disk_bytes=limits.disk_bytes,
            seccomp=rules.fileno(),
        )
        # The kernel's limit on processes is the backstop, for what happens between two samples.
        return subprocess.Popen(
            [*words, str(channel.fileno()), str(2 * limits.tasks), "/proc", *isolation.WRITABLE],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=(rules.fileno(), channel.fileno()),
            # The sandbox's first process keeps the environment that it was started with.
            env={"PATH": os.environ.get("PATH", os.defpath)},
        )


def _watch(
    process: "subprocess.Popen[bytes]",
    output: _Output,
    proc: int,
    folders: Sequence[int],
    limits: Limits,
) -> Failure | None:
    """Wait until the program ends, or until it passes a limit."""
    sample_at = time.monotonic()
    times = usage.Times(proc, now=sample_at)
    while process.poll() is None:
        if not output.read(wait=max(0, sample_at - time.monotonic())):
            time.sleep(WATCH_SECONDS / 10)
        if output.size > limits.output_bytes:
            return Failure.OUTPUT
        if (now := time.monotonic()) < sample_at:
            continue
        # At uneven times, so that a program's rhythm of work and sleep cannot avoid the samples.
        sample_at, processes = now + WATCH_SECONDS * random.uniform(0.5, 1.5), usage.threads(proc)
        times.sample(processes, now=now)
        if times.processor > limits.seconds or times.clock > CLOCK_FACTOR * limits.seconds:
            return Failure.TIME
        if sum(map(len, processes)) > limits.tasks:
            return Failure.PROCESSES
        if usage.exceeds_memory(proc, processes, limits.memory_bytes):
            return Failure.MEMORY
        if usage.disk_bytes(folders) > limits.disk_bytes:
            return Failure.DISK
        if times.waited > WAIT_FACTOR * limits.seconds + WAIT_SECONDS:
            raise Starved
    return None


def _other_tables(work: int) -> list[str]:
    """A hint that names the CSV files which a program has left, since one may be its result."""
    with suppress(OSError):
        names = [os.fsencode(name).decode(errors="replace") for name in os.listdir(work)]
        tables = sorted(name for name in names if name.lower().endswith(".csv"))
        if tables and RESULT not in tables:
            return [f"Its folder holds {some(tables)}. Write the predictions to {RESULT}."]
    return []


def _copy_result(work: int, target: Path, limit: int) -> bool:
    """Copy the result if it is a plain file within the limit. No process is left to change it."""
    try:
        found = os.stat(RESULT, dir_fd=work, follow_symlinks=False)
        if not stat.S_ISREG(found.st_mode) or found.st_size > limit:
            return False
        descriptor = os.open(RESULT, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=work)
    except (FileNotFoundError, PermissionError):
        return False
    with os.fdopen(descriptor, "rb") as written, target.open("wb") as copy:
        shutil.copyfileobj(written, copy)
    return True
