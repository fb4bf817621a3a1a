"""The debrief, a team's look back, similar files, and the starter notebook."""

from django.http import FileResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.api.boards import PrivateRow
from competition.core.api.submissions import Submission
from competition.core.rules import downloads
from competition.debrief import actions, responses
from competition.debrief.reads import debriefs, hindsight
from competition.http.api_fields import Output
from competition.http.api_views import FILE, SeatView, operation, route
from competition.models import Role


class DebriefChart(Output):
    name = serializers.CharField(help_text="Its files are NAME.svg, NAME.png and NAME.csv.")
    title = serializers.CharField()
    sentence = serializers.CharField(help_text="What it shows in this competition.")
    reading = serializers.CharField(help_text="How to read it.")


class Debrief(Output):
    state = serializers.ChoiceField([s.value for s in debriefs.State], source="progress.state")
    progress = serializers.FloatField(source="progress.share", help_text="From 0 to 1.")
    teams = serializers.IntegerField(allow_null=True)
    submissions = serializers.IntegerField(allow_null=True)
    charts = DebriefChart(many=True)


class ChoiceOfFinals(Output):
    rule = serializers.CharField()
    submission_id = serializers.IntegerField()
    private_score = serializers.FloatField()
    rank = serializers.IntegerField(help_text="With every other team where it is.")


class TeamDebrief(Output):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    result = PrivateRow(source="row", allow_null=True)
    waiting = serializers.BooleanField(help_text="Some private scores are still to come.")
    metric_changed = serializers.BooleanField(help_text="So validation scores are not compared.")
    cost = serializers.FloatField(allow_null=True, help_text="Of the choice of finals.")
    sentence = serializers.CharField()
    choices = ChoiceOfFinals(many=True)
    submissions = Submission(source="entries", many=True)


class SimilarTeam(Output):
    id = serializers.IntegerField()
    name = serializers.CharField()


class Likeness(Output):
    teams = SimilarTeam(many=True)
    kind = serializers.ChoiceField(["identical", "close", "shared", "constant"])
    text = serializers.CharField()


class DebriefView(SeatView):
    role = Role.VISITOR

    @operation("debrief.read", "The class's debrief, once revealed", gives=Debrief)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond(Debrief, debriefs.overview(self.seat))


class ChartView(SeatView):
    role = Role.VISITOR

    @operation("debrief.download", "A chart as SVG or PNG, or its data as CSV", gives=FILE)
    def get(self, request: Request, slug: str, name: str) -> FileResponse:
        return responses.chart(self.seat, name)


class RetryView(SeatView):
    role = Role.ASSISTANT

    @operation("debrief.retry", "Start a failed debrief again (staff)", gives=Debrief, status=202)
    def post(self, request: Request, slug: str) -> Response:
        actions.retry(self.seat)
        return self.respond(Debrief, debriefs.overview(self.seat), 202)


class TeamDebriefView(SeatView):
    role = Role.PARTICIPANT

    @operation("debrief.team", "A team's look back (that team, and staff)", gives=TeamDebrief)
    def get(self, request: Request, slug: str, team_id: int) -> Response:
        return self.respond(TeamDebrief, hindsight.look_back(self.seat, team_id))


class SimilarView(SeatView):
    role = Role.ASSISTANT

    @operation("debrief.similar", "Teams whose finals are unusually alike (staff)", lists=Likeness)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(debriefs.similar(self.seat), Likeness)


class NotebookView(SeatView):
    role = Role.PARTICIPANT

    @operation("competitions.notebook", "The starter notebook", gives=FILE)
    def get(self, request: Request, slug: str) -> FileResponse:
        return responses.starter(request, self.seat, now=self.now)


urlpatterns = [
    route("debrief/", DebriefView, "debrief"),
    route("debrief/files/<str:name>", ChartView, "debrief_file"),
    route("debrief/retry/", RetryView, "retry_debrief"),
    route("debrief/teams/<int:team_id>/", TeamDebriefView, "team_debrief"),
    route("similar/", SimilarView, "similar"),
    route(downloads.NOTEBOOK, NotebookView, "notebook"),
]
