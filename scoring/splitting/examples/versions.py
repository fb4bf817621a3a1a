"""Files that are versions of one example, although their bytes differ."""

import io
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from scoring.formats.pictures import FORMATS, MOST_PIXELS
from scoring.formats.threads import in_threads
from scoring.metrics import Array
from scoring.splitting.grouping import merge_groupings
from scoring.tables.errors import InvalidFile, refusing_damage

# Roboflow names each turned, cropped or recoloured version NAME.rf.HASH.jpg.
_AUGMENTED = re.compile(r"([^/]+)\.rf\.[0-9A-Za-z]{20,}\.\w+$")
_SIDE = 16
# Two thumbnails with at least this correlation show the same picture.
_ALIKE = 0.995
# Look-alikes that exceed both this number and this share are one scene, as from a fixed camera, and
# not copies.
_MOST_COPIES, _MOST_COPIES_SHARE = 10, 0.02
_ROUNDS, _BITS = 8, 16
_BLOCK = 2_000


def by_name(paths: Sequence[str], classes: Sequence[str] | None = None) -> Array:
    """A code for each file, shared by Roboflow's versions of one picture within a class."""
    keys = [
        f"{classes[place] if classes else ''}/{found[1]}"
        if (found := _AUGMENTED.search(path))
        else str(place)
        for place, path in enumerate(paths)
    ]
    codes: Array = pd.factorize(np.array(keys, object))[0]
    return codes


def by_appearance(
    files: Array,
    read: Callable[[int], bytes],
    progress: Callable[[float], None] = lambda done: None,
) -> Array:
    """A code for each of these files, shared by a picture and its copies.

    A copy may have another size, quality or brightness. This is locality-sensitive hashing: when
    thumbnails are sorted by their side of some random planes, similar ones become neighbours.
    """
    rng = np.random.default_rng(0)
    planes = rng.normal(size=(_ROUNDS, _BITS, _SIDE**2)).astype(np.float32)
    thumbnails = np.zeros((len(files), _SIDE**2), np.float32)
    reading = threading.Lock()  # An archive has one position in its file.

    def thumbnail_of(number: int) -> Array | int:
        with reading:
            content = read(number)
        return _thumbnail(content)

    for place, small in enumerate(in_threads(thumbnail_of, files.tolist())):
        thumbnails[place] = small
        progress(place / len(files))
    thumbnails -= thumbnails.mean(axis=1, keepdims=True)
    # A thumbnail without contrast stays near zero, and so matches no other.
    thumbnails /= np.sqrt(_products(thumbnails, thumbnails)).clip(min=1)[:, None]
    own = codes = np.arange(len(files))
    for normals in planes:
        sides = normals @ thumbnails.T
        order = np.lexsort((sides[0], *(sides > 0)))
        pairs = np.stack([order, np.roll(order, 1)])
        blocks = np.array_split(pairs, len(files) // _BLOCK + 1, axis=1)
        likeness = np.concatenate([_products(*thumbnails[block]) for block in blocks])
        codes = merge_groupings(codes, np.cumsum(~(likeness >= _ALIKE))[np.argsort(order)])
    is_scene = np.bincount(codes)[codes] > max(_MOST_COPIES, _MOST_COPIES_SHARE * len(files))
    return np.unique(np.where(is_scene, len(files) + own, codes), return_inverse=True)[1]


def _products(first: Array, second: Array) -> Array:
    products: Array = np.einsum("ij,ij->i", first, second)
    return products


def _thumbnail(content: bytes) -> Array | int:
    """An upright grey thumbnail as a flat array; 0 (black) if the file is not a picture."""
    from PIL import Image, ImageOps

    with (
        suppress(InvalidFile),
        refusing_damage(),
        Image.open(io.BytesIO(content), formats=FORMATS) as picture,
    ):
        _, box = picture.draft("L", (3 * _SIDE, 3 * _SIDE)) or (None, None)
        if picture.width * picture.height <= MOST_PIXELS:
            small = picture.convert("F").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, box)
            return np.asarray(ImageOps.exif_transpose(small)).ravel()
    return 0
