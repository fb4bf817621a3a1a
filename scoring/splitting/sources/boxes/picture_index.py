"""Finds the picture that an annotation is about, and the part of the data set that it is in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from operator import eq
from posixpath import basename, commonprefix, dirname

from scoring.formats.files import Files
from scoring.formats.paths import normal_path, quoted_path, some_paths, stem
from scoring.formats.pictures import pictures_among
from scoring.splitting.sources import folders
from scoring.tables.errors import InvalidFile
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES

_MASK = re.compile(r"mask|trimap|label|annot|segm|truth|panoptic|(?<![a-z])(gt|seg)(?![a-z])")
_PICTURE_FOLDER = re.compile(r"(jpeg)?images?|imgs?")
_MOST_COMPARISONS = 1_000_000
# A picture in several lists belongs to the last of them.
_LISTS = ("trainval", "test", "valid", "validation", "val", "train")
_OTHER_TASKS = re.compile(r"(?i)ImageSets/(Segmentation|Layout|Action)/")

Places = dict[str, list[int]]
"""The pictures of one name, by folder."""


class PictureIndex:
    """An archive's pictures by name. Case is ignored, as it is on Windows."""

    def __init__(self, files: Files) -> None:
        self._files, self.numbers = files, pictures_among(files)
        self._by_stem: dict[str, Places] = defaultdict(dict)
        self._by_name: dict[str, Places] = defaultdict(dict)
        for number in self.numbers:
            folder, _, name = files.paths[number].casefold().rpartition("/")
            self._by_name[name].setdefault(folder, []).append(number)
            self._by_stem[stem(name)].setdefault(folder, []).append(number)
        self._nearest: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
        self._comparisons = 0

    def has(self, name: str) -> bool:
        return bool(self._places(name.casefold()))

    def find(self, name: str, *, source: int) -> int | None:
        """The picture that the file `source` calls `name`, which may lack folders or suffix.

        Of several with that name, it is the one whose folders are most like those of `source`.
        """
        path = normal_path(name.strip()).casefold()
        if not (places := self._places(basename(path))):
            return None
        chosen = self._nearest_folders(places, dirname(path), self._files.paths[source].casefold())
        found = [number for folder in chosen for number in places[folder]]
        if found[1:]:
            raise InvalidFile(
                f"{self._files.named(source)} is about {quoted_path(name)}, which fits several "
                f"pictures: {some_paths([self._files.paths[one] for one in found])}. Keep one of "
                "them, or give them different names."
            )
        return found[0]

    def for_file(self, source: int, name: str = "") -> int | None:
        """The picture of a file that annotates only one, and has its name unless `name` is given.

        A picture of that name in another part is a different picture.
        """
        paths = self._files.paths
        found = self.find(name or stem(paths[source]), source=source)
        if found is None:
            return None
        shared = commonprefix([paths[source], paths[found]]).rfind("/") + 1
        own, other = (_part_kind(dirname(paths[one][shared:])) for one in (source, found))
        return None if own and other and own != other else found

    def has_masks(self, annotated: Iterable[int]) -> bool:
        """Whether other pictures than the annotated ones seem to be masks."""
        used = {*annotated}
        paths = {number: self._files.paths[number].casefold() for number in self.numbers}
        known = {name for number in used for name in paths[number].split("/")[:-1]}
        stems = {stem(paths[number]) for number in used}
        others = [path for number, path in paths.items() if number not in used]
        names = {name for path in others for name in path.split("/")} - known
        return any(map(_MASK.search, names)) or not stems.isdisjoint(map(stem, others))

    def listed_parts(self, pictures: Sequence[int]) -> tuple[list[str], list[int]]:
        """Each picture's part according to lists such as train.txt, and the lists' numbers."""
        files, parts = self._files, dict[int | None, str]()
        lists = [
            (name, number)
            for name in _LISTS
            for number in files.ending_in(f"{name}.txt")
            if stem(files.paths[number]).lower() == name
            and not (_OTHER_TASKS.search(files.paths[number]) or self.has(name))
        ]
        for name, number in lists:
            for line in files.text(number).split("\n"):
                parts[self.find(line, source=number)] = name
        return [parts.get(picture, "") for picture in pictures], [number for _, number in lists]

    def _places(self, name: str) -> Places:
        """The pictures with this name, or else with this stem. They may have been converted."""
        bare = stem(name) if name.endswith(PICTURE_SUFFIXES) else name
        return self._by_name.get(name) or self._by_stem.get(bare, {})

    def _nearest_folders(self, places: Places, stated: str, source: str) -> list[str]:
        if len(places) == 1:
            return list(places)
        beside = "/".join(filter(None, [dirname(source), stated]))
        if beside in places:
            return [beside]
        if stated and stated in places:
            return [stated]
        # The name of a file for many pictures may tell their folder, as instances_val2017 does.
        near = dirname(source) if self.has(stem(source)) else source
        if (key := (stated, near, tuple(places))) not in self._nearest:
            self._comparisons += len(places)
            if self._comparisons > _MOST_COMPARISONS:
                raise InvalidFile(
                    "Too many pictures in different folders have the same name to tell which is "
                    "meant. Put each annotation beside its picture, or give them different names."
                )
            fits = {folder: _fit(folder, stated, near) for folder in places}
            best = max(fits.values())
            self._nearest[key] = [folder for folder in places if fits[folder] == best]
        return self._nearest[key]


def _fit(folder: str, stated: str, near: str) -> tuple[int, ...]:
    """How well a picture's folder fits the one that was stated, and the annotation's place."""
    names, near_names = folder.split("/"), near.split("/")
    same_end = takewhile(bool, map(eq, reversed(names), reversed(stated.split("/"))))
    is_mask = any(_MASK.search(name) for name in names if name not in near_names)
    words, near_words = ({*re.findall(r"[^\W_]+", path)} for path in (folder, near))
    same_start = takewhile(bool, map(eq, names, near_names))
    return (
        sum(same_end),
        not is_mask,
        _part_kind(folder) == _part_kind(near),
        len(words & near_words),
        sum(same_start),
        any(map(_PICTURE_FOLDER.fullmatch, names)),
    )


@lru_cache(maxsize=1024)
def _part_kind(folder: str) -> str:
    """Whether the innermost part folder is for test, validation or train; “” if there is none."""
    innermost_first = filter(folders.is_part, reversed(folder.split("/")))
    return next(map(folders.part_named, innermost_first), "")
