"""The public and the private board."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.reads.boards import Board, Part
from competition.http.api_fields import Output, PlainRows, Shape, shared
from competition.http.api_protocol import PlainJSONRenderer
from competition.http.api_views import Page, Paging, SeatView, operation, route
from competition.models import Role


class PublicRow(Output):
    rank = serializers.IntegerField()
    team = serializers.CharField()
    score = serializers.FloatField()
    team_id = serializers.IntegerField()
    entries = serializers.IntegerField()
    submission_id = serializers.IntegerField()
    received_at = serializers.DateTimeField()

    class Meta:
        list_serializer_class = PlainRows


class PrivateRow(PublicRow):
    """The 95% intervals are null until the debrief is ready."""

    public_rank = serializers.IntegerField()
    public_score = serializers.FloatField()
    move = serializers.IntegerField(help_text="Places gained since the public board.")
    score_low = serializers.FloatField(allow_null=True)
    score_high = serializers.FloatField(allow_null=True)
    rank_low = serializers.IntegerField(allow_null=True)
    rank_high = serializers.IntegerField(allow_null=True)
    near_winner = serializers.BooleanField(help_text="Rank 1 is among its plausible ranks.")


class Baseline(Output):
    name = serializers.CharField()
    score = serializers.FloatField()
    submission_id = serializers.IntegerField()


class Correction(Output):
    at = serializers.DateTimeField()
    text = serializers.CharField()


class BoardNotes(Output):
    baselines = Baseline(many=True)
    corrections = Correction(many=True)
    noise = serializers.FloatField(allow_null=True, help_text="A smaller difference is chance.")
    drawn_by = serializers.CharField(
        help_text="What the statistics take as independent: rows, groups or time (in blocks)."
    )


class PublicBoard(Page, BoardNotes):
    results = PublicRow(many=True)
    own = PublicRow(allow_null=True)


class PrivateBoard(Page, BoardNotes):
    results = PrivateRow(many=True)
    own = PrivateRow(allow_null=True)


class BoardView(SeatView):
    role = Role.VISITOR
    renderer_classes = (PlainJSONRenderer,)

    def show(self, part: Part, row: Shape) -> Response:
        board = Board(self.seat, part)
        own = board.row_of(self.seat.team.pk) if self.seat.participant else None
        notes = {"baselines": board.baselines(), **vars(board.notes())}
        response = self.respond_page(board, row)
        response.data.update(shared(BoardNotes).to_representation(notes))
        response.data["own"] = own and shared(row).to_representation(own)
        return response


class PublicBoardView(BoardView):
    @operation("boards.public", "The public board", query=Paging, gives=PublicBoard)
    def get(self, request: Request, slug: str) -> Response:
        return self.show(Part.PUBLIC, PublicRow)


class PrivateBoardView(BoardView):
    @operation(
        "boards.private", "The private board, once revealed", query=Paging, gives=PrivateBoard
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.show(Part.PRIVATE, PrivateRow)


urlpatterns = [
    route("leaderboard/public/", PublicBoardView, "public_board"),
    route("leaderboard/private/", PrivateBoardView, "private_board"),
]
