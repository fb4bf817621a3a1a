"""The order of pixels and the size of predicted masks, compared with train's.

Run-length encoding does not state the size of the image. But a mask overlaps itself well when it is
shifted by one line of pixels. That shift gives the length of a line: the image's width if pixels
are numbered by row, and its height if by column.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.metrics import Array
from scoring.metrics.masks import pixel_counts

_FEWEST_MASKS, _MASKS_JUDGED, _RUNS_JUDGED = 5, 200, 1_000
_FEWEST_RUNS, _SHORTEST_LINE, _LINES_TRIED = 4, 8, 5
# A length counts as a mask's line length if the mask, shifted by it, overlaps itself this much.
_LEAST_OVERLAP = 0.6
_NEARLY_ALL = 0.9
# Slanted shapes make lines seem a little longer or shorter.
_SLANT = 0.05
# Train's line length is wrong for a file if its masks change this many times more when shifted by
# it than when shifted by their own.
_CLEARLY = 1.5
_AREAS, _POINTS = 6, 8  # Cells per side of the coverage map; sample points per side of a cell.
# Thresholds for the correlation of a file's coverage map with train's.
_MATCHES, _DIFFERS = 0.9, 0.6


@dataclass(frozen=True)
class MaskForm:
    line: int
    """The number of pixels in a line of train's images."""
    aspect: float
    """The longer side of the area that masks reach, over its shorter side."""
    coverage: tuple[float, ...]
    """The coverage map: how often masks cover each cell of a grid over the first `line` lines."""

    @classmethod
    def from_labels(cls, truth: Array) -> Self | None:
        """None unless train's images have lines of one length."""
        masks = _sample_masks(truth)
        if (line := _line_length(masks)) is None:
            return None
        return cls(
            line, _aspect(masks, line), tuple(_coverage(masks, line).round(4).ravel().tolist())
        )

    def problems(self, predicted: Array) -> Iterator[str]:
        masks = _sample_masks(predicted)
        if (line := _line_length(masks)) is None:
            return
        if self._are_of_another_image(masks, line):
            yield (
                f"The masks seem to have lines of {line:,} pixels, and those of train have "
                f"{self.line:,}. Resize each mask to its image, and number its pixels in the "
                "order that the Data tab states."
            )
        elif line == self.line and self._are_transposed(masks):
            yield (
                "The masks lie where those of train would with rows and columns swapped. Number "
                "the pixels in the other order: transpose each mask before you flatten it."
            )

    def _are_of_another_image(self, masks: list[Array], line: int) -> bool:
        # A repeating pattern, as from an untrained network, gives a length that fits no image.
        if abs(line - self.line) <= 2 + _SLANT * line or _aspect(masks, line) > 2 * self.aspect:
            return False
        own, trains = (np.median(1 - _self_overlap(masks, length)) for length in (line, self.line))
        return bool(trains > _CLEARLY * own)

    def _are_transposed(self, masks: list[Array]) -> bool:
        own, usual = _coverage(masks, self.line), np.array(self.coverage)
        if not (own.std() and usual.std()):
            return False
        as_read, transposed = np.corrcoef([usual, own.ravel(), own.T.ravel()])[0, 1:]
        return bool(transposed >= _MATCHES and as_read <= _DIFFERS)


def _sample_masks(cells: Array) -> list[Array]:
    """The edges of a sample of distinct masks that have enough runs to be judged."""
    filled = [cell for cell in cells.flat if len(cell) >= 16 * _FEWEST_RUNS]
    spread = dict.fromkeys(filled[:: len(filled) // _MASKS_JUDGED + 1])
    return [np.frombuffer(cell, np.int64) for cell in spread]


def _line_length(masks: list[Array]) -> int | None:
    """The line length that nearly all masks share; None if there is none, as for noise."""
    if len(masks) < _FEWEST_MASKS:
        return None
    firsts = [edges[: 2 * _RUNS_JUDGED] for edges in masks]
    steps = np.concatenate([edges[2:] - edges[:-2] for edges in firsts])
    lengths, counts = np.unique(steps[steps >= _SHORTEST_LINE], return_counts=True)
    tried = lengths[np.argsort(-counts, kind="stable")[:_LINES_TRIED]].tolist()
    likeness = {length: _self_overlap(masks, length) for length in tried}
    line = max(tried, key=lambda length: likeness[length].mean(), default=None)
    return line if line and (likeness[line] >= _LEAST_OVERLAP).mean() >= _NEARLY_ALL else None


def _aspect(masks: list[Array], line: int) -> float:
    lines = max(int(edges[-1]) for edges in masks) / line
    return max(lines / line, line / lines)


def _self_overlap(masks: list[Array], shift: int) -> Array:
    """For each mask, the share of its pixels that it still covers when it is moved by `shift`."""
    firsts = [edges[: 2 * _RUNS_JUDGED] for edges in masks]
    own, moved = (np.array([(e + by).tobytes() for e in firsts], object) for by in (0, shift))
    pixels, _, shared = pixel_counts(own, moved).T
    return np.asarray(shared / pixels)


def _coverage(masks: list[Array], line: int) -> Array:
    along = ((np.arange(_AREAS * _POINTS) + 0.5) * line / (_AREAS * _POINTS)).astype(np.int64)
    points = along[:, None] * line + along
    covered = np.mean([np.searchsorted(edges, points, side="right") % 2 for edges in masks], axis=0)
    return np.asarray(covered.reshape(_AREAS, _POINTS, _AREAS, _POINTS).mean(axis=(1, 3)))
