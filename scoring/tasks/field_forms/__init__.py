"""Reads submissions in their field's own forms, such as COCO's results or a TREC run.

Each form is a module whose `read` turns the file into the table that says the same. The checker
then reads that table like any other, so both get one score. `forms` lists them.
"""
