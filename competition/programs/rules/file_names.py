"""The endings that a program's file may have, and the name of the trial's download."""

from pathlib import PurePath

from competition.errors import Refused

SUFFIXES = (".py", ".ipynb", ".zip")
TRIAL_ZIP = "trial.zip"


def suffix(file_name: str) -> str:
    found = PurePath(file_name).suffix.lower()
    if found not in SUFFIXES:
        raise Refused(
            "This competition takes a program: a .py file, a notebook, or a zip with main.py.",
            field="file",
        )
    return found
