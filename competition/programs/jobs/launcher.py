"""The first code inside the sandbox. It imports only the standard library.

Before it touches the student's file it sets the kernel's limits, and hands the worker the folders
that the worker watches. Those stay readable after the run's last process has ended.
"""

import os
import re
import resource
import shutil
import socket
import sys
import zipfile
from pathlib import Path, PurePath

CELLS = Path(__file__).with_name("cells.py")
# What Jupyter makes of `%` and `!` lines when it exports a notebook as a script.
EXPORTED = re.compile(rb"\bget_ipython\(\)\.(run_line_magic|run_cell_magic|system|getoutput)\(")
CLUTTER = {"__MACOSX", ".ipynb_checkpoints"}
NAMED_FILES = 5

STAND_INS = Path("/tmp/.installers")
INSTALLERS = ("pip", "pip3", "conda", "mamba", "micromamba", "uv", "apt", "apt-get")
STAND_IN = """#!/bin/sh
echo "Skipped \\`${0##*/} $*\\`: nothing can be installed here." >&2
"""
PIP_MODULE = """import subprocess, sys

def main(args=None):
    return subprocess.call(["pip", *(sys.argv[1:] if args is None else args)])

if __name__ == "__main__":
    main()
"""


def skip_installs() -> None:
    """Installers only leave a note, whether a magic, a shell or `python -m pip` starts them."""
    STAND_INS.mkdir()
    (STAND_INS / "pip.py").write_text(PIP_MODULE)
    for name in INSTALLERS:
        (STAND_INS / name).write_text(STAND_IN)
        (STAND_INS / name).chmod(0o755)
    for variable in ("PATH", "PYTHONPATH"):
        os.environ[variable] = ":".join(filter(None, [str(STAND_INS), os.environ.get(variable)]))


def _listed(paths: list[PurePath]) -> str:
    more = f" and {len(paths) - NAMED_FILES} more" if len(paths) > NAMED_FILES else ""
    return ", ".join(map(str, paths[:NAMED_FILES])) + more


def _first_to_run(paths: list[PurePath]) -> PurePath:
    for name in ("main.py", "main.ipynb"):
        if named := [path for path in paths if path.name == name]:
            return min(named, key=lambda path: len(str(path)))
    notebooks = [path for path in paths if path.suffix == ".ipynb"]
    if len(notebooks) != 1:
        sys.exit(
            "The zip needs a main.py, a main.ipynb or just one notebook. "
            f"It holds {_listed(paths) or 'nothing'}."
        )
    return notebooks[0]


def unpack(program: Path) -> Path:
    """Unpack the folder of the file to run, name what is left out, and return that file."""
    with zipfile.ZipFile(program) as packed:
        for member in packed.infolist():  # Some Windows programs write backslashes.
            member.filename = member.filename.replace("\\", "/")
        members = {PurePath(member.filename): member for member in packed.infolist()}
        members = {path: one for path, one in members.items() if CLUTTER.isdisjoint(path.parts)}
        files = [path for path, member in members.items() if not member.is_dir()]
        first = _first_to_run(files)
        top = first.parent
        outside = [path for path in files if not path.is_relative_to(top)]
        covered = [path for path in files if path.is_relative_to(top / "input")]
        if outside:
            print(f"Left out, since only the folder of {first} is unpacked: {_listed(outside)}")
        if covered:
            print(f"Left out, since input/ holds the competition's files: {_listed(covered)}")
        for path, member in members.items():
            if top in path.parents and not path.is_relative_to(top / "input"):
                member.filename = str(path.relative_to(top)) + "/" * member.is_dir()
                packed.extract(member)
    return Path(first.name)


def lay_out(program: Path) -> Path:
    """Put the program in the working folder, and return the file to run."""
    if program.suffix != ".zip":
        return shutil.copyfile(program, Path(f"main{program.suffix}"))
    try:
        first = unpack(program)
    except Exception as error:
        sys.exit(f"This is no readable .zip file: {error!r}")
    Path("submission.csv").unlink(missing_ok=True)  # A zipped folder may hold an old one.
    return first


def main(python: str, program: str, channel: str, tasks: str, *watched: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))
    resource.setrlimit(resource.RLIMIT_NPROC, (int(tasks), int(tasks)))
    with socket.socket(fileno=int(channel)) as worker:
        socket.send_fds(worker, [b"."], [os.open(folder, os.O_RDONLY) for folder in watched])
    skip_installs()
    first = lay_out(Path(program))
    has_cells = first.suffix == ".ipynb" or EXPORTED.search(first.read_bytes())
    sys.stdout.flush()
    os.execv(python, [python, "-u", *([str(CELLS)] if has_cells else []), str(first)])


if __name__ == "__main__":
    main(*sys.argv[1:])
