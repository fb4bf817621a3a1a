"""Reading invitations. A link's holder can become that student, so only organizers see links."""

from django.db.models import Q, QuerySet
from django.urls import reverse

from competition.access import AnySeat, Viewer
from competition.core.rules.sorting import alphabetical
from competition.errors import Conflict, Forbidden, NotFound, SignInRequired
from competition.infra import sheets
from competition.infra.sheets import Sheet
from competition.models import Course, Job, KeptLink, Role, RosterEntry
from competition.owners import owner_of


def waiting(course: Course) -> QuerySet[RosterEntry]:
    """The students who have yet to accept their invitation or, in a lone competition, to join."""
    listed = (
        course.roster.filter(dropped=False)
        .exclude(user=None, participants__isnull=False)
        .order_by("pk")
    )
    return owner_of(course).not_joined(listed)


def unmailed(course: Course) -> QuerySet[RosterEntry]:
    return waiting(course).filter(mailed_at=None).exclude(email="")


def last_mailing(course: Course) -> Job | None:
    own = Q(competition__course=course) | Q(payload__course=course.pk)
    return Job.objects.filter(own, kind=Job.Kind.INVITE).order_by("pk").last()


def link(entry: RosterEntry, *, base_url: str) -> str:
    return base_url + reverse("invitation", args=[entry.token])


def entry(seat: AnySeat, entry_id: int) -> RosterEntry:
    seat.require(Role.ORGANIZER)
    if found := seat.course.roster.filter(pk=entry_id).select_related("user").first():
        return found
    raise NotFound("There is no such student on the roster.")


def mail_merge(seat: AnySeat, *, base_url: str) -> Sheet:
    seat.require(Role.ORGANIZER)
    header = ["name", "email", "student_id", "section", "team", "link", "login"]
    rows = [
        [e.name, e.email, e.student_id, e.section, e.team_name, link(e, base_url=base_url), e.login]
        for e in sorted(waiting(seat.course), key=lambda e: alphabetical(e.name))
    ]
    return sheets.as_csv(f"{seat.subject.slug}-invitations.csv", [header, *rows])


def entry_for_link(token: str, viewer: Viewer) -> RosterEntry:
    """The entry that this link opens for this viewer. The link stays usable."""
    kept = KeptLink.objects.filter(token=token).first()
    entries = RosterEntry.objects.filter(
        Q(pk=kept.entry_id) if kept else Q(token=token) | Q(spent_token=token)
    )
    found = entries.select_related("course").first() if token else None
    if found is None or (found.user_id is None and (kept.spent if kept else found.token != token)):
        raise NotFound("This link is incomplete or has been replaced. Ask your instructor.")
    if found.user_id not in (None, viewer.pk):
        if not viewer.is_authenticated:
            raise SignInRequired
        raise Conflict(
            "This invitation belongs to another account. Sign in with that one, "
            "or ask your instructor for a new link."
        )
    owner = owner_of(found.course)
    if found.dropped:
        raise Forbidden(f"You are no longer on this {owner.noun}'s roster. Ask your instructor.")
    if not owner.links_work():
        raise Forbidden("This competition is not launched yet. Keep the link and come back.")
    return found
