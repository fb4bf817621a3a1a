"""Fields and constraints. Behaviour lives in `rules` and `actions`."""

from competition.models.accounts import ApiToken, Upload, User
from competition.models.competitions import (
    Announcement,
    AuditEvent,
    Competition,
    DataFile,
    Phase,
    Revision,
    Split,
)
from competition.models.courses import Course, Role, StaffMember
from competition.models.environments import Environment
from competition.models.grading import Mark, Override, PointsChange, TeamSnapshot
from competition.models.hand_ins import HandIn
from competition.models.losses import LostFile
from competition.models.lti import Platform
from competition.models.operations import Heartbeat, SentForm
from competition.models.results import Debrief, Placing, PrivateScore, Result, Reveal, Standing
from competition.models.roster import KeptGrade, KeptLink, KeptTeam, RosterEntry
from competition.models.submissions import Evaluation, Submission
from competition.models.teams import Membership, StaffInvitation, Team, TeamInvitation
from competition.models.work import WAITING, Cause, Job, Status, Work

__all__ = [
    "WAITING",
    "Announcement",
    "ApiToken",
    "AuditEvent",
    "Cause",
    "Competition",
    "Course",
    "DataFile",
    "Debrief",
    "Environment",
    "Evaluation",
    "HandIn",
    "Heartbeat",
    "Job",
    "KeptGrade",
    "KeptLink",
    "KeptTeam",
    "LostFile",
    "Mark",
    "Membership",
    "Override",
    "Phase",
    "Placing",
    "Platform",
    "PointsChange",
    "PrivateScore",
    "Result",
    "Reveal",
    "Revision",
    "Role",
    "RosterEntry",
    "SentForm",
    "Split",
    "StaffInvitation",
    "StaffMember",
    "Standing",
    "Status",
    "Submission",
    "Team",
    "TeamInvitation",
    "TeamSnapshot",
    "Upload",
    "User",
    "Work",
]
