"""Grading: the cause of a write, as a student's history of points stores it."""

from dataclasses import dataclass

from competition.models import User


@dataclass(frozen=True)
class ChangeCause:
    """Why points change. Students read `text`, so it names nobody and quotes no reason of staff."""

    text: str
    actor_id: int | None
    # Shown in place of the actor if there is none, or their account is deleted.
    unnamed: str


def by_staff(user: User, text: str) -> ChangeCause:
    return ChangeCause(text, user.pk, "a deleted account")


def by_student(text: str) -> ChangeCause:
    return ChangeCause(text, None, "a student")


def by_server(text: str) -> ChangeCause:
    return ChangeCause(text, None, "the server")
