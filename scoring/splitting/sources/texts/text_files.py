"""What the forms of text share: finding their files in an upload, and checking those together."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from scoring.formats.paths import extension, some_paths
from scoring.formats.texts import Texts
from scoring.leaks.findings import Finding
from scoring.splitting.sources import folders
from scoring.splitting.sources.source import Reading
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted

# With fewer documents than this, keeping each in one part would leave the shares to chance.
FEWEST_GROUPS = 20
_MOST_PROBED, _MOST_STRAYS = 30, 10
_COMPARED, _FEWEST_COMPARED = 200, 20
_NOTE = re.compile(r"(?i)read_?me|licen[cs]e|copying|change(s|log)|contributing|citation")
_NO_DATA = re.compile(
    r"\.(md|rst|pdf|html|xml|log|ya?ml|toml|cfg|bib|py|ipynb|sh|pl|zip|tgz|tar|np[yz]|parquet|xlsx"
    r"|jpg|png|gif|bmp|tif|webp|wav|mp3|flac|ogg|mp4)"
)


def is_note(path: str) -> bool:
    return bool(_NOTE.search(path.rpartition("/")[2]))


def may_be_data(texts: Texts, number: int) -> bool:
    path = texts.plain_path(number)
    return not (_NO_DATA.fullmatch(extension(path)) or is_note(path))


def files_in_form(texts: Texts, recognises: Callable[[int], object]) -> list[int]:
    """The files that a form recognises; none if they are only strays among many others."""
    count = len(texts.paths)
    probed = range(0, count, count // _MOST_PROBED + 1)
    found = sum(may_be_data(texts, n) and bool(recognises(n)) for n in probed)
    if not found or (len(probed) > _MOST_STRAYS and found < len(probed) / 5):
        return []
    return [n for n in range(count) if may_be_data(texts, n) and recognises(n)]


def left_out(texts: Texts, read: Collection[int], form: str) -> tuple[Finding, ...]:
    """A finding if files that might hold labels were not read."""
    numbers = sorted({*range(len(texts.paths))} - {*read})
    paths = [texts.paths[n] for n in numbers if may_be_data(texts, n)]
    if not paths:
        return ()
    text = f"The upload was read as {form}, which leaves out {some_paths(paths)}."
    remedy = "If they hold labels, put them in the same form. If teams need them, attach them."
    return (Finding("files_left_out", text, remedy),)


def parts_by_row(paths: Sequence[str], counts: Iterable[int]) -> list[str] | None:
    """Each row's part, for files that have this many rows. A stray file among parts has “”."""
    names = [path.rpartition("/")[2] for path in paths]
    parts = folders.parts_of(paths) or [name if folders.is_part(name) else "" for name in names]
    if len({*parts} - {""}) < 2:
        return None
    return [part for part, count in zip(parts, counts, strict=True) for _ in range(count)]


def amount(texts: Texts, count: int, noun: str) -> str:
    return f"over {counted(count, noun)}" if texts.cut else counted(count, noun)


def repeats_together(reading: Reading) -> dict[str, bool]:
    """Real texts repeat short lines, so a fresh split always keeps repeats in one part."""
    is_fresh = reading.plan and not reading.first and reading.plan.part_folders != "keep"
    return {"repeats_together": True} if is_fresh else {}


def refuse_copies(texts: Texts, examples: Mapping[int, Sequence[str]]) -> None:
    """Refuse two files that start with the same examples: one would give the other's answers."""
    seen: dict[str, int] = {}
    for number, own in examples.items():
        plain = {re.sub(r"\W+", "", text.casefold()) for text in own[:_COMPARED]}
        earlier = [seen[text] for text in plain if text in seen]
        if len(plain) >= _FEWEST_COMPARED and len(earlier) > 0.8 * len(plain):
            other = max(earlier, key=earlier.count)
            raise InvalidFile(
                f"{texts.named(other)} and {texts.named(number)} hold the same examples, so one "
                "could give away the other’s answers. Keep only one version in the zip."
            )
        seen |= dict.fromkeys(plain, number)
