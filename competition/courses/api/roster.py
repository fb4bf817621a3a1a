"""The roster and the invitations."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.api.shared_serializers import Competition
from competition.core.reads import students
from competition.core.reads.students import Progress
from competition.core.responses import generated
from competition.courses.actions import class_lists, enrolment, roster
from competition.courses.api.owner_routes import OwnerView, describe_joined, routes
from competition.courses.reads import invitations
from competition.courses.rules.columns import FIELDS
from competition.http.api_fields import (
    Input,
    Link,
    OneOrMany,
    OptionalBoolean,
    OptionalText,
    Output,
    UploadField,
)
from competition.http.api_views import FILE, View, no_content, operation
from competition.infra import links
from competition.models import Role
from competition.models.fields import LARGEST_ID
from competition.owners import owner_of


class ColumnChoice(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        chosen = super().to_internal_value(data)
        if not isinstance(chosen, dict) or not all(isinstance(c, str) for c in chosen.values()):
            raise serializers.ValidationError('Give an object such as {"email": "Contact"}.')
        return chosen


class RosterUpload(Input):
    file = UploadField(help_text="The whole class: a Canvas or Moodle export, or any sheet.")
    encoding = OptionalText(help_text="The text's encoding, where it is not Unicode.")
    columns = ColumnChoice(
        required=False,
        help_text=f'JSON: the heading, or "" for none, of any of {", ".join(FIELDS)}.',
    )
    mail_domain = OptionalText(help_text="A student with a login and no address gets login@domain.")
    dry_run = OptionalBoolean(default=False, help_text="Only show what would change.")
    allow_drops = OptionalBoolean(help_text="Needed to drop most of the class.")
    allow_losses = OptionalBoolean(
        help_text="Needed to change what counts for a student: see `losses`."
    )
    roster_only = OptionalBoolean(help_text="The first roster turns it on.")
    teams_fixed = OptionalBoolean(help_text="The first team column turns it on.")
    competitions = OneOrMany(
        child=serializers.CharField(),
        required=False,
        help_text="Which of the course's competitions take the list's teams and the two settings.",
    )


class RosterChange(Output):
    name = serializers.CharField(source="values.name")
    email = serializers.CharField(source="values.email")
    student_id = serializers.CharField(source="values.student_id")
    section = serializers.CharField(source="values.section")
    team = serializers.CharField(source="values.team")
    changes = serializers.ListField(source="differences", child=serializers.CharField())


class LeftOutLine(Output):
    line = serializers.IntegerField()
    name = serializers.CharField()
    reason = serializers.CharField()


class RosterLoss(Output):
    name = serializers.CharField()
    student_id = serializers.CharField()
    changes = serializers.ListField(child=serializers.CharField())


class RosterChanges(Output):
    applied = serializers.BooleanField()
    summary = serializers.CharField(source="plan.summary")
    course = serializers.CharField(allow_null=True, help_text="Whose roster it is, if shared.")
    competitions = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(source="plan.notes", child=serializers.CharField())
    columns = serializers.DictField(source="plan.columns", child=serializers.CharField())
    ignored_columns = serializers.ListField(child=serializers.CharField())
    left_out = LeftOutLine(many=True)
    added = RosterChange(source="plan.added", many=True)
    changed = RosterChange(source="plan.changed", many=True)
    restored = RosterChange(source="plan.restored", many=True)
    dropped = RosterChange(source="plan.dropped", many=True)
    unchanged = serializers.IntegerField()
    drops_most = serializers.BooleanField(source="plan.drops_most")
    losses = RosterLoss(
        source="plan.losses",
        many=True,
        help_text="Those whose score, finals, extension or disqualification changes.",
    )


class RosterStudent(Output):
    entry_id = serializers.IntegerField(allow_null=True, help_text="Null if not on the roster.")
    name = serializers.CharField()
    email = serializers.CharField()
    student_id = serializers.CharField()
    section = serializers.CharField()
    roster_team = serializers.CharField()
    mailed_at = serializers.DateTimeField(allow_null=True)
    user_id = serializers.IntegerField(allow_null=True)
    username = serializers.CharField()
    team_id = serializers.IntegerField(allow_null=True)
    team = serializers.CharField()
    status = serializers.ChoiceField([str(kind) for kind in Progress])
    submissions = serializers.IntegerField()


class Reissue(Input):
    release = OptionalBoolean(help_text="Shut out the account that used the link, or undo a match.")


class AccountMatch(Input):
    user_id = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)


class Mailing(Input):
    again = OptionalBoolean(help_text="Also to those who were mailed before and have not joined.")


class Mailed(Output):
    count = serializers.IntegerField()


class Claim(Input):
    token = serializers.SlugField(help_text="The last part of the invitation's link.")
    team_name = OptionalText()


class RosterView(OwnerView):
    role = Role.ASSISTANT

    @operation(
        "course.students", "The roster, and who else has joined (staff)", lists=RosterStudent
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(students.in_class(self.seat), RosterStudent)

    @operation(
        "course.upload_roster",
        "Apply or preview a class list (organizer)",
        takes=RosterUpload,
        gives=RosterChanges,
    )
    def post(self, request: Request, slug: str) -> Response:
        self.seat.require(Role.ORGANIZER)
        asked = self.parse_body(RosterUpload)
        file = class_lists.load(self.seat, asked.pop("file"), encoding=asked.pop("encoding", ""))
        given = class_lists.interpret(
            file, assigned=asked.pop("columns", None), mail_domain=asked.pop("mail_domain", "")
        )
        dry_run = asked.pop("dry_run")
        if dry_run:
            fixed, chosen = asked.get("teams_fixed"), asked.get("competitions")
            plan = roster.preview(self.seat, given, teams_fixed=fixed, competitions=chosen)
        else:
            class_lists.require_legible(file, given)
            plan = roster.apply(self.seat, given, **asked)
        shown = {"applied": not dry_run, "plan": plan, "unchanged": len(plan.unchanged)}
        shown |= {"ignored_columns": given.ignored_columns, "left_out": given.left_out}
        course = owner_of(self.seat.course).shared_course
        shown["course"] = course.slug if course else None
        shown["competitions"] = [competition.slug for competition in plan.applies_to]
        return self.respond(RosterChanges, shown)


class ReissueView(OwnerView):
    @operation("course.reissue", "Replace a student's link (organizer)", takes=Reissue, gives=Link)
    def post(self, request: Request, slug: str, entry_id: int) -> Response:
        entry = enrolment.reissue(self.seat, entry_id, **self.parse_body(Reissue))
        return self.respond(
            Link, {"link": invitations.link(entry, base_url=links.base_url(request))}
        )


class MatchView(OwnerView):
    @operation(
        "course.match", "Say which account is this student's (organizer)", takes=AccountMatch
    )
    def post(self, request: Request, slug: str, entry_id: int) -> Response:
        enrolment.assign(self.seat, entry_id, **self.parse_body(AccountMatch))
        return no_content()


class MailMergeView(OwnerView):
    @operation("course.invitations", "Links of those who have not joined (organizer)", gives=FILE)
    def get(self, request: Request, slug: str) -> HttpResponse:
        return generated.sheet(invitations.mail_merge(self.seat, base_url=links.base_url(request)))


class MailView(OwnerView):
    @operation(
        "course.mail", "Mail the invitations (organizer)", takes=Mailing, gives=Mailed, status=202
    )
    def post(self, request: Request, slug: str) -> Response:
        count = enrolment.mail_invitations(self.seat, **self.parse_body(Mailing))
        return self.respond(Mailed, {"count": count}, 202)


class ClaimView(View):
    @operation(
        "course.accept",
        "Join a competition or a course with a personal link",
        takes=Claim,
        gives=Competition,
    )
    def post(self, request: Request) -> Response:
        seat = enrolment.claim(self.user, **self.parse_body(Claim))
        return Response(describe_joined(seat, now=self.now))


urlpatterns = [
    *routes("roster/", RosterView, "roster"),
    *routes("roster/<int:entry_id>/reissue/", ReissueView, "reissue_invitation"),
    *routes("roster/<int:entry_id>/match/", MatchView, "match_student"),
    *routes("invitations.csv", MailMergeView, "mail_merge"),
    *routes("invitations/mail/", MailView, "mail_invitations"),
    path("roster/accept/", ClaimView.as_view(), name="accept_roster_invitation"),
]
