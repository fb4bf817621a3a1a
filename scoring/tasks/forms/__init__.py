"""Detects submissions that are readable but written in another form than the labels.

Boxes in another unit, or masks in another pixel order, would score next to nothing. A task keeps a
summary of train's labels, and the checker compares each file with it. A file is refused only for a
mismatch that no weak model produces by chance; a doubtful file is scored.
"""

from scoring.tasks.forms.boxes import BoxForm
from scoring.tasks.forms.masks import MaskForm
from scoring.tasks.forms.tags import TagForm

Form = BoxForm | MaskForm | TagForm

__all__ = ["BoxForm", "Form", "MaskForm", "TagForm"]
