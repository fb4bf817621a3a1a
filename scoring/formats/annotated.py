"""The names by which a split of annotated pictures and the submissions to it meet."""

WIDTH, HEIGHT = "width", "height"
"""Columns of train.csv and test.csv: each picture's size in pixels."""

CLASSES = "classes.csv"
CLASS_COLUMNS = ("class", "name", "coco_id", "yolo_index")
"""A class's word in a cell, its name as it came, and its number in each of the two forms."""

CROWD = ":crowd"
"""After a true box's class, this marks a crowd region."""


def class_word(name: str) -> str:
    """A class's name as a cell holds it, where spaces separate the values."""
    return "_".join(name.split())
