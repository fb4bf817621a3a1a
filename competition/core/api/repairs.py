"""Staff's view of the teams, the repairs, and their log."""

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.actions import recovery, repairs
from competition.core.api import plans
from competition.core.api.shared_serializers import Work
from competition.core.reads import audit_log, lost_files, submission_archive, team_list
from competition.core.responses import generated
from competition.core.rules import schedule
from competition.errors import NotFound
from competition.http.api_fields import Input, LocalDateTime, Output, Reason, UploadField
from competition.http.api_views import FILE, SeatView, no_content, operation, route
from competition.infra import dispatch
from competition.models import Job, Role


class TeamMember(Output):
    user_id = serializers.IntegerField(
        allow_null=True, help_text="Null once the account is deleted."
    )
    username = serializers.CharField()
    active = serializers.BooleanField()


class Team(Output):
    id = serializers.IntegerField()
    name = serializers.CharField()
    members = TeamMember(many=True)
    submissions = serializers.IntegerField()
    granted = serializers.IntegerField()
    extended_until = serializers.DateTimeField(allow_null=True)
    disqualified = serializers.BooleanField()


class Grant(Reason):
    attempts = serializers.IntegerField()


class Extension(Reason):
    until = LocalDateTime(allow_null=True, help_text="Null ends the extension.")


class Renaming(Reason):
    team_name = serializers.CharField()


class StaffView(SeatView):
    role = Role.ASSISTANT

    def show(self, team_id: int) -> Response:
        return self.respond(Team, team_list.team(self.seat, team_id))


class TeamsView(StaffView):
    @operation("repairs.teams", "Every team and who is in it (staff)", lists=Team)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(team_list.teams(self.seat), Team)


class GrantView(StaffView):
    @operation("repairs.grant", "Grant extra attempts (staff)", takes=Grant, gives=Team)
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        repairs.grant_attempts(self.seat, team_id, **self.parse_body(Grant))
        return self.show(team_id)


class ExtendView(StaffView):
    @operation("repairs.extend", "Extend a team's deadline (staff)", takes=Extension, gives=Team)
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        repairs.extend_deadline(self.seat, team_id, now=self.now, **self.parse_body(Extension))
        return self.show(team_id)


class RenameView(StaffView):
    @operation("repairs.rename", "Rename a team (staff)", takes=Renaming, gives=Team)
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        repairs.rename_team(self.seat, team_id, **self.parse_body(Renaming))
        return self.show(team_id)


class DisqualifyView(StaffView):
    @operation("repairs.disqualify", "Disqualify a team (organizer)", takes=Reason, gives=Team)
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        repairs.set_disqualified(self.seat, team_id, disqualified=True, **self.parse_body(Reason))
        return self.show(team_id)


class ReinstateView(StaffView):
    @operation("repairs.reinstate", "Reinstate a team (organizer)", takes=Reason, gives=Team)
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        repairs.set_disqualified(self.seat, team_id, disqualified=False, **self.parse_body(Reason))
        return self.show(team_id)


class ScoreAgainView(StaffView):
    @operation("repairs.score_again", "Queue a failed submission again (staff)", takes=Reason)
    def post(self, request: Request, slug: str, submission_id: int) -> Response:
        repairs.score_again(self.seat, submission_id, **self.parse_body(Reason))
        return no_content()


class LostSubmission(Output):
    id = serializers.IntegerField()
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    author = serializers.CharField(allow_null=True)
    received_at = serializers.DateTimeField()


class Loss(Output):
    name = serializers.CharField()
    location = serializers.CharField(help_text="Under the data folder, and under a backup.")
    state = serializers.CharField(help_text="missing or damaged")
    effect = serializers.CharField()
    remedy = serializers.CharField()
    submission = LostSubmission(allow_null=True)


class SameFile(Input):
    file = UploadField(help_text="The very bytes that were submitted.")


class LostFilesView(StaffView):
    @operation("repairs.lost_files", "Stored files that are missing or damaged (staff)", lists=Loss)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(lost_files.still_needed(self.seat), Loss)


class LookAgainView(SeatView):
    @operation("repairs.look_again", "Take up lost files that were copied back (organizer)")
    def post(self, request: Request, slug: str) -> Response:
        recovery.look_again(self.seat)
        return no_content()


class PutBackView(SeatView):
    @operation("repairs.put_back", "Store a submission's file again (organizer)", takes=SameFile)
    def post(self, request: Request, slug: str, submission_id: int) -> Response:
        recovery.put_back(self.seat, submission_id, self.parse_body(SameFile)["file"])
        return no_content()


class Rescore(Reason, plans.MetricChoice):
    labels = UploadField(
        required=False, help_text="The table again, or test ids with their labels."
    )


class RescoreView(SeatView):
    @operation("repairs.rescored", "The latest rescore and its progress (organizer)", gives=Work)
    def get(self, request: Request, slug: str) -> Response:
        if job := dispatch.latest(self.seat.competition, Job.Kind.RESCORE):
            return self.respond(Work, job)
        raise NotFound("This competition has not been rescored.")

    @operation(
        "repairs.rescore",
        "Score everything again, by another metric or corrected labels (organizer)",
        takes=Rescore,
        gives=Work,
        status=202,
    )
    def post(self, request: Request, slug: str) -> Response:
        chosen, task = self.parse_body(Rescore), schedule.revision(self.seat.competition).task
        job = repairs.rescore(
            self.seat,
            metric=chosen.get("metric", task.metric_name),
            params=plans.take_params(chosen, task.params),
            labels=chosen.get("labels"),
            reason=chosen["reason"],
        )
        return self.respond(Work, job, 202)

    @operation("repairs.dismiss_rescore", "Dismiss a rescore that did not go through (organizer)")
    def delete(self, request: Request, slug: str) -> Response:
        repairs.dismiss_rescore(self.seat)
        return no_content()


class Event(Output):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    actor = serializers.CharField(allow_null=True)
    text = serializers.CharField()
    reason = serializers.CharField()


class LogView(StaffView):
    @operation("repairs.log", "The audit log, newest first (staff)", lists=Event)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(audit_log.events(self.seat), Event)


class ArchiveView(SeatView):
    role = Role.ASSISTANT

    @operation("course.archive", "Every submitted file, with a manifest (staff)", gives=FILE)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        return generated.archive(lambda: submission_archive.build(self.seat))


urlpatterns = [
    route("submissions.zip", ArchiveView, "submissions_archive"),
    route("teams/", TeamsView, "teams"),
    route("teams/<int:team_id>/grant/", GrantView, "grant"),
    route("teams/<int:team_id>/extend/", ExtendView, "extend"),
    route("teams/<int:team_id>/rename/", RenameView, "rename"),
    route("teams/<int:team_id>/disqualify/", DisqualifyView, "disqualify"),
    route("teams/<int:team_id>/reinstate/", ReinstateView, "reinstate"),
    route("submissions/<int:submission_id>/score-again/", ScoreAgainView, "score_again"),
    route("submissions/<int:submission_id>/put-back/", PutBackView, "put_back"),
    route("lost-files/", LostFilesView, "lost_files"),
    route("lost-files/look-again/", LookAgainView, "look_again"),
    route("rescore/", RescoreView, "rescore"),
    route("log/", LogView, "log"),
]
