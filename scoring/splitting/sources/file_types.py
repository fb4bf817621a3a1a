"""Tells the examples in class folders from the notes and annotations beside them."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping

from scoring.formats.paths import extension

_MEDIA = {
    "picture": "jpg png gif bmp webp tif ppm pgm pbm pnm heic heif avif jp2 jxl",
    "sound": "wav mp3 ogg oga opus flac m4a aac aif aiff au wma sph",
    "video": "mp4 avi mov mkv webm mpg mpeg wmv",
}
_MEDIUM = {f".{name}": medium for medium, names in _MEDIA.items() for name in names.split()}
_WRITING = {".txt", ".md", ".xml", ".json", ".yaml", ".yml", ".csv", ".tsv", ".html", ".log"}
_NOTE = re.compile(
    r"(?i)(read_?me|licen[cs]e)(\.(md|txt|rst|pdf))?"
    r"|_?(info|about|description|notes?|class(es)?|labels?|meta(data)?)\.(md|txt|json|xml|csv)"
)


def examples_among(paths: Mapping[int, str]) -> dict[int, str]:
    """The files of the zip's main type, and those of other types that are not annotations."""
    paths = {n: path for n, path in paths.items() if not _NOTE.fullmatch(posixpath.basename(path))}
    kinds = {n: _MEDIUM.get(ending := extension(path), ending) for n, path in paths.items()}
    counts = Counter(kinds.values())
    # Pictures are not the majority if each has one or two annotation files beside it.
    common = [kind for kind, count in counts.items() if 3 * count >= max(counts.values())]
    main = max(common, key=lambda kind: (_rank(kind), counts[kind]), default="")
    stems = {posixpath.splitext(paths[n])[0] for n, kind in kinds.items() if kind == main}
    folders = len({posixpath.dirname(stem) for stem in stems})
    side_types = {k for k in counts if _rank(k) != _rank(main) or counts[k] <= folders}
    return {
        number: path
        for number, path in paths.items()
        if kinds[number] == main
        or (kinds[number] not in side_types and posixpath.splitext(path)[0] not in stems)
    }


def _rank(kind: str) -> int:
    return 2 if kind in _MEDIA else 0 if kind in _WRITING else 1
