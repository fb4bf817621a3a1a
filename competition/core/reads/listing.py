"""Long lists, of which a page or a call reads only a slice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet

Item = TypeVar("Item")


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """A queryset that converts only the rows that are read. Paginators can count and slice it."""

    rows: QuerySet[Any]
    describe: Callable[[Any], Item]
    # The rows' ids, for an order that the database cannot give.
    order: list[int] | None = None

    def __len__(self) -> int:
        return self.rows.count()

    def __getitem__(self, span: slice) -> list[Item]:
        if self.order is None:
            return [self.describe(row) for row in self.rows[span]]
        found = self.rows.in_bulk(self.order[span])
        return [self.describe(found[pk]) for pk in self.order[span] if pk in found]

    def __iter__(self) -> Iterator[Item]:
        return iter(self[:])
