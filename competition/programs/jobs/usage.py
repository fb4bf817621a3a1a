"""Measuring the time, memory and disk space that all of a run's processes use together.

An ordinary user cannot have the kernel limit these sums, so the worker watches them.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)
PROPORTIONAL = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
# The memory that the kernel needs for a file, even an empty one.
INODE_BYTES = 1024
TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
# Places in a `stat` file of /proc, counted from the state. See proc_pid_stat(5).
STATE, OWN_TICKS, CHILDRENS_TICKS, STARTED_AT = 0, slice(11, 13), slice(13, 15), 19
RUNNABLE, DEAD = b"R", b"X"
KERNEL_COUNTS = Path("/proc/vmstat")


class Times:
    """How a run has spent its time, in seconds, as of the latest sample."""

    def __init__(self, proc: int, *, now: float) -> None:
        self.processor = 0.0
        self._proc, self._sampled_at = proc, now
        self._elapsed = self._runnable = 0.0
        self._own_ticks: dict[str, int] = {}
        self._seen_ticks = 0

    @property
    def waited(self) -> float:
        """The time spent waiting for a processor. Threads that crowd each other do not count."""
        return max(0.0, self._runnable - self.processor)

    @property
    def clock(self) -> float:
        """The elapsed time, without the waits for a processor."""
        return self._elapsed - self.waited

    def sample(self, processes: list[list[str]], *, now: float) -> None:
        passed, self._sampled_at = now - self._sampled_at, now
        self._elapsed += passed
        stats = (_stat(self._proc, thread) for own in processes for thread in own)
        if any(fields and fields[STATE] == RUNNABLE for fields in stats):
            self._runnable += passed
        self._count_ticks()

    def _count_ticks(self) -> None:
        """The kernel adds an ended process's time to that of the parent that waits for it.

        A parent can decline to wait, so the time seen in each process is summed as well.
        """
        with_children, own_ticks = 0, {}
        # Parents come first, so that a child that ends meanwhile is not counted twice.
        for process in _processes(self._proc):
            if (fields := _stat(self._proc, process)) and fields[STATE] != DEAD:
                key, own = f"{process} {fields[STARTED_AT]!r}", sum(map(int, fields[OWN_TICKS]))
                self._seen_ticks += own - self._own_ticks.get(key, 0)
                own_ticks[key] = own
                with_children += own + sum(map(int, fields[CHILDRENS_TICKS]))
        self._own_ticks = own_ticks
        self.processor = max(self.processor, max(with_children, self._seen_ticks) / TICKS_A_SECOND)


def _stat(proc: int, folder: str) -> list[bytes]:
    """The fields after the command's name. Empty for a process or thread that has just ended."""
    with suppress(OSError), open(f"{folder}/stat", "rb", opener=partial(os.open, dir_fd=proc)) as f:
        return f.read().rpartition(b")")[2].split()
    return []


def disk_bytes(folders: Sequence[int]) -> int:
    return sum(
        (used.f_blocks - used.f_bfree) * used.f_frsize + (used.f_files - used.f_ffree) * INODE_BYTES
        for used in map(os.fstatvfs, folders)
    )


def _processes(proc: int) -> list[str]:
    return sorted(filter(str.isdecimal, os.listdir(proc)), key=int)


def threads(proc: int) -> list[list[str]]:
    """Each process's threads, as folders of the sandbox's own /proc."""
    found = []
    for process in _processes(proc):
        with suppress(OSError):  # It has just ended.
            folder = os.open(f"{process}/task", os.O_RDONLY, dir_fd=proc)
            try:
                own = os.listdir(folder)  # noqa: PTH208 (a descriptor)
                found.append([f"{process}/task/{thread}" for thread in own])
            finally:
                os.close(folder)
    return found


def kills_for_memory() -> int:
    """How many processes the kernel has ended because the machine or a cgroup had no memory."""
    return sum(map(int, re.findall(r"^oom_kill (\d+)", KERNEL_COUNTS.read_text(), re.MULTILINE)))


def exceeds_memory(proc: int, processes: list[list[str]], limit: int) -> bool:
    resident = [_memory_bytes(proc, own, "status", RESIDENT) for own in processes]
    if sum(resident) <= limit:
        return False
    # Forked processes share pages. Counting each page once is slow, so it is done only now.
    shares = (_memory_bytes(proc, own, "smaps_rollup", PROPORTIONAL) for own in processes)
    return sum(share or whole for share, whole in zip(shares, resident, strict=True)) > limit


def _memory_bytes(proc: int, own_threads: list[str], name: str, fields: re.Pattern[bytes]) -> int:
    """A process's memory, read from the first of its threads that has not ended."""
    opener = partial(os.open, dir_fd=proc)
    for thread in own_threads:
        with suppress(OSError), open(f"{thread}/{name}", "rb", opener=opener) as file:
            if kilobytes := fields.findall(file.read()):
                return 1024 * sum(map(int, kilobytes))
    return 0
