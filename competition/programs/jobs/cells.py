"""A notebook's cells, run by IPython as Jupyter's Run All does.

This runs inside the sandbox, under the programs' interpreter, and imports nothing of the server.
"""

import json
import os
import shutil
import sys
import warnings
from contextlib import redirect_stdout
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from typing import Any, NamedTuple

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

INSTALLING_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv")
# People switch a cell off by handing it to a command that does nothing but fail.
SWITCHED_OFF = ["%%script", "false"]
ADVICE: dict[type, str] = {
    ModuleNotFoundError: "Nothing can be installed here. The Data tab lists the packages.",
    FileNotFoundError: "The competition's files are in input/, such as input/train.csv.",
}
CONFIG = {
    "InteractiveShell": {"colors": "nocolor", "display_page": True},
    "HistoryManager": {"enabled": False},
    "DisplayFormatter": {"active_types": ["text/plain"]},
}


class Cell(NamedTuple):
    source: str
    may_fail: bool = False


class Shell(InteractiveShell):  # type: ignore[misc]
    """IPython without a screen. It keeps the error of a cell, also one that a magic has caught."""

    error: BaseException | None = None
    system = InteractiveShell.system_raw

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window to serve."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        sys.exit()

    def showtraceback(self, *arguments: Any, **options: Any) -> None:
        self.error = sys.exc_info()[1]
        if not isinstance(self.error, SystemExit):
            with redirect_stdout(sys.__stdout__):  # Also under %%capture.
                super().showtraceback(*arguments, **options)

    def keep_error(self, result: Any) -> None:
        self.error = result.error_before_exec or result.error_in_exec or self.error


def read_cells(path: Path) -> list[Cell]:
    if path.suffix == ".py":
        return [Cell(decode_source(path.read_bytes()))]
    try:
        notebook = json.loads(path.read_bytes())
        about = notebook.get("metadata", {})
        language = about.get("kernelspec", {}).get("language")
        language = language or about.get("language_info", {}).get("name") or "python"
        if "python" not in language.lower():
            sys.exit(f"This notebook is written in {language}. Only Python is run here.")
        return [
            Cell("".join(cell["source"]), "raises-exception" in _tags(cell))
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit(f"This is no readable notebook ({error!r:.200}). Save it again from Jupyter.")


def _tags(cell: dict[str, Any]) -> list[str]:
    return cell.get("metadata", {}).get("tags") or []


def start_shell(path: Path) -> Any:
    # With this backend each cell starts a new figure.
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    os.environ["SHELL"] = shutil.which("bash") or "/bin/sh"
    # IPython's advice for people at a terminal.
    warnings.filterwarnings("ignore", "You executed the system command|To exit: use")
    shell = Shell.instance(config=Config(CONFIG))
    shell.events.register("post_run_cell", shell.keep_error)

    def command(name: str, line: str) -> None:
        shell.system(f"{name} {line}")

    for name in INSTALLING_MAGICS:  # They lead to the launcher's stand-ins.
        shell.register_magic_function(partial(command, name), magic_name=name)
    sys.argv, sys.path[0] = [str(path)], ""
    if path.suffix == ".py":
        shell.push({"__file__": str(path.resolve())})
    return shell


def main(path: Path) -> None:
    cells, shell = read_cells(path), start_shell(path)
    for cell in cells:
        number, shell.error = shell.execution_count, None
        is_off = cell.source.split()[:2] == SWITCHED_OFF
        shell.run_cell("pass" if is_off else cell.source, store_history=True)
        if isinstance(shell.error, SystemExit):
            raise shell.error
        if shell.error and not cell.may_fail:
            first_line = cell.source.strip().splitlines()[0]
            said = f"\nThe run stopped in cell In[{number}], which begins: {first_line:.100}"
            sys.exit(f"{said}\n{ADVICE.get(type(shell.error), '')}".rstrip())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
