"""Every page and call still answers where a place has no account, or a team has no students."""

from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import lifecycle
from competition.courses.actions import enrolment, roster
from competition.hand_ins.actions import hand_ins
from competition.hand_ins.reads.receipts import class_statuses
from competition.models import Team
from tests.site.routes import table
from tests.site.routes.walk import Scene, routes
from tests.world import later, person, upload, work

GONE = ("gone-alone", "gone-mate", "gone-listed")


def regroup(contest, **teams):
    lines = [f"Student {name},{name}@example.edu,{team}" for name, team in teams.items()]
    given = roster.read_class_list(contest.staff, upload("\n".join(["Name,Email,Team", *lines])))
    roster.apply(contest.staff, given, roster_only=False, teams_fixed=True, allow_losses=True)


def answers(scene):
    for route in (route for route in routes() if not route.borrowed):
        clients = scene.callers if route.name.startswith("api:") else scene.browsers
        method = "POST" if route.name.startswith("api:kaggle_") else "GET"
        for address in scene.addresses(route) if method in route.methods else ():
            for role in (table.PARTICIPANT, table.ORGANIZER, table.ADMINISTRATOR):
                if role in route.admits(method):
                    yield address, scene.ask(clients[role], method, address, route)


def test_no_answer_fails_or_names_a_deleted_account(db, noon):
    scene = Scene()
    scene.play()
    contest, now = scene.contest, timezone.now()
    for name in (*GONE, "dropped", "staying"):
        hand_ins.hand_in(contest.join(name), [upload(name[-1])], now=now)
        contest.submit(name, public_wrong=len(name))
    contest.merge(table.PARTICIPANT, "gone-mate")
    regroup(contest, one="", two="Owls", three="Larks", four="")
    for email, name in (("two", "gone-listed"), ("three", "dropped"), ("four", "staying")):
        entry = contest.competition.course.roster.get(email__startswith=email)
        enrolment.claim(person(name), entry.token)
    regroup(contest, one="", two="Owls", four="Larks")
    for name in GONE:
        erasure.delete_account(person(table.ADMINISTRATOR), person(name).pk, confirm=name)
    assert Team.every.filter(retired=True).exists()
    scene.values["team_id"] = contest.seat(table.PARTICIPANT).team.pk

    found = list(answers(scene))
    contest.close()
    with later(minutes=1):
        lifecycle.release_reveal(contest.staff, now=timezone.now())
        work(skip=())
        found += answers(scene)

    assert len(contest.board("private")) == 5
    assert [address for address, answer in found if answer.status >= 500] == []
    # The audit log is kept as it was written.
    naming = [address for address, answer in found if "gone-" in str(answer.body)]
    assert [address for address in naming if not address.endswith("/log/")] == []


def test_no_hand_in_is_asked_of_a_deleted_account(contest):
    lifecycle.edit(contest.staff, hand_in_files="report.pdf", now=timezone.now())
    contest.join("ann", "bob")

    erasure.delete_own_account(person("bob"), confirm="bob")

    assert [due.team for due in class_statuses(contest.staff, now=timezone.now())] == ["ann"]
