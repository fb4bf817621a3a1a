"""The zip of everything that the server holds about one person."""

import json
from collections.abc import Iterator
from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.core.serializers.json import DjangoJSONEncoder

from competition.core import hooks
from competition.core.reads import submission_archive
from competition.infra.archives import Archive, Member, OnLost, Zip
from competition.models import Competition, Phase, Role, User

Record = dict[str, Any]
ACCOUNT_FIELDS = (
    *("username", "email", "first_name", "last_name"),
    *("date_joined", "last_login", "is_organizer"),
)


def account_archive(user: User) -> Archive:
    """`account.json`, which has no secrets, and the files that the person sent."""
    person = _person(user)
    lists = {"submissions": list(_submissions(user))}
    for subject in hooks.subjects():
        lists |= subject.export_account(user)

    def chunks(on_lost: OnLost) -> Iterator[bytes]:
        packed = Zip(on_lost)
        for records in lists.values():
            for record in records:
                if isinstance(file := record.get("path"), Member):
                    record["path"] = yield from packed.send(file.stored, file.name)
        text = json.dumps(person | lists, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
        yield from packed.end("account.json", text.encode())

    return Archive("shakeup-account.zip", chunks)


def _submissions(user: User) -> Iterator[Record]:
    entered = Competition.objects.filter(pk__in=user.submissions.values("competition"))
    for competition in (
        entered.exclude(phase=Phase.DELETED).select_related("revision").order_by("pk")
    ):
        own = list(user.submissions.filter(competition=competition).order_by("pk"))
        for submission, entry in submission_archive.with_entries(competition, own):
            yield {
                "competition": entry.competition,
                "path": submission_archive.zip_member(
                    submission, folder=f"submissions/{entry.competition}"
                ),
                **{
                    name: getattr(entry, name)
                    for name in (*submission_archive.AUTHORS_FIELDS, "problems")
                },
            }


def _person(user: User) -> Record:
    return {
        "account": {name: getattr(user, name) for name in ACCOUNT_FIELDS},
        "addresses": [address.email for address in EmailAddress.objects.filter(user=user)],
        "campus": [campus.extra_data for campus in SocialAccount.objects.filter(user=user)],
        "tokens": list(user.tokens.order_by("pk").values("name", "created_at")),
        "competitions": [
            {
                "competition": place.competition.slug,
                "role": Role(place.role).label.lower(),
                "team": place.team.name,
                "joined_at": place.joined_at,
                "active": place.active,
            }
            for place in user.participants.select_related("competition", "team").order_by("pk")
        ],
    }
