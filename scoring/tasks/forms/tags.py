"""The tags of a submission, compared with those of train."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from scoring.metrics import Array
from scoring.tables.messages import some

# With more, as with lemmas, they are no set to choose from.
_MOST_TAGS = 200


@dataclass(frozen=True)
class TagForm:
    tags: tuple[str, ...]
    """Train's tags without O, the commonest first."""
    marks_spans: bool
    """Whether only the kinds count, since BIO, BIOES and BILOU mark the same spans."""

    @classmethod
    def from_labels(cls, truth: Array, *, marks_spans: bool) -> Self | None:
        tags = tuple(tag for tag, _ in _counted(truth).most_common())
        return cls(tags, marks_spans) if 0 < len(tags) <= _MOST_TAGS else None

    def problems(self, predicted: Array) -> Iterator[str]:
        known, given = {*map(self._meaning, self.tags)}, _counted(predicted)
        others = [tag for tag, _ in given.most_common() if self._meaning(tag) not in known]
        if sum(given[tag] for tag in others) > given.total() / 2:
            yield (
                f"Most of the file’s tags are not in train: {some(others)}. Use train’s, in the "
                f"same spelling: {some(self.tags, 10)}."
            )

    def _meaning(self, tag: str) -> str:
        return tag.partition("-")[2] if self.marks_spans else tag


def _counted(cells: Array) -> Counter[str]:
    return Counter(tag for cell in cells.flat for tag in cell.split() if tag != "O")
