"""Splits a zip of example files, such as images or sounds.

The zip has a folder for each class, or a table that names the files. `catalogue` reads either as a
table, so that it is split like any other. Start with `examples.Examples`, which adds the steps that
files need: keeping copies together, checking for leaks, and writing the released zips.
"""

from scoring.splitting.examples.archive import holds_examples
from scoring.splitting.examples.catalogue import FILE, Outline, first_look
from scoring.splitting.examples.examples import Examples
from scoring.splitting.examples.packing import ZIPS

__all__ = ["FILE", "ZIPS", "Examples", "Outline", "first_look", "holds_examples"]
