"""The calls that only read."""

import io
import zipfile
from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.access import Seat
from competition.core.reads import submission_history, team_status
from competition.core.reads.boards import Board, Part, Row, deciding_part
from competition.core.rules import attempts, downloads, finals
from competition.infra import sheets
from competition.kaggle.api.base import Rpc, date, rpc, score
from competition.models import DataFile, Role

STATUSES = {"scored": "COMPLETE", "rejected": "ERROR", "failed": "ERROR"}


def _board(seat: Seat, *, public: bool = False) -> Board:
    """As on Kaggle, the private board takes the public one's place at the end."""
    return Board(seat, Part.PUBLIC if public else deciding_part(seat.competition))


def _competition(seat: Seat) -> dict[str, Any]:
    competition = seat.competition
    own = _board(seat).row_of(seat.team.pk) if seat.participant else None
    return {
        "ref": competition.slug,
        "title": competition.title,
        "category": "Community",
        "reward": "",
        "deadline": date(competition.closes_at),
        "teamCount": finals.ranked_teams(competition.pk).count(),
        "userHasEntered": seat.participant is not None,
        "userRank": own.rank if own else 0,
        "maxDailySubmissions": competition.daily_limit,
        "maxTeamSize": competition.max_team_size,
    }


class Competitions(Rpc):
    def post(self, request: Request) -> Response:
        text = self.call["search"].casefold()
        least = {
            "COMPETITION_LIST_TAB_ENTERED": Role.PARTICIPANT,
            "COMPETITION_LIST_TAB_HOSTED": Role.ASSISTANT,
        }.get(self.call["group"], Role.VISITOR)
        found = [
            seat
            for seat in access.seats(self.user)
            if seat.role >= least
            and text in f"{seat.competition.slug} {seat.competition.title}".casefold()
        ]
        if self.call["sortBy"] == "COMPETITION_SORT_BY_EARLIEST_DEADLINE":
            found.reverse()
        return self.paged("competitions", found, lambda seats: list(map(_competition, seats)))


def _file(file: DataFile) -> dict[str, Any]:
    return {"name": file.name, "totalBytes": file.size, "creationDate": date(file.created_at)}


class Files(Rpc):
    def post(self, request: Request) -> Response:
        found = downloads.released(self.seat(), now=self.now).exclude(kind=DataFile.Kind.ARCHIVE)
        return self.paged("files", found, lambda page: list(map(_file, page)))


def _submission(entry: submission_history.SubmissionEntry) -> dict[str, Any]:
    return {
        "ref": entry.id,
        "fileName": entry.file_name,
        "totalBytes": entry.size,
        "date": date(entry.received_at),
        "description": entry.description,
        "status": STATUSES.get(entry.status, "PENDING"),
        "errorDescription": " ".join(entry.problems),
        "publicScore": score(entry.public_score),
        "privateScore": score(entry.private_score),
        "submittedBy": entry.author or "",
        "teamName": entry.team,
    }


class Submissions(Rpc):
    def post(self, request: Request) -> Response:
        seat = self.seat()
        own = submission_history.entries(seat.competition, submission_history.of_own_team(seat))
        if self.call["group"] == "SUBMISSION_GROUP_SUCCESSFUL":
            own = [entry for entry in own if entry.status == "scored"]
        elif self.call["group"] == "SUBMISSION_GROUP_SELECTED":
            own = [entry for entry in own if entry.selected]
        return self.paged("submissions", own, lambda page: list(map(_submission, page)))


class Submission(Rpc):
    def post(self, request: Request) -> Response:
        seat, submission = access.submission(self.user, self.call["ref"])
        return Response(_submission(submission_history.entry(seat.competition, submission)))


class Limits(Rpc):
    def post(self, request: Request) -> Response:
        seat = self.seat()
        competition = seat.competition
        found = team_status.allowance(seat, now=self.now)
        limits = {
            "numToday": found.used_today,
            "numTotal": attempts.counted(competition).filter(team=seat.team).count(),
            # The protocol cannot say that staff have no limit.
            "numAllowedNow": competition.daily_limit if seat.is_staff else found.left,
        }
        return Response(limits)


def _row(row: Row) -> dict[str, Any]:
    return {
        "teamId": row.team_id,
        "teamName": row.team,
        "submissionDate": date(row.received_at),
        "score": score(row.score),
    }


class Leaderboard(Rpc):
    def post(self, request: Request) -> Response:
        board = _board(self.seat(Role.VISITOR), public=self.call["overridePublic"])
        return self.paged("submissions", board, lambda rows: list(map(_row, rows)))


class LeaderboardArchive(Rpc):
    def post(self, request: Request) -> HttpResponse:
        board = _board(self.seat(Role.VISITOR))
        header = ("Rank", "TeamId", "TeamName", "SubmissionDate", "Score", "SubmissionCount")
        rows = [(r.rank, r.team_id, r.team, date(r.received_at), r.score, r.entries) for r in board]
        name = f"{board.competition.slug}-{board.part}leaderboard.csv"
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(zipfile.ZipInfo(name), sheets.as_csv(name, [header, *rows]).content)
        return HttpResponse(content.getvalue(), content_type="application/zip")


urlpatterns = [
    rpc("ListCompetitions", Competitions),
    rpc("ListDataFiles", Files),
    rpc("ListSubmissions", Submissions),
    rpc("GetSubmission", Submission),
    rpc("GetSubmissionLimits", Limits),
    rpc("GetLeaderboard", Leaderboard),
    rpc("DownloadLeaderboard", LeaderboardArchive),
]
