"""What a file says about itself, beside its picture or sound: reading that, and removing it."""

from scoring.leaks.tags.files import MOST_BYTES, read_tags, without_tags

__all__ = ["MOST_BYTES", "read_tags", "without_tags"]
