"""The seccomp filter that bubblewrap loads, for what namespaces do not cover."""

import errno
import platform
import struct

# Each call's number on x86_64 and on aarch64.
DENIED = {
    # Memory that belongs to no process and no folder, so that the worker could not count it.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    # The worker's keyring outlasts a run, and could carry hidden rows to the next.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # No model needs these, and many faults of the kernel have been in them.
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
}
SOCKET = (41, 198)
# Later families, such as the one that leads to a virtual machine's host, may ignore namespaces.
AF_NETLINK = 16
MACHINES = ("x86_64", "aarch64")
ARCHITECTURES = (0xC000003E, 0xC00000B7)
X32_CALLS = 0x40000000

# Classic BPF, as in seccomp(2): an operation, the jumps for true and for false, and a value.
LOAD, IF_EQUAL, IF_ABOVE, RETURN = 0x20, 0x15, 0x25, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT = 0, 4, 16
ALLOW = (RETURN, 0, 0, 0x7FFF0000)
DENY = (RETURN, 0, 0, 0x00050000 | errno.ENOSYS)


def compiled() -> bytes:
    here = MACHINES.index(platform.machine())
    steps = [(LOAD, 0, 0, ARCHITECTURE), (IF_EQUAL, 1, 0, ARCHITECTURES[here]), DENY]
    steps += [(LOAD, 0, 0, NUMBER), (IF_ABOVE, 0, 1, X32_CALLS - 1), DENY]
    for numbers in DENIED.values():
        steps += [(IF_EQUAL, 0, 1, numbers[here]), DENY]
    steps += [(IF_EQUAL, 1, 0, SOCKET[here]), ALLOW]
    steps += [(LOAD, 0, 0, FIRST_ARGUMENT), (IF_ABOVE, 0, 1, AF_NETLINK), DENY, ALLOW]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
