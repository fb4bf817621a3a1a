"""The log formatter, which keeps tokens, labels and private scores out of the logs.

An exception's text may quote any of those, and a URL may be a secret link. So the log has only an
exception's type and traceback, and the first segment of a URL's path.
"""

import logging
import re
import traceback

ADDRESS = re.compile(r"(?<![\w/])(/(?:api/v1/)?[\w.-]*/).+", re.DOTALL)
# These say why a database is out of reach, and quote no row.
HARMLESS = ("django.db.utils.OperationalError", "django.db.utils.InterfaceError")


def describe(error: BaseException) -> str:
    kind = f"{type(error).__module__}.{type(error).__name__}".removeprefix("builtins.")
    if isinstance(error, OSError) and error.strerror:
        kind += f": {error.strerror}"
    elif kind in HARMLESS:
        kind += f": {str(error).partition(chr(10))[0]}"
    described = "".join(traceback.format_tb(error.__traceback__)) + kind
    return (
        f"{describe(error.__cause__)}\nThat led to:\n{described}" if error.__cause__ else described
    )


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        error = record.exc_info[1] if record.exc_info else None
        if record.name.startswith(("django", "waitress")):
            message = ADDRESS.sub(r"\1…", message)
        elif error and record.name.startswith("celery"):
            message = message.replace(repr(error), type(error).__name__)
        if match := getattr(getattr(record, "request", None), "resolver_match", None):
            message += f" ({match.view_name})"
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"
        return f"{line}\n{describe(error)}" if error else line
