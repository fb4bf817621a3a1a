"""Tags: the metadata of a picture or a sound, such as EXIF and ID3, which can give labels away.

Start with `files`, which reads and removes the tags of one file. `check` tests whether tags predict
the labels, and `attached` strips them from every file in an archive.
"""

from scoring.leaks.tags.files import MOST_BYTES, read_tags, without_tags

__all__ = ["MOST_BYTES", "read_tags", "without_tags"]
