"""Testing the sandbox with a harmless program, before any student's program is run."""

import platform
import shutil
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from competition.programs.jobs import isolation, sandbox, syscalls

ELSEWHERE = "Run `shakeup-server worker runs` on a Linux machine: see docs/reference/programs.md."
PROGRAM = """
import ctypes, os, socket

def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True

breaches = {{
    "the network": works(lambda: socket.create_connection(("127.0.0.1", {port}), 1)),
    "the server's files": os.path.exists({outside!r}),
    "other processes": sum(name.isdecimal() for name in os.listdir("/proc")) > 2,
    "its inputs, to write": not os.statvfs("input").f_flag & os.ST_RDONLY,
    "privileges": "CapEff:\\t0000000000000000" not in open("/proc/self/status").read(),
    "uncounted memory": ctypes.CDLL(None).syscall({memfd_create}, b"probe", 0) >= 0,
}}
open("submission.csv", "w").write(", ".join(name for name in breaches if breaches[name]))
"""
LIMITS = sandbox.Limits(seconds=60, memory_bytes=256 * sandbox.MEGABYTE, result_bytes=1000)


def problem(python: str, *, secret: Sequence[Path]) -> str:
    """Why programs cannot be run on this machine, with the remedy. Empty if they can."""
    if platform.system() != "Linux" or platform.machine() not in syscalls.MACHINES:
        return f"The sandbox needs Linux on x86-64 or ARM64. {ELSEWHERE}"
    for tool, package in (("bwrap", "bubblewrap"), ("choom", "util-linux")):
        if not shutil.which(tool):
            return f"{package} is missing. Install it (`apt install {package}`), then restart."
    try:
        interpreter = isolation.interpreter(python)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return "SHAKEUP_RUNNER_PYTHON names no working Python. Correct it, then restart."
    for folder in secret:
        for shown in interpreter.shown:
            if folder.resolve().is_relative_to(shown.resolve()):
                return f"The data folder lies in {shown}, which programs can read. Move it."
    try:
        return _breaches(interpreter) or _lacks_ipython(interpreter)
    except (sandbox.NotStarted, OSError) as error:
        return (
            f"The sandbox does not start ({str(error)[:300]}). It needs bubblewrap 0.8 or later, "
            "and user namespaces, which containers and some systems forbid. "
            "docs/reference/programs.md says how to allow them."
        )


def _lacks_ipython(interpreter: isolation.Interpreter) -> str:
    if "ipython" in map(str.lower, interpreter.packages):
        return ""
    return (
        "The programs' Python lacks IPython, which runs notebooks. "
        f"Run `{interpreter.path} -m pip install ipython`, then restart."
    )


def _breaches(interpreter: isolation.Interpreter) -> str:
    with TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as listener:
        program, inputs, result = (Path(scratch, name) for name in ("probe.py", "input", "result"))
        inputs.mkdir()
        # By its number, since not every build of Python has `os.memfd_create`.
        call = syscalls.DENIED["memfd_create"][syscalls.MACHINES.index(platform.machine())]
        port = listener.getsockname()[1]
        program.write_text(PROGRAM.format(port=port, outside=scratch, memfd_create=call))
        for path in (program, inputs):
            path.chmod(0o755)
        outcome = sandbox.run(interpreter, program, inputs=inputs, result=result, limits=LIMITS)
        if outcome.failure:
            return (
                f"The sandbox starts, but a test program under {interpreter.path} "
                f"{outcome.failure.value}: {outcome.output[-200:].strip()}"
            )
        reached = result.read_text()
    return reached and f"A program could reach {reached}. {ELSEWHERE}"
