"""What the check of a split reports. Findings hold totals only."""

from dataclasses import dataclass

# These leak labels or may misread the table, so a launch waits until they are cleared or accepted.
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
    }
)

# All that may be claimed for a split without a finding.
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
    """One that has to be left out as well."""
