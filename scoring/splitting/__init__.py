"""Turns an organizer's upload into the released files and a hidden solution.

A `plan.Plan` holds the organizer's choices. `fresh.split` divides a labelled table, or a data set
in another form (`sources/`), into three *parts*: train, public and private. `ready.adopt` and the
`ready_*` modules check a *ready split*, one that the organizer has already made. Both return a
`report.Split`. To *deal* rows is to assign them to parts or folds.
"""

from scoring.leaks.findings import Finding
from scoring.splitting.files import RELEASED
from scoring.splitting.fresh import split
from scoring.splitting.plan import Plan
from scoring.splitting.ready import adopt
from scoring.splitting.report import Report, Split

__all__ = ["RELEASED", "Finding", "Plan", "Report", "Split", "adopt", "split"]
