"""Trying a new environment's packages in the sandbox, before any student's program does."""

from collections.abc import Collection
from pathlib import Path

from competition.programs.jobs import isolation, sandbox, wheels

# A package works if any of its modules can be imported. Some hold only libraries or data.
PROGRAM = """
import importlib, importlib.metadata, re

modules = {{}}
for module, packages in importlib.metadata.packages_distributions().items():
    for package in packages:
        if module.isidentifier() and not module.startswith("_"):
            modules.setdefault(re.sub(r"[-_.]+", "-", package.lower()), []).append(module)

def error_of(package):
    errors = []
    for module in sorted(modules.get(package, [])):
        try:
            importlib.import_module(module)
        except Exception as error:
            errors.append(f"{{type(error).__name__}}: {{error}}")
        else:
            return None
    return errors and errors[0]

for package in {names!r}:
    print("\\nTrying", package)
    if error := error_of(package):
        raise SystemExit(error)
open("submission.csv", "w").close()
"""
LIMITS = sandbox.Limits(seconds=600, memory_bytes=4096 * sandbox.MEGABYTE, result_bytes=0)


def require_working(
    python: isolation.Interpreter, names: Collection[str], *, scratch: Path
) -> None:
    """A wheel may need a library that the system lacks, or another version of NumPy."""
    program, inputs = scratch / "imports.py", scratch / "input"
    inputs.mkdir()
    program.write_text(PROGRAM.format(names=sorted(names)))
    for path in (program, inputs):
        path.chmod(0o755)
    outcome = sandbox.run(python, program, inputs=inputs, result=scratch / "result", limits=LIMITS)
    if outcome.failure:
        _, started, last = outcome.output.rpartition("\nTrying ")
        name, _, said = last.partition("\n") if started else ("Python", "", last)
        cause = " ".join(said.split())[-500:] or f"It {outcome.failure.value}."
        raise wheels.InstallFailed(
            f"{name[:100]} is installed, but does not work in the sandbox. {cause}"
        )
