"""Finds which pictures of a zip are masks, and the picture that each belongs to.

A path is made of words. Those that many paths share, such as “images” or “mask”, place a file in a
*series*, and the others are its *key*. A mask and its picture have one key in two series. Pixels
and names together tell which series holds the masks.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from scoring.formats.files import Files
from scoring.formats.masks import pixels_of
from scoring.formats.paths import extension, quoted_path, some_paths, stem
from scoring.formats.pictures import picture, pictures_among
from scoring.tables.errors import InvalidFile

Words = tuple[str, ...]

_FEWEST_PAIRS, _FILES_JUDGED, _MOST_SERIES = 3, 3, 400
_COMMON_SHARE = 0.02
_FEW_COLOURS, _LINES_JUDGED = 16, 64
# The later a pattern, the surer it is that its files are the answers: beside “manual”, a “mask”
# marks the field of view, and beside “class”, “object” numbers the objects.
_MASK_NAMES = tuple(
    re.compile(pattern)
    for pattern in (
        r"mask|seg|matte|trimap",
        r"label|annot|truth|manual|target|\b(gt|anns?\b|lbl)",
        r"(segmentation|label) ?(class|ids)",
    )
)
_PICTURE_NAMES = re.compile(r"image|\bimgs?\b")
_JOINED = re.compile(r"^([A-Za-z]{2,}(?=\d+(?![^\W_]))|\d+(?=[A-Za-z]{3,}(?![^\W_])))")
_COUNTING = re.compile(r"\d+(st|nd|rd|th)?")


@dataclass(eq=False)
class _Series:
    files: Files
    words: Words
    numbers: dict[Words, int]
    """Its files by their keys."""
    twice: list[int]
    """Files that share a key."""

    @cached_property
    def text(self) -> str:
        return " ".join(self.words)

    @cached_property
    def mask_names(self) -> tuple[int, ...]:
        return tuple(len(pattern.findall(self.text)) for pattern in _MASK_NAMES)

    @cached_property
    def picture_names(self) -> int:
        return len(_PICTURE_NAMES.findall(self.text))

    @cached_property
    def is_flat(self) -> bool:
        return look_like_masks(self.files, list(self.numbers.values()))

    @cached_property
    def is_grey(self) -> bool:
        with suppress(InvalidFile), picture(self.files, next(iter(self.numbers.values()))) as first:
            return first.mode == "L"
        return False

    @property
    def folder(self) -> Words:
        return self.words[: self.words.index("/")]

    @property
    def example(self) -> str:
        return self.files.paths[next(iter(self.numbers.values()))]

    def overlaps(self, other: "_Series") -> bool:
        return not self.numbers.keys().isdisjoint(other.numbers.keys())

    def rank_beside(self, other: "_Series") -> int:
        """How surely its names, where they differ from the other's, call it masks; 0 for not."""
        counts = enumerate(zip(self.mask_names, other.mask_names, strict=True), start=1)
        return max((rank for rank, (own, others) in counts if own > others), default=0)

    def nearness(self, pictures: "_Series") -> tuple[int, ...]:
        """Larger where its path repeats more of theirs, as “trainannot” does “train”."""
        whole = [word for word in pictures.words if word in self.words]
        found = [w for w in pictures.words if w in whole or (w.isalpha() and w in self.text)]
        lacking = len(pictures.words) - len(found)
        return -lacking, len(whole), sum(map(len, found)), pictures.picture_names > 0


@dataclass(frozen=True)
class _Match:
    masks: _Series
    pictures: _Series

    @property
    def rank(self) -> int:
        return self.masks.rank_beside(self.pictures)

    @property
    def pairs(self) -> dict[int, int]:
        pictures = self.pictures.numbers
        return {pictures[key]: mask for key, mask in self.masks.numbers.items() if key in pictures}

    @property
    def is_named_mask(self) -> bool:
        return bool(self.rank) and not self.pictures.rank_beside(self.masks)

    @property
    def is_named_twice(self) -> bool:
        """Whether one is called masks, and the other pictures."""
        return self.is_named_mask and self.pictures.picture_names > self.masks.picture_names

    @property
    def is_named(self) -> bool:
        """Whether the names alone suggest pictures and masks, and not two classes."""
        differs_by_ending = self.masks.words == self.pictures.words
        marked = self.masks.folder == self.pictures.folder and (self.extends or differs_by_ending)
        return bool(self.rank) or marked or self.pictures.picture_names > self.masks.picture_names

    @property
    def extends(self) -> bool:
        return {*self.pictures.words} < {*self.masks.words}

    @property
    def is_borne_out(self) -> bool:
        """Whether the masks look like masks. If the pictures do too, the names must be clear."""
        is_clear = self.is_named_twice or (self.is_named_mask and self.extends)
        return self.is_shaded or (self.masks.is_flat and (is_clear or not self.pictures.is_flat))

    @property
    def is_shaded(self) -> bool:
        """Whether clearly named masks have many greys, as mattes and maps of attention do."""
        if not self.is_named_twice:
            return False
        return not (self.masks.is_flat or self.pictures.is_flat) and self.masks.is_grey

    def shares_with(self, other: "_Match") -> bool:
        return self.masks is other.masks or self.pictures is other.pictures


@dataclass(frozen=True)
class Pairs:
    masks: dict[int, int]
    """The mask of each picture that has one, in the order of the pictures."""
    all_masks: frozenset[int]
    """Those too that have no picture, or are passed over."""
    passed_over: tuple[str, ...]
    """A path from each other set of masks for the same pictures."""
    are_named: bool
    """Whether the masks' paths call them so."""
    are_shaded: bool


def find_pairs(files: Files, *, expected: bool) -> Pairs | None:
    """None unless the files are pictures with masks. If they are `expected`, pixels are enough."""
    every = _series(files)
    holders = Counter(key for series in every for key in series.numbers)
    every = [series for series in every if any(holders[key] > 1 for key in series.numbers)]
    if len(every) > _MOST_SERIES:
        return None
    possible = [_Match(a, b) for a, b in permutations(every, 2) if a.overlaps(b)]
    named = [match for match in possible if match.is_named]
    if not (expected or any(match.is_borne_out for match in named)):
        return None
    try:
        return _pairs(files, possible)
    except InvalidFile:
        if expected or any(match.is_named_twice for match in named):
            raise
        return None  # They may be classes after all.


def _pairs(files: Files, possible: list[_Match]) -> Pairs | None:
    candidates: dict[_Series, list[_Series]] = {
        match.masks: [] for match in possible if match.is_borne_out
    }
    for match in possible:
        if match.masks in candidates and match.pictures not in candidates:
            candidates[match.masks].append(match.pictures)
    matches = [match for masks in candidates for match in _nearest(masks, candidates[masks])]
    # Pictures that pair with nothing are only reported, which is too little if they are masks.
    doubted = [m for m in possible if m.is_named_twice and not any(map(m.shares_with, matches))]
    for match in (*doubted, *(_Match(m.pictures, m.masks) for m in matches)):
        if match.is_named_mask:
            raise InvalidFile(
                f"By its name {quoted_path(match.masks.example)} is the mask of "
                f"{quoted_path(match.pictures.example)}, but it has the many shades of a photo. "
                "Check which folder is which, and give each class in a mask one value."
            )
    chosen = _best(matches)
    pairs = {picture: mask for match in chosen for picture, mask in match.pairs.items()}
    if len(pairs) < _FEWEST_PAIRS:
        return None
    if twice := [n for match in chosen for n in (*match.masks.twice, *match.pictures.twice)]:
        raise InvalidFile(
            f"The names of {some_paths([files.paths[n] for n in twice])} are too alike to tell "
            "which mask belongs to which picture. Rename or remove one of each two."
        )
    others = (match.masks.example for match in matches if match not in chosen)
    return Pairs(
        dict(sorted(pairs.items())),
        frozenset(number for match in matches for number in match.masks.numbers.values()),
        tuple(others),
        any(match.rank for match in chosen),
        any(match.is_shaded for match in chosen),
    )


def look_like_masks(files: Files, numbers: Sequence[int]) -> bool:
    """Whether a few of these pictures all have few colours, or areas of one colour."""
    verdicts = []
    for number in numbers[:: (len(numbers) - 1) // _FILES_JUDGED + 1]:
        with suppress(InvalidFile), picture(files, number) as opened:
            step = opened.height // _LINES_JUDGED + 1
            pixels, grey = pixels_of(opened)[::step], np.asarray(opened.convert("L"))[::step]
            few = len(np.unique(pixels)) <= min(_FEW_COLOURS, pixels.size // 4)
            even = np.count_nonzero(pixels[:, 1:] != pixels[:, :-1]) < pixels.size / 5
            stark = opened.mode[0] not in "IF" and ((grey < 16) | (grey > 239)).mean() > 0.9
            if not (few or even or stark):
                return False
            verdicts.append(True)
    return bool(verdicts)


def _nearest(masks: _Series, candidates: list[_Series]) -> list[_Match]:
    """For each mask, the series with its key whose path is most like its own."""
    taken: list[_Series] = []
    for pictures in sorted(candidates, key=masks.nearness, reverse=True):
        rival = next(filter(pictures.overlaps, taken), None)
        if not rival:
            taken.append(pictures)
        elif masks.nearness(rival) == masks.nearness(pictures):
            raise InvalidFile(
                f"Masks such as {quoted_path(masks.example)} fit several pictures, such as "
                f"{some_paths([rival.example, pictures.example])}. Keep one picture for each mask."
            )
    return [_Match(masks, pictures) for pictures in taken]


def _best(matches: list[_Match]) -> list[_Match]:
    """One set of masks for each picture: the most surely named, or the first of numbered ones."""
    chosen: list[_Match] = []
    # A name that has lost anywhere is no answer elsewhere, as in a test folder without labels.
    beaten = {0} if any(match.rank for match in matches) else set()
    for match in sorted(matches, key=lambda match: -match.rank):
        if match.rank in beaten:
            continue
        rivals = (o for o in chosen if o.pictures is match.pictures)
        rival = next((o for o in rivals if o.masks.overlaps(match.masks)), None)
        if not rival:
            chosen.append(match)
        elif rival.rank > match.rank:
            beaten.add(match.rank)
        elif _COUNTING.sub("", rival.masks.text) != _COUNTING.sub("", match.masks.text):
            raise InvalidFile(
                "The pictures have several masks each, such as "
                f"{some_paths([rival.masks.example, match.masks.example])}. Keep one for each, "
                "or add a table with the path of each picture and a column for each of its masks."
            )
    return [match for match in chosen if match.rank not in beaten]


def _series(files: Files) -> list[_Series]:
    paths = {number: files.paths[number] for number in pictures_among(files)}
    divided = _divided(paths)
    # The rare words of folders join the key only where the names alone would not be enough.
    needs_folder = len({one[:2] for one in divided.values()}) < len({*divided.values()})
    by_extension = len({path.rpartition(".")[0] for path in paths.values()}) < 0.9 * len(paths)
    found: dict[tuple[Words, str], _Series] = {}
    for number, (shared, key, folder) in divided.items():
        pattern = shared, extension(paths[number]) if by_extension else ""
        if pattern not in found:
            found[pattern] = _Series(files, shared, {}, [])
        first = found[pattern].numbers.setdefault((*folder, *key) if needs_folder else key, number)
        if first != number:
            found[pattern].twice += [first, number]
    return list(found.values())


def _divided(paths: dict[int, str]) -> dict[int, tuple[Words, Words, Words]]:
    """Each path's common words, the other words of its name, and those of its folders."""
    least = max(_FEWEST_PAIRS, _COMMON_SHARE * len(paths))
    names = {number: _name_words(stem(path)) for number, path in paths.items()}
    in_names = Counter(word for words in names.values() for word in {*words})
    common = {word for word, count in in_names.items() if count >= least and not word.isdecimal()}
    sizes = Counter(map(posixpath.dirname, paths.values()))
    folders, in_folders = {folder: _words(folder) for folder in sizes}, Counter[str]()
    for folder, words in folders.items():
        in_folders.update(dict.fromkeys(words, sizes[folder]))
    # A small folder with a digit in its name, such as one patient's, makes no series of its own.
    rare = {word for word, count in in_folders.items() if count < least and not word.isalpha()}

    def divided(folder: Words, name: Words) -> tuple[Words, Words, Words]:
        return (
            (*(w for w in folder if w not in rare), "/", *(w for w in name if w in common)),
            tuple(w for w in name if w not in common),
            tuple(w for w in folder if w in rare),
        )

    return {n: divided(folders[posixpath.dirname(path)], names[n]) for n, path in paths.items()}


def _words(text: str) -> Words:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _name_words(name: str) -> Words:
    """The words of a file's name. At its start, “img12” and “12mask” are two."""
    return _words(_JOINED.sub(r"\1 ", name))
