"""Reads masks that are saved as pictures, and writes them as runs.

A pixel's *value* is its grey level or its index in a palette. A colour that is no grey has the
value `COLOUR + 0xRRGGBB`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.formats.files import Files
from scoring.formats.pictures import picture
from scoring.formats.threads import in_threads
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import size

if TYPE_CHECKING:
    from PIL import Image

Array = NDArray[Any]

LEGEND_COLUMNS = ("column", "value", "colour", "name")
"""The header of classes.csv: which pixels are which column. Void pixels have no column."""
ABOVE_ZERO, ABOVE_HALF = ">0", ">127"
"""In place of a value: objects that are numbered one by one, and a mask with soft edges."""

COLOUR, WHITE = 2**32, 255
MOST_CLASSES, MOST_RUNS = 64, 100_000
_MOST_STRETCHES = 10 * MOST_RUNS
_BYTES_A_STRETCH = 6
_NOISE = 32  # How far compression moves a grey level.
_BATCH = 64
_SPECKS = "Remove specks, or smooth the mask."


@dataclass(frozen=True, slots=True)
class Mask:
    """A picture as stretches of equal pixels, numbered by row or by column."""

    width: int
    height: int
    starts: Array
    places: Array
    """For each stretch, the index of its value."""
    values: tuple[int, ...]
    colours: tuple[int, ...] | None = None
    """If the values are indices into a palette, the value of the colour that each one shows."""
    softened: bool = False
    """Whether it was black and white with noise or soft edges, and has been cut at half."""
    has_areas: bool = True
    """Whether its greys or colours fill areas, as classes do and soft edges do not."""
    lossy: bool = False

    def in_colours(self) -> Self:
        return replace(self, values=self.colours, colours=None) if self.colours else self

    def cut_at_half(self) -> Self:
        bright = (_channels(np.array(self.in_colours().values))[1] > WHITE // 2)[self.places]
        turns = np.r_[True, bright[1:] != bright[:-1]]
        levels, places = _distinct(bright[turns] * np.uint8(WHITE))
        starts, values = self.starts[turns], tuple(levels.tolist())
        return type(self)(self.width, self.height, starts, places, values, softened=True)

    def runs(self, columns: Mapping[int, int], count: int, *, pairs: bool = True) -> list[str]:
        """A cell for each of `count` columns, given the column of each value that has one."""
        owners = np.array([columns.get(value, -1) for value in self.values], np.int16)[self.places]
        turns = np.r_[True, owners[1:] != owners[:-1]]
        owners, bounds = owners[turns], np.r_[self.starts[turns], self.width * self.height]
        cells = [""] * count
        for column in {columns[value] for value in self.values if value in columns}:
            own = np.flatnonzero(owners == column)
            if len(own) > MOST_RUNS:
                raise InvalidFile(f"It has over {MOST_RUNS:,} runs of pixels. {_SPECKS}")
            numbers = np.empty(2 * len(own), np.int64)
            numbers[::2], numbers[1::2] = bounds[own] + 1, bounds[own + 1] - bounds[own]
            if not pairs:
                numbers[::2] = bounds[own] - np.r_[0, bounds[own[:-1] + 1]]
                numbers = np.trim_zeros(np.r_[numbers, bounds[-1] - numbers.sum()], "b")
            cells[column] = _with_spaces(numbers)
        return cells


def shown(value: int) -> str:
    """A value for people: a number, or a colour such as #ff0000."""
    return f"#{value - COLOUR:06x}" if value >= COLOUR else str(value)


def as_hex(value: int) -> str:
    return shown(value if value >= COLOUR else COLOUR + value * 0x010101)


def colour_value(red: int, green: int, blue: int) -> int:
    return red if red == green == blue else COLOUR + (red << 16 | green << 8 | blue)


def read_masks(
    files: Files,
    numbers: Sequence[int],
    *,
    by_column: bool = False,
    exact: Collection[int] = (),
    shaded: bool = False,
) -> Iterator[Mask]:
    """These files as masks; InvalidFile once their runs would exceed the limit for a table.

    Values that are known to be `exact` are never taken for noise. With `shaded`, a picture of many
    greys is cut at half, and not refused.
    """
    room = files.max_bytes
    lock, known = Lock(), {0, WHITE, *exact}

    def read(number: int) -> Mask:
        nonlocal room
        mask = _read(files, number, exact=known, by_column=by_column, shaded=shaded)
        with lock:  # Counted here, since the threads run far ahead of the caller.
            room -= _BYTES_A_STRETCH * len(mask.starts)
        if room < 0:
            raise InvalidFile(
                f"As runs of pixels, the masks are over the limit of {size(files.max_bytes)}. "
                f"{_SPECKS}"
            )
        return mask

    return in_threads(read, numbers)


def as_columns(
    files: Files,
    masks: dict[int, Mask],
    columns: Mapping[int, int],
    count: int,
    *,
    pairs: bool = True,
) -> list[pa.ChunkedArray]:
    """The runs of the masks, which are keyed by file. It empties `masks`, to save memory."""
    numbers = list(masks)
    chunks: list[list[pa.Array]] = [[] for _ in range(count)]
    for first in range(0, len(numbers), _BATCH):
        rows = []
        for number in numbers[first : first + _BATCH]:
            with files.naming(number):
                rows.append(masks.pop(number).runs(columns, count, pairs=pairs))
        for column, cells in zip(chunks, zip(*rows, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def _read(files: Files, number: int, *, exact: set[int], by_column: bool, shaded: bool) -> Mask:
    with picture(files, number) as opened:
        if getattr(opened, "n_frames", 1) > 1:
            raise InvalidFile(f"{files.named(number)} has several pages. Save each by itself.")
        lossy, pixels = opened.format == "JPEG", pixels_of(opened)
        palette = opened.getpalette() if opened.mode == "P" else None
    height, width = pixels.shape
    pixels = np.ascontiguousarray(pixels.T if by_column else pixels)
    flat = pixels.ravel()
    changes = flat[1:] != flat[:-1]
    if np.count_nonzero(changes) > _MOST_STRETCHES:
        raise InvalidFile(f"{files.named(number)} is too fine-grained for a mask. {_SPECKS}")
    starts = np.r_[0, np.flatnonzero(changes) + 1].astype(np.int32)
    found, places = _distinct(flat[starts])
    if found.dtype.kind in "fi" and not ((found >= 0) & (found < 2**31) & (found % 1 == 0)).all():
        raise InvalidFile(
            f"{files.named(number)} holds fractions or negative numbers, as probabilities or "
            "scores do. Give each pixel its class, as a whole number."
        )
    values = _unpacked(found) if found.dtype == np.uint32 else found.astype(np.int64)
    colours = _in_palette(values, palette) if palette else None
    mask = Mask(width, height, starts, places, tuple(values.tolist()), colours, lossy=lossy)
    if {*mask.in_colours().values} <= exact:
        return mask
    if shaded and len(mask.values) > MOST_CLASSES and max(mask.in_colours().values) <= WHITE:
        return mask.cut_at_half()
    mask = _without_noise(mask, pixels)
    if len(mask.values) > MOST_CLASSES and not mask.has_areas:
        raise InvalidFile(
            f"{files.named(number)} has {len(mask.values):,} shades, as a map of probabilities, a "
            "photo or a blurred mask has. Give each pixel the value of one class, and save it as "
            "PNG."
        )
    return mask


def pixels_of(opened: "Image.Image") -> Array:
    """The upright picture with one number for each pixel. Only colours are `uint32`."""
    from PIL import ImageOps

    if "exif" in opened.info:
        opened = ImageOps.exif_transpose(opened)
    if len(opened.getbands()) == 1:
        pixels = np.asarray(opened)
        return pixels.astype(np.uint8) if opened.mode == "1" else pixels
    rgba = opened.convert("RGBA")
    packed = np.asarray(rgba).view("<u4")[..., 0]
    if "A" not in opened.getbands() or (packed >= 0xFF000000).all():
        return packed
    alpha = (packed >> 24).astype(np.uint8)
    if alpha.min() == alpha.max():  # Some programs leave the channel at 0.
        return packed
    # A shape in one ink on a clear ground has its outline in the alpha channel.
    inks = packed[alpha > 0] & 0xFFFFFF
    is_one_grey = inks.min() == inks.max() and inks[0] in (0, 0xFFFFFF)
    return alpha if is_one_grey else np.where(alpha > 0, packed, np.uint32(0))


def _distinct(items: Array) -> tuple[Array, Array]:
    """The distinct items, and the index of each item among them."""
    if items.dtype == np.uint8:
        held = np.bincount(items) > 0
        return np.flatnonzero(held).astype(np.uint8), (np.cumsum(held) - 1).astype(np.uint8)[items]
    found, places = np.unique(items, return_inverse=True)
    return found, places.astype(np.min_scalar_type(len(found)))


def _unpacked(packed: Array) -> Array:
    red, green, blue = (packed.astype(np.int64) >> shift & 0xFF for shift in (0, 8, 16))
    is_grey = (red == green) & (green == blue)
    return np.where(is_grey, red, COLOUR + (red << 16 | green << 8 | blue))


def _in_palette(indices: Array, palette: list[int]) -> tuple[int, ...]:
    """An index that the palette lacks stands for itself."""
    return tuple(
        colour_value(*palette[3 * index : 3 * index + 3]) if 3 * index < len(palette) else index
        for index in indices.tolist()
    )


def _channels(values: Array) -> Array:
    return np.array([np.where(values < COLOUR, values, values >> by & 0xFF) for by in (16, 8, 0)])


def _without_noise(mask: Mask, pixels: Array) -> Mask:
    """Tell classes, which fill areas, from the noise and soft edges of a black and white mask."""
    values = np.array(mask.in_colours().values)
    stray = (values != 0) & (values != WHITE)
    channels = _channels(values)
    levels, is_grey = channels[1], np.ptp(channels, axis=0).max() <= _NOISE
    middle = (levels >= _NOISE) & (levels <= WHITE - _NOISE)
    area, inner = _areas(mask, pixels)
    has_areas = inner[middle].sum() > area[middle].sum() / 20 or (
        not mask.lossy and inner[stray].sum() > area[stray].sum() / 2
    )
    could_be_soft = is_grey and not has_areas and area[middle].sum() <= pixels.size / 8
    is_soft = mask.lossy or (len(values) > 4 and (stray & (levels > WHITE // 2)).any())
    if could_be_soft and is_soft and WHITE - 2 * _NOISE <= levels.max() <= WHITE:
        return mask.cut_at_half()
    return replace(mask, has_areas=bool(has_areas))


def _areas(mask: Mask, pixels: Array) -> tuple[Array, Array]:
    """For each value, its pixels, and those in stretches whose middle is surrounded by it."""
    flat, line = pixels.ravel(), pixels.shape[1]
    lengths = np.diff(mask.starts, append=len(flat))
    middles = mask.starts + lengths // 2
    own = flat[middles]
    around = np.array([flat.take(middles + by, mode="clip") for by in (-line, -1, 1, line)])
    if mask.lossy:
        apart = abs((around & 0xFF).astype(np.int16) - (own & 0xFF).astype(np.int16))
        inner = (apart <= _NOISE // 2).all(axis=0)
    else:
        inner = (around == own).all(axis=0)
    return np.bincount(mask.places, lengths), np.bincount(mask.places, lengths * inner)


def _with_spaces(numbers: Array) -> str:
    words = pa.ListArray.from_arrays([0, len(numbers)], pa.array(numbers).cast(pa.string()))
    return str(pc.binary_join(words, " ")[0].as_py())
