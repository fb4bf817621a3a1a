"""Submitting, checking, the history, attempts and finals."""

from functools import partial

from django.http import FileResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.core.actions import repairs, submissions
from competition.core.api.shared_serializers import Work, string_list
from competition.core.reads import submission_history, team_status
from competition.core.responses import downloads
from competition.http.api_fields import (
    FiniteNumber,
    Input,
    OneOrMany,
    OptionalText,
    Output,
    UploadField,
    shared,
)
from competition.http.api_views import FILE, Paging, SeatView, View, operation, route
from competition.models import Role, fields
from competition.models.fields import LARGEST_ID

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="A repeat with the same key and file returns the first submission.",
)


class Submission(Output):
    id = serializers.IntegerField()
    competition = serializers.CharField()
    status = serializers.ChoiceField(
        ["queued", "running", "scoring", "scored", "rejected", "failed"]
    )
    problems = string_list()
    public_score = serializers.FloatField(allow_null=True)
    private_score = serializers.FloatField(allow_null=True, help_text="Null until the reveal.")
    exact_public_score = serializers.FloatField(allow_null=True, help_text="Null until the reveal.")
    validation_score = serializers.FloatField(allow_null=True)
    withheld = serializers.BooleanField(help_text="The Ladder repeats the standing score.")
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    author = serializers.CharField(allow_null=True)
    received_at = serializers.DateTimeField()
    file_name = serializers.CharField()
    size = serializers.IntegerField()
    description = serializers.CharField()
    baseline = serializers.CharField()
    selected = serializers.BooleanField()
    counts = serializers.BooleanField(help_text="One of the team's finals, as things stand.")
    withdrawn = serializers.BooleanField()
    late = serializers.BooleanField()
    in_late_window = serializers.BooleanField(help_text="Late, but it can earn points.")
    crashed = serializers.BooleanField(help_text="Rejected on the hidden rows, using an attempt.")
    place = serializers.IntegerField(allow_null=True, help_text="A program's, in the queue.")


class WithOutput(Submission):
    output = serializers.CharField(required=False, help_text="What a program printed in its trial.")


class Check(Work):
    output = serializers.CharField(help_text="What a program printed.")


_serialize = shared(Submission).to_representation


class Predictions(Input):
    file = UploadField()


class NewSubmission(Predictions):
    description = OptionalText()
    validation_score = FiniteNumber(required=False, allow_null=True)
    baseline = OptionalText(help_text="For staff: the name of an unranked line on the boards.")


class HistoryQuery(Paging):
    team_id = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)


class SubmissionsView(SeatView):
    role = Role.PARTICIPANT

    @operation(
        "submissions.list",
        "Your team's submissions or, for staff, all of them, newest first",
        query=HistoryQuery,
        lists=Submission,
    )
    def get(self, request: Request, slug: str) -> Response:
        asked = self.parse_query(HistoryQuery)
        found = submission_history.visible(self.seat, team_id=asked.get("team_id"))
        describe = partial(submission_history.entries, self.seat.competition)
        return self.respond_page(found, Submission, asked=asked, describe=describe)

    @operation(
        "submissions.submit",
        "Submit predictions or a program; a worker then scores them",
        takes=NewSubmission,
        headers=[IDEMPOTENCY_KEY],
        gives=Submission,
        status=202,
    )
    def post(self, request: Request, slug: str) -> Response:
        key = {"idempotency_key": request.META.get("HTTP_IDEMPOTENCY_KEY", "")}
        sent = submissions.submit(self.seat, now=self.now, **key, **self.parse_body(NewSubmission))
        if sent.received_at == self.now:  # Otherwise it may be a repeat, and scored by now.
            return Response(
                _serialize(submission_history.just_received(self.seat.competition, sent)), 202
            )
        return Response(_serialize(_entry(self, sent.pk)), 202)


def _entry(view: View, submission_id: int) -> submission_history.SubmissionEntry:
    seat, submission = access.submission(view.user, submission_id)
    timezone.activate(seat.competition.zone)
    return submission_history.entry(seat.competition, submission)


class SubmissionView(View):
    @operation("submissions.read", "One submission, with its score or problems", gives=WithOutput)
    def get(self, request: Request, submission_id: int) -> Response:
        entry = _entry(self, submission_id)
        output = {"output": submission_history.run_output(entry.id)} if entry.has_run else {}
        return Response(_serialize(entry) | output)


class SubmittedFileView(View):
    @operation("submissions.download", "The file as it was sent", gives=FILE)
    def get(self, request: Request, submission_id: int) -> FileResponse:
        _, submission = access.submission(self.user, submission_id)
        return downloads.submitted_file(submission)


class Withdrawal(Input):
    reason = OptionalText(max_length=fields.REASON_LENGTH, help_text="Staff must give one.")


class WithdrawView(View):
    @operation("submissions.withdraw", "Withdraw a submission", takes=Withdrawal, gives=Submission)
    def post(self, request: Request, submission_id: int) -> Response:
        seat, _ = access.submission(self.user, submission_id)
        reason = self.parse_body(Withdrawal).get("reason")
        if reason and seat.is_staff:
            repairs.withdraw(seat, submission_id, reason=reason)
        else:
            submissions.withdraw(seat, submission_id, now=self.now)
        return Response(_serialize(_entry(self, submission_id)))


class ChecksView(SeatView):
    role = Role.PARTICIPANT

    @operation(
        "submissions.check",
        "Have a file checked or a program tried, without a score or an attempt",
        takes=Predictions,
        gives=Check,
        status=202,
    )
    def post(self, request: Request, slug: str) -> Response:
        job = submissions.check(self.seat, self.parse_body(Predictions)["file"], now=self.now)
        return self.respond(Check, job, 202)


class CheckView(View):
    @operation("submissions.checked", "A check: done means that the file is fine", gives=Check)
    def get(self, request: Request, check_id: int) -> Response:
        return self.respond(Check, access.check(self.user, check_id))


class Attempts(Output):
    left = serializers.IntegerField(
        source="left_unless_staff", allow_null=True, help_text="Null for staff, who have no limit."
    )
    used_today = serializers.IntegerField()
    daily_left = serializers.IntegerField()
    granted_left = serializers.IntegerField()
    resets_at = serializers.DateTimeField()
    time_zone = serializers.CharField()
    deadline = serializers.DateTimeField(help_text="Your team's, with any extension.")
    last_day = serializers.BooleanField(help_text="The deadline comes before the reset.")
    blocked = serializers.CharField(allow_null=True, help_text="Why you cannot submit now.")


class AttemptsView(SeatView):
    role = Role.PARTICIPANT

    @operation("submissions.attempts", "The attempts that your team has left", gives=Attempts)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond(Attempts, team_status.allowance(self.seat, now=self.now))


class Selection(Input):
    submissions = OneOrMany(child=serializers.IntegerField(), help_text="Ids; none to clear.")


class Finals(Output):
    max_finals = serializers.IntegerField()
    results = Submission(many=True)


class FinalsView(SeatView):
    role = Role.PARTICIPANT

    @operation("submissions.finals", "The submissions that count for your team", gives=Finals)
    def get(self, request: Request, slug: str) -> Response:
        slots = self.seat.competition.max_finals
        return self.respond(
            Finals, {"max_finals": slots, "results": submission_history.own_finals(self.seat)}
        )

    @operation("submissions.select", "Select your team's finals", takes=Selection, gives=Finals)
    def put(self, request: Request, slug: str) -> Response:
        submissions.select_finals(
            self.seat, self.parse_body(Selection)["submissions"], now=self.now
        )
        return self.get(request, slug)


urlpatterns = [
    route("submissions/", SubmissionsView, "submissions"),
    path("submissions/<int:submission_id>/", SubmissionView.as_view(), name="submission"),
    path("submissions/<int:submission_id>/file", SubmittedFileView.as_view(), name="submitted"),
    path("submissions/<int:submission_id>/withdraw/", WithdrawView.as_view(), name="withdraw"),
    route("checks/", ChecksView, "checks"),
    path("checks/<int:check_id>/", CheckView.as_view(), name="check"),
    route("attempts/", AttemptsView, "attempts"),
    route("finals/", FinalsView, "finals"),
]
