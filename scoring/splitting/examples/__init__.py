"""The steps of a split whose rows are example files, such as images or sounds.

Start with `examples.ExampleSteps`: keeping copies together, checking for leaks, and writing the
released zips.
"""

from scoring.splitting.examples.examples import ExampleSteps
from scoring.splitting.examples.packing import ZIPS
from scoring.splitting.sources.source import FILE

__all__ = ["FILE", "ZIPS", "ExampleSteps"]
