"""Files with the same bytes."""

import hashlib
from collections.abc import Callable

import numpy as np
import pandas as pd

from scoring.formats.archive import Archive
from scoring.metrics import Array
from scoring.splitting.examples.packing import as_released


def content_codes(
    archive: Archive, files: Array, progress: Callable[[float], None], *, strip_tags: bool
) -> Array:
    """A code for each of these files, shared by those that are released with the same bytes.

    Unless tags are stripped, only files whose size and checksum in the zip match another's are
    read.
    """
    distinct, rows = np.unique(files, return_inverse=True)
    members = (archive.members[number] for number in distinct)
    stated = np.array([(member.file_size, member.CRC) for member in members]).reshape(-1, 2)
    _, alike, counts = np.unique(stated, axis=0, return_inverse=True, return_counts=True)
    suspects = np.flatnonzero((counts[alike.ravel()] > 1) | strip_tags)
    codes, first = np.arange(len(distinct)), dict[bytes, int]()
    for done, place in enumerate(suspects.tolist()):
        progress(done / len(suspects))
        digest = hashlib.sha256()
        for block in as_released(archive, distinct[place], strip_tags=strip_tags)[1]:
            digest.update(block)
        codes[place] = first.setdefault(digest.digest(), place)
    return codes[rows]


def query_codes(codes: Array, queries: Array) -> Array:
    """For each row, a code for the whole set of files in its query.

    One item may occur in many queries, with a grade in each. So only a query with all the same
    files as another is a copy. The rows of a query share one code, which keeps the query whole.
    """
    files = pd.Series(codes).groupby(queries).agg(frozenset)
    return np.asarray(pd.factorize(files)[0][queries])
