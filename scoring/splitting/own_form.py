"""Writes a split's parts in the form in which the data set came."""

import zipfile
from contextlib import ExitStack
from pathlib import Path

from scoring.splitting.examples import packing
from scoring.splitting.sources.source import Written


def write(files: Written, zip_name: str, out: Path) -> tuple[str, ...]:
    """Add those in a folder to the part's zip. Return the names of the others."""
    loose, packed = [], None
    with ExitStack() as stack:
        for name, content in files:
            if "/" in name:
                packed = packed or stack.enter_context(zipfile.ZipFile(out / zip_name, "a"))
                packing.add(packed, name, len(content), [content])
            else:
                (out / name).write_bytes(content)
                loose.append(name)
    return tuple(loose)
