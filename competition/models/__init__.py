"""The database tables of all subjects: fields and constraints only.

Behaviour lives in each subject's `rules` and `actions`. Start with `competitions`, `teams` and
`submissions`.
"""

from competition.models.accounts import ApiToken, Upload, User
from competition.models.competitions import (
    Announcement,
    AuditEvent,
    Competition,
    DataFile,
    Description,
    Phase,
    Revision,
    Split,
)
from competition.models.courses import Course, Role, StaffMember
from competition.models.environments import Environment
from competition.models.grading import Decision, Opening, PointsChange, PointsEdition, StoredPoints
from competition.models.hand_ins import HandIn
from competition.models.lost_files import LostFile
from competition.models.lti import Platform
from competition.models.operations import Heartbeat, SentForm
from competition.models.results import Debrief, Placing, PrivateScore, Result, Reveal, Standing
from competition.models.roster import KeptLink, RosterEntry, RosterVersion
from competition.models.submissions import Evaluation, Submission, Timing
from competition.models.teams import Move, Participant, StaffInvitation, Team, TeamInvitation
from competition.models.work import CHECK_JOBS, RUN_JOBS, WAITING, Cause, Job, Status, Work

__all__ = [
    "CHECK_JOBS",
    "RUN_JOBS",
    "WAITING",
    "Announcement",
    "ApiToken",
    "AuditEvent",
    "Cause",
    "Competition",
    "Course",
    "DataFile",
    "Debrief",
    "Decision",
    "Description",
    "Environment",
    "Evaluation",
    "HandIn",
    "Heartbeat",
    "Job",
    "KeptLink",
    "LostFile",
    "Move",
    "Opening",
    "Participant",
    "Phase",
    "Placing",
    "Platform",
    "PointsChange",
    "PointsEdition",
    "PrivateScore",
    "Result",
    "Reveal",
    "Revision",
    "Role",
    "RosterEntry",
    "RosterVersion",
    "SentForm",
    "Split",
    "StaffInvitation",
    "StaffMember",
    "Standing",
    "Status",
    "StoredPoints",
    "Submission",
    "Team",
    "TeamInvitation",
    "Timing",
    "Upload",
    "User",
    "Work",
]
