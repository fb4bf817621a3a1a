"""Reads data sets in the forms in which they come: folders of classes, COCO, CoNLL and so on.

Each form is a module whose `read` gives a `source.Source`: a table with a row for each example, and
the means to write a part in that form again. `forms` lists them, `settling` joins a source and the
organizer's plan, and `outline` takes the first look that the setup form needs.
"""
