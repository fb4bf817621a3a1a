"""Files that are versions of one example, although their bytes differ."""

import io
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from scoring.metrics import Array
from scoring.splitting.examples.previews import MOST_PIXELS, PICTURES
from scoring.splitting.grouping import merged
from scoring.tables.errors import InvalidFile, refusing_damage

# Roboflow names each turned, cropped or recoloured version NAME.rf.HASH.jpg.
_AUGMENTED = re.compile(r"([^/]+)\.rf\.[0-9A-Za-z]{20,}\.\w+$")
_SIDE = 12
# Two thumbnails show one picture if they differ by at most this share of their contrast.
_CLOSE = 0.1
# More pictures than this that all look alike show one scene, as from a fixed camera.
_MOST_COPIES = 10
_FEWEST_OPENED = 1000
_ROUNDS, _BITS = 8, 16
_BLOCK = 10_000


def by_name(paths: Sequence[str], classes: Sequence[str] | None = None) -> Array:
    """A code for each file, the same for versions of one picture. Each class has its own names."""
    keys = [
        f"{classes[place] if classes else ''}/{found[1]}"
        if (found := _AUGMENTED.search(path))
        else str(place)
        for place, path in enumerate(paths)
    ]
    codes: Array = pd.factorize(np.array(keys, object))[0]
    return codes


def by_look(files: Array, read: Callable[[int], bytes], *, thorough: bool = False) -> Array:
    """A code for each of these files, the same for a picture and its resized or resaved copies.

    Opening pictures is slow, so unless `thorough`, all are opened only if a sample has copies.
    It is large enough to hold five pairs, on average, where one picture in twenty is a copy.
    """
    opened = max(_FEWEST_OPENED, 10 * math.isqrt(len(files)))
    if not thorough and len(files) > opened:
        sample = np.sort(np.random.default_rng(0).choice(files, opened, replace=False))
        if _alike(sample, read).max() + 1 == opened:
            return np.arange(len(files))
    return _alike(files, read)


def _alike(files: Array, read: Callable[[int], bytes]) -> Array:
    """Sorted by which side of some random planes they lie on, close thumbnails are neighbours."""
    thumbnails = np.zeros((len(files), 3 * _SIDE**2), np.uint8)
    for place, number in enumerate(files.tolist()):
        thumbnails[place] = _thumbnail(read(number))
    own = codes = np.arange(len(files))
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(files), _BLOCK)]
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        planes = rng.normal(size=(thumbnails.shape[1], _BITS)).astype(np.float32)
        sides = np.concatenate([_centred(thumbnails[block]) @ planes for block in blocks])
        order = np.lexsort((sides[:, 0], *(sides > 0).T))
        pairs = np.stack([order, np.roll(order, 1)])
        apart = np.concatenate([_differ(*thumbnails[pairs[:, block]]) for block in blocks])
        codes = merged(codes, np.cumsum(apart)[np.argsort(order)])
    codes = np.where(np.bincount(codes)[codes] > _MOST_COPIES, len(files) + own, codes)
    return np.unique(codes, return_inverse=True)[1]


def _centred(thumbnails: Array) -> Array:
    """Without each colour's mean, so that only the pattern is left."""
    colours = thumbnails.reshape(len(thumbnails), -1, 3).astype(np.float32)
    centred: Array = (colours - colours.mean(axis=1, keepdims=True)).reshape(thumbnails.shape)
    return centred


def _differ(first: Array, second: Array) -> Array:
    distance = np.linalg.norm(first.astype(np.float32) - second, axis=1)
    differ: Array = distance >= _CLOSE * np.linalg.norm(_centred(first), axis=1)
    return differ


def _thumbnail(content: bytes) -> Array | int:
    """Black for what is no picture: without contrast, it is close to nothing."""
    with (
        suppress(InvalidFile),
        refusing_damage(),
        Image.open(io.BytesIO(content), formats=PICTURES) as picture,
    ):
        picture.draft("RGB", (10 * _SIDE, 10 * _SIDE))
        if picture.width * picture.height <= MOST_PIXELS and picture.mode[0] not in "IF":
            upright = ImageOps.exif_transpose(picture).convert("RGB")
            return np.asarray(upright.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)).ravel()
    return 0
