"""`Finding`: a warning from the checks of a split. It holds totals, and never a row."""

from dataclasses import dataclass

# These kinds leak labels or may misread the table, so they block a launch until they are fixed or
# accepted.
BLOCKING = frozenset(
    {
        "target_leak",
        "id_leak",
        "order_leak",
        "tag_leak",
        "repeated_rows",
        "repeated_files",
        "repeated_images",
        "test_released",
        "target_released",
        "test_in_use",
        "encoding",
        "odd_row",
        "sentinel",
        "similar_classes",
        "several_masks",
        "shaded_masks",
    }
)

# The most that may be claimed for a split without findings.
ALL_CLEAR = (
    "In a sample of the rows, no column gives the target away by its values or gaps, and no two "
    "by their sum, difference, product or ratio. Subtler leaks were not sought, nor whether "
    "the answers can be looked up elsewhere."
)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    remedy: str
    column: str | None = None
    other_column: str | None = None
    """A second column that has to be left out as well."""
