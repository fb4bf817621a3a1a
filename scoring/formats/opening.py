"""Opens an upload as `Files`. Its content decides how, and not its name."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from scoring.formats.archive import MOST_GROWTH, MOST_MEMBERS, Archive, stated_directory
from scoring.formats.files import Files
from scoring.formats.single import SingleFile, decompressed
from scoring.formats.tar import repack
from scoring.tables import FilePath
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import size
from scoring.tables.tar_members import Tar, is_tar

_MANY_MEMBERS = 1_000


@contextmanager
def opened(
    path: FilePath, *, max_bytes: int, encoding: str | None = None, most_in_tar: int = MOST_MEMBERS
) -> Iterator[Files | None]:
    """The upload's files; None for a workbook, or a faulty file that may be a packed table.

    The reader of tables has its own words for what is wrong with those. A tar does not state
    its number of members, so it is refused only on reaching `most_in_tar`.
    """
    path = Path(path)
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    with ExitStack() as stack:
        if is_zip:
            yield _zip(path, stack, max_bytes, encoding)
            return
        single = SingleFile(path, max_bytes=max_bytes, encoding=encoding)
        try:
            start = single.start(0)
        except InvalidFile:
            yield None
            return
        if not is_tar(start):
            yield single
            return
        copy = stack.enter_context(NamedTemporaryFile())
        with decompressed(path) as stream:
            tar = Tar(stream, room=MOST_GROWTH * max_bytes, encoding=encoding)
            repack(tar, copy, most_members=most_in_tar)
        files = Archive(Path(copy.name), max_bytes=max_bytes, encoding=encoding)
        stack.enter_context(closing(files))
        if problems := list(files.problems()):
            raise InvalidFile(*problems)
        yield files


def _zip(path: Path, stack: ExitStack, max_bytes: int, encoding: str | None) -> Archive | None:
    try:
        files = Archive(path, max_bytes=max_bytes, encoding=encoding)
    except InvalidFile:
        if stated_directory(path)[0] > _MANY_MEMBERS or encoding:
            raise
        return None
    stack.enter_context(closing(files))
    if files.is_document:
        return None
    problems = list(files.problems())
    if path.stat().st_size > max_bytes:
        problems = [f"The zip is over the limit of {size(max_bytes)}. Use fewer files."]
    if problems and files.holds_examples:
        raise InvalidFile(*problems)
    return None if problems else files
