"""The list of commands. It reads their docstrings, since loading them takes a second."""

import ast
from pathlib import Path
from textwrap import wrap

COMMANDS = Path(__file__).with_name("commands")


def text() -> str:
    lines = ["Usage: shakeup-server COMMAND [OPTIONS]", ""]
    for path in sorted(COMMANDS.glob("[a-z]*.py")):
        summary = ast.get_docstring(ast.parse(path.read_bytes())) or ""
        wrapped = wrap(summary, 62, break_on_hyphens=False)
        lines += [f"  {path.stem:16}{wrapped[0]}", *(" " * 18 + line for line in wrapped[1:])]
    lines += ["", "`shakeup-server COMMAND --help` lists a command's options."]
    lines += ["`shakeup-server help --commands` also names Django's commands."]
    return "\n".join(lines)
