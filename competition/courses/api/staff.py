"""The staff, staff invitations, and password-reset links for students."""

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.accounts.actions import passwords
from competition.accounts.api.accounts import AdministratorView
from competition.core.api import shared_serializers
from competition.core.api.shared_serializers import Competition
from competition.courses.actions import staff
from competition.courses.api.owner_routes import OwnerView, describe_joined, routes
from competition.courses.reads import staff_links
from competition.http.api_fields import Input, Link, Output
from competition.http.api_views import View, no_content, operation, route
from competition.infra import links
from competition.models import Role


class WithRole(Output):
    role = serializers.SerializerMethodField()

    def get_role(self, holder: staff_links.Colleague | staff_links.StaffLink) -> str:
        return Role(holder.role).name.lower()


class StaffMember(WithRole):
    user_id = serializers.IntegerField()
    username = serializers.CharField()


class StaffInvitation(WithRole):
    id = serializers.IntegerField()
    token = serializers.CharField()
    link = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_link(self, invitation: staff_links.StaffLink) -> str:
        return links.absolute(self.context["view"].request, "join_staff", invitation.token)


class Appointment(Input):
    role = serializers.ChoiceField(["assistant", "organizer"])


class Acceptance(Input):
    token = serializers.CharField(help_text="The last part of the invitation's link.")


class MembersView(OwnerView):
    @operation("staff.list", "The staff (organizer)", lists=StaffMember)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(staff_links.staff(self.seat), StaffMember)


class MemberView(OwnerView):
    @operation("staff.remove", "Remove somebody from the staff (organizer)")
    def delete(self, request: Request, slug: str, user_id: int) -> Response:
        staff.remove(self.seat, user_id)
        return no_content()


class InvitationsView(OwnerView):
    @operation("staff.invitations", "Open invitations (organizer)", lists=StaffInvitation)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(staff_links.still_open(self.seat, now=self.now), StaffInvitation)

    @operation(
        "staff.invite",
        "Make a single-use invitation (organizer)",
        takes=Appointment,
        gives=StaffInvitation,
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        role = Role[self.parse_body(Appointment)["role"].upper()]
        return self.respond(StaffInvitation, staff.invite(self.seat, role), 201)


class InvitationView(OwnerView):
    @operation("staff.revoke", "Revoke an invitation (organizer)")
    def delete(self, request: Request, slug: str, invitation_id: int) -> Response:
        staff.revoke_invitation(self.seat, invitation_id)
        return no_content()


class AcceptView(View):
    @operation("staff.accept", "Accept an invitation", takes=Acceptance, gives=Competition)
    def post(self, request: Request) -> Response:
        seat = staff.accept(self.user, now=self.now, **self.parse_body(Acceptance))
        return Response(describe_joined(seat, now=self.now))


class ResetLinkView(OwnerView):
    role = Role.ASSISTANT

    @operation("staff.reset_link", "A password-reset link for a student (staff)", gives=Link)
    def post(self, request: Request, slug: str, user_id: int) -> Response:
        token = passwords.token_from_staff(self.seat, user_id)
        return self.respond(Link, {"link": links.absolute(request, "reset_password", token)})


class TakeOverView(AdministratorView):
    @operation("administration.take_over", "Become a competition's organizer", gives=Competition)
    def post(self, request: Request, slug: str) -> Response:
        seat = staff.take_over(self.user, slug)
        return self.respond(Competition, shared_serializers.competition_data(seat, now=self.now))


urlpatterns = [
    route("take-over/", TakeOverView, "take_over"),
    *routes("staff/", MembersView, "staff"),
    *routes("staff/<int:user_id>/", MemberView, "staff_member"),
    *routes("staff/invitations/", InvitationsView, "staff_invitations"),
    *routes("staff/invitations/<int:invitation_id>/", InvitationView, "staff_invitation"),
    path("staff/accept/", AcceptView.as_view(), name="accept_staff_invitation"),
    *routes("participants/<int:user_id>/reset-link/", ResetLinkView, "reset_link"),
]
