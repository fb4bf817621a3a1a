"""The one error that the library raises on purpose."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class InvalidFile(ValueError):
    """A file or an option cannot be used. Each problem is safe to show to whoever sent it."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


@contextmanager
def refusing_damage(*problems: str) -> Iterator[None]:
    """Turn a parser's errors into InvalidFile.

    Damaged content makes parsers raise almost anything, even EINVAL for a bad offset.
    """
    try:
        yield
    except (InvalidFile, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # A failing disk is not the sender's fault.
        raise InvalidFile(*problems) from error
