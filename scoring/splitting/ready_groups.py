"""Finds the group or time column of a ready split: in the solution, the test table and train."""

import numpy as np

from scoring.leaks.gate import Hidden
from scoring.metrics import Array
from scoring.resampling import Groups
from scoring.splitting.layout import column_units
from scoring.splitting.plan import Plan
from scoring.splitting.released import Released
from scoring.tables import Table
from scoring.tables.errors import InvalidFile


def solution_groups(
    solution: Table, hidden: Hidden, offered: Released, plan: Plan
) -> Groups | None:
    """The group or time of each solution row; None if only train has the plan's column."""
    if not plan.by:
        return groups_in(solution, plan, hidden.scored)
    if solution.find(plan.by) in hidden.targets:
        raise InvalidFile(f"“{plan.by}” is a target. Name another column as the {plan.method}.")
    if groups := groups_in(solution, plan, hidden.scored):
        return groups
    if (test := offered.test) is not None and (paired := offered.pair(test)) is not None:
        among = (paired >= 0) & hidden.scored[paired]
        if groups := groups_in(test, plan, among):
            labels = np.full(len(hidden.scored), -1)
            labels[paired[among]] = groups.labels[among]
            if (labels[hidden.scored] >= 0).all():
                return Groups(labels, groups.in_time)
    if offered.train is None or not offered.train.find(plan.by):
        raise InvalidFile(
            f"The solution file has no column “{plan.by}”. Add it, with each row's {plan.method}, "
            "or name another."
        )
    return None


def groups_in(table: Table, plan: Plan, among: Array) -> Groups | None:
    """Each row's group or time, with -1 outside `among`; None if the table lacks the column."""
    by = plan.by or plan.query
    if not by or not (name := table.find(by)) or not among.any():
        return None
    labels = np.full(len(among), -1)
    labels[among] = column_units(table, name, among, method=plan.method)
    return Groups(labels, in_time=plan.method == "time")
