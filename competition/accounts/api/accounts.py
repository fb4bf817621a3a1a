"""One's own account and tokens, and the administrator's calls."""

from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.accounts.actions import accounts, erasure, passwords
from competition.accounts.reads import export, people
from competition.core.responses import generated
from competition.http.api_fields import (
    Confirmation,
    Input,
    Link,
    OptionalBoolean,
    OptionalText,
    Output,
)
from competition.http.api_views import FILE, Paging, View, no_content, operation
from competition.infra import links


class Person(Output):
    id = serializers.IntegerField()
    username = serializers.CharField()
    organizer = serializers.BooleanField(source="is_organizer")
    administrator = serializers.BooleanField(source="is_superuser")


class MeView(View):
    @operation("account.me", "Whose token this is", gives=Person)
    def get(self, request: Request) -> Response:
        return self.respond(Person, self.user)

    @operation("account.delete", "Delete your account", query=Confirmation)
    def delete(self, request: Request) -> Response:
        erasure.delete_own_account(self.user, **self.parse_query(Confirmation))
        return no_content()


class Token(Output):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()


class NewToken(Token):
    token = serializers.CharField(help_text="Shown only now.")


class TokenName(Input):
    name = OptionalText(default="")


class TokensView(View):
    @operation("account.tokens", "Your tokens, without their secrets", lists=Token)
    def get(self, request: Request) -> Response:
        return self.respond_page(people.tokens(self.user), Token)

    @operation("account.new_token", "Create a token", takes=TokenName, gives=NewToken, status=201)
    def post(self, request: Request) -> Response:
        token, secret = accounts.create_token(self.user, **self.parse_body(TokenName))
        shown = {**Token(token).data, "token": secret}
        return Response(shown, 201, headers={"Cache-Control": "no-store"})


class TokenView(View):
    @operation("account.revoke_token", "Revoke a token")
    def delete(self, request: Request, token_id: int) -> Response:
        accounts.revoke_token(self.user, token_id)
        return no_content()


class AdministratorView(View):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        access.administrator(self.user)


class PeopleQuery(Paging):
    q = OptionalText(default="", help_text="Part of a username.")


class NewPerson(Input):
    username = serializers.CharField()
    organizer = OptionalBoolean(default=False)


class OrganizerRole(Input):
    organizer = OptionalBoolean(required=True)


class PeopleView(AdministratorView):
    @operation("administration.people", "Every account", query=PeopleQuery, lists=Person)
    def get(self, request: Request) -> Response:
        asked = self.parse_query(PeopleQuery)
        return self.respond_page(
            people.everybody(self.user, search=asked["q"]), Person, asked=asked
        )

    @operation("administration.add", "Add an account", takes=NewPerson, gives=Person, status=201)
    def post(self, request: Request) -> Response:
        return self.respond(
            Person, accounts.add_person(self.user, **self.parse_body(NewPerson)), 201
        )


class PersonView(AdministratorView):
    @operation("administration.delete", "Delete an account", query=Confirmation)
    def delete(self, request: Request, user_id: int) -> Response:
        erasure.delete_account(self.user, user_id, **self.parse_query(Confirmation))
        return no_content()


class OrganizerView(AdministratorView):
    @operation(
        "administration.set_organizer",
        "Grant or take back the organizer role",
        takes=OrganizerRole,
        gives=Person,
    )
    def put(self, request: Request, user_id: int) -> Response:
        changed = accounts.set_organizer(self.user, user_id, **self.parse_body(OrganizerRole))
        return self.respond(Person, changed)


class ResetLinkView(AdministratorView):
    @operation("administration.reset_link", "A link that sets an account's password", gives=Link)
    def post(self, request: Request, user_id: int) -> Response:
        token = passwords.token_from_administrator(self.user, user_id)
        return self.respond(Link, {"link": links.absolute(request, "reset_password", token)})


class OwnDataView(View):
    @operation("account.export", "Your own data and submissions, as a zip", gives=FILE)
    def get(self, request: Request) -> StreamingHttpResponse:
        return generated.archive(lambda: export.account_archive(self.user))


urlpatterns = [
    path("account/export.zip", OwnDataView.as_view(), name="export_account"),
    path("me/", MeView.as_view(), name="me"),
    path("tokens/", TokensView.as_view(), name="tokens"),
    path("tokens/<int:token_id>/", TokenView.as_view(), name="token"),
    path("people/", PeopleView.as_view(), name="people"),
    path("people/<int:user_id>/", PersonView.as_view(), name="person"),
    path("people/<int:user_id>/organizer/", OrganizerView.as_view(), name="organizer"),
    path("people/<int:user_id>/reset-link/", ResetLinkView.as_view(), name="person_reset_link"),
]
