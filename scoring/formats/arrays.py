"""The NumPy arrays in an upload: one .npy, an .npz, or a zip of either."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import quoted_path
from scoring.tables.errors import InvalidFile
from scoring.tables.numpy_arrays import NUMPY, Header, read_array, read_header
from scoring.tables.table import Limits

# With more arrays than this, each is an example.
MOST_ARRAYS = 30


@dataclass(frozen=True)
class StoredArray:
    files: Files
    number: int
    within: str = ""
    """The path of its .npz, if that lies in a zip."""

    @property
    def key(self) -> str:
        """Its name, as `numpy.load` gives it."""
        return self.files.paths[self.number].rpartition("/")[2][: -len(".npy")]

    @property
    def path(self) -> str:
        """Its path in the upload, without suffixes."""
        steps = (self.within, self.files.paths[self.number])
        return "/".join(step.rpartition(".")[0] for step in steps if step)

    @property
    def named(self) -> str:
        return quoted_path(self.path)

    def header(self) -> Header:
        with self.files.naming(self.number):
            return read_header(self.files.stream(self.number))

    def read(self, first: int | None = None) -> NDArray[Any]:
        limits = Limits(self.files.max_bytes, first=first)
        with self.files.naming(self.number):
            return read_array(self.files.stream(self.number), limits)


@contextmanager
def stored_arrays(files: Files) -> Iterator[list[StoredArray]]:
    """The arrays; [] if there are none, or so many that they are examples."""
    if not isinstance(files, Archive):
        yield [StoredArray(files, 0)] if files.start(0).startswith(NUMPY) else []
        return
    if len(files.paths) > MOST_ARRAYS:
        yield []
        return
    found = [StoredArray(files, number) for number in files.ending_in(".npy")]
    with ExitStack() as stack, ExitStack() as naming:
        for number in files.ending_in(".npz"):
            path = naming.enter_context(files.unpacked(number))
            inner = Archive(path, max_bytes=files.max_bytes, encoding=None)
            stack.enter_context(closing(inner))
            if problems := list(inner.problems()):
                raise InvalidFile(*problems)
            found += [StoredArray(inner, n, files.paths[number]) for n in inner.ending_in(".npy")]
            naming.close()  # The archive keeps its copy open.
        yield found
