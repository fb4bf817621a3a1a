"""Why a write was made, as the history of points stores it."""

from dataclasses import dataclass

from competition.models import User


@dataclass(frozen=True)
class ChangeCause:
    """Why points change. Students read the text, so it names nobody and gives no reason."""

    text: str
    actor_id: int | None
    unnamed: str


def by_staff(user: User, text: str) -> ChangeCause:
    return ChangeCause(text, user.pk, "a deleted account")


def by_student(text: str) -> ChangeCause:
    return ChangeCause(text, None, "a student")


def by_server(text: str) -> ChangeCause:
    return ChangeCause(text, None, "the server")
