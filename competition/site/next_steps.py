"""The link that an error page offers as the next step, and the top bar's sign-in link."""

from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode

from competition import access
from competition.core.pages.header import NextStep
from competition.core.reads import roster_competitions
from competition.http import pages
from competition.models import Phase, Role, User

# Pages to which a visitor is not sent back after signing in.
NOT_AFTER_SIGN_IN = ("home", "setup", "reset_password")
# When a staff button is refused, the error page links to a fresh copy of a page, since Back would
# show the outdated one. By page: the link's label, and the routes of those buttons.
PAGES_OF_BUTTONS = {
    "manage": ("See how things stand", {"remedy", "change_files", "close", "reveal", "retract"}),
    "staff": ("See the staff and its links", {"remove_staff", "revoke_staff_link"}),
    "students": (
        "Back to the students",
        {"reissue_invitation", "student_reset", "mail_invitations"},
    ),
    "roster": ("Upload the class list", {"apply_roster"}),
    "gradebook": ("Open the gradebook", {"export_gradebook", "grade", "sent_points"}),
    "lost_files": ("Back to the lost files", {"lost_files"}),
}


def sign_in_url(request: HttpRequest) -> str:
    """The sign-in page, which then leads to where the visitor was going."""
    match, target = request.resolver_match, request.GET.get("next")
    own_page = match and match.url_name not in NOT_AFTER_SIGN_IN
    if own_page and request.method == "GET" and not request.path.startswith("/accounts/"):
        target = request.get_full_path()
    return reverse("account_login") + (f"?{urlencode({'next': target})}" if target else "")


def after_refusal(request: HttpRequest, status: int, detail: str) -> NextStep | None:
    """The link for an error page. A hidden competition gets the same as a nonexistent one."""
    match = request.resolver_match
    if match is None or not hasattr(request, "user"):
        return None
    viewer, slug = request.user, match.kwargs.get("slug", "")
    if seat := getattr(request, "seat", None):
        for page, (label, buttons) in PAGES_OF_BUTTONS.items():
            if str(match.url_name).removeprefix("course_") in buttons:
                return NextStep(label, pages.url(seat, page))
        if isinstance(seat, access.CourseSeat):
            return NextStep("Back to the course", reverse("course", args=[seat.course.slug]))
    if match.url_name == "join":
        return _enter_code()
    if not isinstance(viewer, User):
        return NextStep("Sign in", sign_in_url(request))
    if match.url_name == "configure" and status == 404:
        return _latest_draft(viewer)
    if not slug:
        return None
    if not match.route.startswith("c/"):
        return _enter_code() if status == 404 else None
    if status == 404:
        return _after_not_found(viewer, slug)
    # Only somebody who may see the competition gets any other answer.
    if detail == access.NEEDS[Role.PARTICIPANT]:
        return (
            None
            if roster_competitions.dropped_from(viewer).filter(slug=slug).exists()
            else _join(slug)
        )
    return None if match.url_name == "join_public" else _back(slug)


def _after_not_found(viewer: User, slug: str) -> NextStep | None:
    if access.places_of(viewer).filter(competition__slug=slug).exists():
        return _back(slug)
    if not roster_competitions.may_concern(viewer, slug):
        return _enter_code()
    if roster_competitions.dropped_from(viewer).filter(slug=slug).exists():
        return None
    if roster_competitions.not_yet_joined(viewer).filter(slug=slug).exists():
        return _join(slug)
    return _back(slug) if access.public_competitions().filter(slug=slug).exists() else _enter_code()


def _latest_draft(viewer: User) -> NextStep:
    """Back from a new draft leads to its upload, which no longer exists. Offer the draft."""
    own = access.places_of(viewer).filter(role=Role.ORGANIZER)
    drafts = own.exclude(competition__phase__in=(Phase.LAUNCHED, Phase.DELETED))
    if place := drafts.order_by("competition").last():
        return NextStep("Open your latest draft", reverse("manage", args=[place.competition.slug]))
    return NextStep("Start a new competition", reverse("upload"))


def _enter_code() -> NextStep:
    return NextStep("Enter a join code", reverse("enter_code"))


def _join(slug: str) -> NextStep:
    return NextStep("Read the rules and join", reverse("join_public", args=[slug]))


def _back(slug: str) -> NextStep:
    return NextStep("Back to the competition", reverse("overview", args=[slug]))
