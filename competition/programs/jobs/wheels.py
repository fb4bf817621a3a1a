"""Making a Python environment from wheels, without running any of their code.

Every command here is run by the server's interpreter. The new one would run the packages' `.pth`
files and `sitecustomize`, so it is only ever started in the sandbox.
"""

import logging
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import parse_wheel_filename

from competition.programs.jobs import restricted_pip

logger = logging.getLogger(__name__)

PIP = (restricted_pip.__file__, "--no-input", "--no-cache-dir", "--disable-pip-version-check")
LONGEST_STEP_SECONDS = 3600
# The database and the uploads may be on the same disk.
RESERVED_BYTES = 2**30
POLL_SECONDS = 0.5
NO_ROOM = "The server's disk has no room for these packages. Ask for fewer, or free some space."
# The shares of the work that are done after each step.
FETCHED, UNPACKED, COMPILED = 0.3, 0.5, 0.9


class InstallFailed(Exception):
    """The text is for the organizer."""


@dataclass(frozen=True)
class Build:
    """Works in an empty folder. `report` gets the share done and the step, and may raise."""

    scratch: Path
    report: Callable[[float, str], None]

    @property
    def wheels(self) -> Path:
        return self.scratch / "wheels"

    def fetch(self, required: Sequence[str], *, exactly: bool = False) -> dict[str, str]:
        """Download from the index that pip is set up with, and return each package's version."""

        def on_output(output: str) -> None:
            named = re.findall(
                r"^(?:Collecting |Processing \S*/)([\w.-]+?)(?:-\d|[^\w.-])", output, re.M
            )
            share = FETCHED * len(named) / (len(named) + len(required))
            self.report(share, f"Fetching {named[-1]}" if named else "Asking the package index")

        options = ["--only-binary=:all:", "--progress-bar=off", f"--dest={self.wheels}"]
        if exactly:
            options.append("--no-deps")
        self._require([*PIP, "download", *options, "--", *required], on_output)
        parts = (parse_wheel_filename(wheel.name) for wheel in sorted(self.wheels.iterdir()))
        return {name: str(version) for name, version, _, _ in parts}

    def install(self) -> Path:
        """Make an environment of what was fetched. It still works when it is moved."""
        folder, wheels = self.scratch / "environment", sorted(map(str, self.wheels.iterdir()))
        site = sysconfig.get_path("purelib", "venv", {"base": str(folder)})

        def on_output(output: str) -> None:
            self.report(FETCHED, f"Unpacking {len(wheels)} packages")

        self._require(["-m", "venv", "--without-pip", str(folder)], on_output)
        options = ["--isolated", "--no-index", "--no-deps", "--no-compile", f"--target={site}"]
        no_settings = {"PIP_CONFIG_FILE": os.devnull}
        self._require([*PIP, "install", *options, *wheels], on_output, no_settings)
        shutil.rmtree(self.wheels)
        self._compile(Path(site))
        return folder

    def _compile(self, site: Path) -> None:
        """Programs cannot write bytecode, and would otherwise compile each import in each run."""
        total = sum("tests" not in path.relative_to(site).parts for path in site.rglob("*.py"))

        def on_output(output: str) -> None:
            done = re.findall(rf"^Compiling .{re.escape(str(site))}/([\w-]+)", output, re.M)
            share = UNPACKED + (COMPILED - UNPACKED) * len(done) / max(total, 1)
            self.report(share, f"Compiling {done[-1]}" if done else "Compiling")

        # Some packages hold files that are no valid Python, so a failure here is ignored.
        skipped = f"^{re.escape(str(site))}.*/tests/"
        self._run(["-S", "-m", "compileall", "-x", skipped, str(site)], on_output, {})

    def _require(
        self,
        arguments: list[str],
        on_output: Callable[[str], None],
        variables: Mapping[str, str] | None = None,
    ) -> None:
        status, output = self._run(arguments, on_output, variables or {})
        if status:
            logger.warning("Packages could not be installed:\n%s", output[-4000:])
            raise InstallFailed(explain_failure(output))

    def _run(
        self, arguments: list[str], on_output: Callable[[str], None], variables: Mapping[str, str]
    ) -> tuple[int, str]:
        log, end = self.scratch / "log", time.monotonic() + LONGEST_STEP_SECONDS
        # It ends with the worker, yields to programs, and goes first if memory runs out.
        wrappers = ["setpriv", "--pdeathsig", "KILL", "choom", "-n", "1000", "--", "nice"]
        with ExitStack() as stack:
            process = stack.enter_context(
                subprocess.Popen(
                    [*wrappers, sys.executable, "-I", "-u", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=stack.enter_context(log.open("wb")),
                    stderr=subprocess.STDOUT,
                    cwd=self.scratch,
                    env={**os.environ, "TMPDIR": str(self.scratch), **variables},
                    umask=0o022,  # Programs may run as another user.
                )
            )
            stack.callback(process.kill)
            while process.poll() is None:
                on_output(log.read_text(errors="replace"))
                if shutil.disk_usage(self.scratch).free < RESERVED_BYTES:
                    raise InstallFailed(NO_ROOM)
                if time.monotonic() > end:
                    raise InstallFailed(
                        "A step took more than an hour. Name versions, or ask for less."
                    )
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        return process.returncode, log.read_text(errors="replace")


def explain_failure(output: str) -> str:
    """pip's failure in a sentence or two, without addresses, which may hold the operator's keys."""
    output = re.sub(r"(?:\w+://|(?<=\s)/)\S+", "…", output)
    if missing := re.search(r"No matching distribution found for (\S+)", output):
        if re.search("Retrying|Could not fetch URL", output):
            return (
                f"{missing[1]} could not be fetched, as the package index does not answer. "
                "Try again later. On a server without a network, the administrator sets "
                "SHAKEUP_RUNNER_PYTHON."
            )
        offered = re.search(r"\(from versions: (\d.*)\)", output)
        newest = ", ".join(offered[1].split(", ")[-5:]) if offered else ""
        return (
            f"The package index has no wheel of {missing[1]} for this server's Python "
            f"{sysconfig.get_python_version()}. "
            + (f"Its newest are {newest}." if newest else "Check the name, or leave it out.")
        )
    if conflict := re.search(r"The conflict is caused by:\n((?: +.+\n)+)", output):
        causes = conflict[1].replace("The user requested", "programs are to have").splitlines()
        return f"These versions do not go together: {'; '.join(map(str.strip, causes[:6]))}."
    at = re.findall(r"^Collecting ([\w.-]+)", output, re.M)
    if restricted_pip.REFUSAL in output:
        needs = re.findall(r"^\w+ .*\(from ([\w.-]+)", output, re.M) or ["A package"]
        refusal = restricted_pip.REFUSAL
        return f"{needs[-1]} needs something that would have to be built, and {refusal}."
    said = re.findall(r"^(?:ERROR|error): (.*)", output, re.M) or ["The log has the cause."]
    return f"The installation stopped{f' at {at[-1]}' if at else ''}. {said[-1][:300]}"
