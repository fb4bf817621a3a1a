"""The resampling that the statistics share: draws the test rows again, to see how scores vary.

Start with `draws.Resamples`. Rows are drawn in independent *units*: single rows, groups, or blocks
of time (`groups`). `scores` and `ranks` give intervals for a score and for a rank, and `reference`
has the models behind the noise level. A *merit* is a score signed so that more is better.
"""

from scoring.resampling.draws import (
    Effort,
    PreparedFile,
    Resamples,
    TeamId,
    direction,
    paired_error,
)
from scoring.resampling.groups import Groups

__all__ = ["Effort", "Groups", "PreparedFile", "Resamples", "TeamId", "direction", "paired_error"]
