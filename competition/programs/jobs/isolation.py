"""The bubblewrap command that isolates a program, and the interpreter that it runs under."""

import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import scoring

NOBODY = "65534"
# The working folder is Kaggle's, so that notebooks written there find their files.
WORK, KAGGLE_INPUT = "/kaggle/working", "/kaggle/input"
WRITABLE = (WORK, "/tmp", "/dev/shm")
LAUNCHER = Path(__file__).with_name("launcher.py")
CELLS = "cells.py"
# Where a program finds its competition's packages, and the server's own `scoring`.
ENVIRONMENT_MOUNT, LIBRARY_MOUNT = "/environment", "/sandbox/library"
# Of /, /usr and the interpreter's prefixes only these are shown, as settings may lie beside them.
VISIBLE_PARTS = ("bin", "lib", "lib32", "lib64", "libexec", "share", "pyvenv.cfg")
LOADER_FILES = ("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts")
VARIABLES = {
    "HOME": "/tmp",
    "USER": "nobody",
    "LANG": "C.UTF-8",
    "MPLBACKEND": "Agg",
    "PYTHONPATH": LIBRARY_MOUNT,
    # Runs share the machine, and libraries would start a thread for each of its cores.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"),
}
DESCRIBE = """
import importlib.metadata, json, platform, sys
packages = {
    found.metadata["Name"]: found.version
    for found in importlib.metadata.distributions()
    if found.metadata["Name"]
    and '"editable": true' not in (found.read_text("direct_url.json") or "")
}
prefixes = [sys.prefix, sys.base_prefix]
print(json.dumps([sys.executable, platform.python_version(), prefixes, packages]))
"""


@dataclass(frozen=True)
class Interpreter:
    path: str
    version: str
    prefixes: list[str]
    packages: dict[str, str]
    # The environment to show at ENVIRONMENT_MOUNT, if the server has built one.
    folder: Path | None = None

    @property
    def shown(self) -> list[Path]:
        """All that a program sees of this machine's files."""
        parts = [Path(top, part) for top in ("/usr", "/", *self.prefixes) for part in VISIBLE_PARTS]
        return [path for path in dict.fromkeys([*parts, *map(Path, LOADER_FILES)]) if path.exists()]


@cache
def interpreter(python: str) -> Interpreter:
    asked = subprocess.run([python, "-I", "-c", DESCRIBE], capture_output=True, check=True)
    return Interpreter(*json.loads(asked.stdout))


def built_interpreter(folder: Path, versions: dict[str, str]) -> Interpreter:
    """Describe a built environment without starting it, which would run its packages' code."""
    version = platform.python_version()
    return Interpreter(
        f"{ENVIRONMENT_MOUNT}/bin/python", version, [sys.base_prefix], versions, folder
    )


def command(
    python: Interpreter, *, program: Path, inputs: Path, slug: str, disk_bytes: int, seccomp: int
) -> list[str]:
    """The command that starts the launcher. Every user must be able to read both paths."""
    inside = f"/sandbox/program{program.suffix}"
    binds = {str(path): str(path) for path in python.shown}
    binds |= {f"/sandbox/{own.name}": str(own) for own in (LAUNCHER, LAUNCHER.with_name(CELLS))}
    binds |= {inside: str(program), f"{WORK}/input": str(inputs)}
    binds |= {f"{LIBRARY_MOUNT}/scoring": str(Path(scoring.__file__).parent)}
    if python.folder:
        binds |= {ENVIRONMENT_MOUNT: str(python.folder)}
    # When the machine runs out of memory, the kernel ends a program before any server process.
    words = ["choom", "-n", "1000", "--"]
    if os.geteuid() == 0:
        words += _as_nobody(list(binds.values()))
        binds = {target: f"/tmp/{number}" for number, target in enumerate(binds)}
    words += ["bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--new-session", "--seccomp", str(seccomp)]
    words += ["--uid", NOBODY, "--gid", NOBODY, "--hostname", "sandbox", "--clearenv"]
    for name, value in (VARIABLES | {"PATH": f"{Path(python.path).parent}:/usr/bin"}).items():
        words += ["--setenv", name, value]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for folder in WRITABLE:
        words += ["--size", str(disk_bytes), "--tmpfs", folder]
    for target, source in binds.items():
        words += ["--ro-bind", source, target]
    for link, target in _kaggle_links(inputs, slug).items():
        words += ["--symlink", target, link]
    for folder in ("/proc", "/dev", "/"):
        words += ["--remount-ro", folder]
    words += ["--chdir", WORK, "--", python.path, "-I", "-S", "/sandbox/launcher.py"]
    return [*words, python.path, inside]


def _kaggle_links(inputs: Path, slug: str) -> dict[str, str]:
    """The inputs at each of the three places where Kaggle has kept a competition's files."""
    links = {slug: f"{WORK}/input"}
    links |= {path.name: f"{WORK}/input/{path.name}" for path in inputs.iterdir()}
    if "competitions" not in links:
        links[f"competitions/{slug}"] = f"{WORK}/input"
    return {f"{KAGGLE_INPUT}/{name}": to for name, to in links.items()} | {"/kaggle/temp": "/tmp"}


def _as_nobody(sources: list[str]) -> list[str]:
    """The start of a command that makes root run the sandbox as `nobody`.

    Root owns the devices and has no limit on processes, even in a namespace. The sources are first
    mounted where `nobody` can reach them, as /tmp/0 and so on.
    """
    # Only a PID namespace carries the worker's death across the change of user.
    words = ["setpriv", "--pdeathsig", "KILL", "unshare", "--pid", "--kill-child", "--mount-proc"]
    words += ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/tmp"]
    for number, source in enumerate(sources):
        words += ["--ro-bind", source, f"/tmp/{number}"]
    words += ["--chdir", "/", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"]
    return [*words, "setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--"]
