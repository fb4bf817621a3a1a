"""Tasks: what a competition predicts, and how a submission is checked and scored.

Start with `task.Task`. `checker` reads a submission, and `solution` holds the answer key. A task's
data is its `spec.TaskSpec`. Whatever differs between classes, numbers, lists, texts, masks and
boxes is behind `kind.Kind`, which is given that spec.

A *target* is a column to predict, a *label* is a true value in it, and the *truth* is the labels
encoded as an array. *Released order* is the order of the rows in test.csv.
"""
