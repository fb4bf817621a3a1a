"""The list of commands. It reads their docstrings, since loading them takes a second."""

import ast
from pathlib import Path
from textwrap import fill

COMMANDS = Path(__file__).with_name("commands")


def text() -> str:
    lines = ["Usage: shakeup-server COMMAND [OPTIONS]", ""]
    for path in sorted(COMMANDS.glob("[a-z]*.py")):
        summary = ast.get_docstring(ast.parse(path.read_bytes())) or ""
        name = f"  {path.stem:16}"
        lines.append(fill(summary, 80, initial_indent=name, subsequent_indent=" " * len(name)))
    lines += ["", "`shakeup-server COMMAND --help` lists a command's options."]
    lines += ["`shakeup-server help --commands` also names Django's commands."]
    return "\n".join(lines)
