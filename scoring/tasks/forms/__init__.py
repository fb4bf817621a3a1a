"""Submissions that can be read, but are in another form than the labels, and would score nothing.

A task keeps a summary of train's labels, and the checker compares each file with it. A file is
refused only for a form that no weak model has by chance, so one in doubt is scored.
"""

from scoring.tasks.forms.boxes import BoxForm
from scoring.tasks.forms.masks import MaskForm

Form = BoxForm | MaskForm

__all__ = ["BoxForm", "Form", "MaskForm"]
