"""Private file storage on the local disk."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage


class DurableStorage(FileSystemStorage):
    """A saved file is whole and on the disk when `save` returns, and has no URL."""

    DRAFT = ".writing-"

    def __init__(self, location: Path) -> None:
        super().__init__(location=location, allow_overwrite=True)

    def _save(self, name: str, content: "File[Any]") -> str:
        target, new_folders = self._make_folders(name)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=self.DRAFT)
        try:
            with os.fdopen(handle, "wb") as out:
                content.seek(0)
                shutil.copyfileobj(content, out, 1024 * 1024)
                out.flush()
                os.fsync(out.fileno())
            Path(draft).replace(target)
        except BaseException:
            Path(draft).unlink(missing_ok=True)
            raise
        for entry in (target, *new_folders):
            _sync(entry.parent)
        return name

    def link(self, name: str, source: Path) -> bool:
        """Store a file that will not change without copying it, if it lies on the same disk."""
        target, new_folders = self._make_folders(name)
        for folder in new_folders:
            _sync(folder.parent)
        if source.stat().st_dev != target.parent.stat().st_dev:
            return False
        source.chmod(0o600)
        _sync(source)
        try:
            target.hardlink_to(source)
        except OSError:  # The file system has no links, or an interrupted try has made this one.
            return False
        _sync(target.parent)
        return True

    def _make_folders(self, name: str) -> tuple[Path, list[Path]]:
        """Return the file's path, and the folders that had to be created for it."""
        target = Path(self.path(name))
        if target.parent.is_dir():
            return target, []
        new_folders = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return target, new_folders

    def url(self, name: str | None) -> str:
        raise ValueError("Stored files are served by views that check permission.")


def _sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
