"""A term at one size. All that belongs to students is in proportion to their number.

The course has a competition in each state, with teams of one to four who have sent 2 to 14 files
each. A lone competition has the same students. A second course has ten revealed competitions,
in which each student is a team and has three scores without files.
"""

import hashlib
import random
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

import time_machine
from django.db import connection, transaction
from django.utils import timezone

from benchmarks import filling
from competition.accounts.actions import accounts
from competition.core.actions import announcing, attachments, repairs, standings, teams
from competition.courses.actions import courses, roster, staff
from competition.grading.actions import marks, scheme_edits
from competition.grading.rules.marks import CommonMark, MarkEdit
from competition.grading.rules.schemes import BoardChoice, Kind, Scheme, SchemePart
from competition.infra import bulk, files
from competition.models import AuditEvent, Evaluation, HandIn, Role, RosterEntry, Submission, User
from tests.world import Contest, person, table, upload, work

COURSE, LONG_COURSE = "term", "long-term"
REVEALED, CLOSED, RUNNING, DRAFT, LONE = "revealed", "closed", "running", "draft", "lone"
PASSWORD = "a long enough phrase"
REPORT, HELD_FILE = "report.pdf", "words.rds"
FIRST_NAMES = "Ada Björn Chidi Dana Émile Fatima Goran Hye-jin Inés José Kwame Łucja Mei"
LAST_NAMES = "Abe Brown Çelik Dubois Eze García Huang Ivanov Müller Nguyen O'Neil Patel"


def class_list(students, *, teams_seed=0):
    """The text of a class list. Another seed deals everybody into other teams."""
    dealing, names = random.Random(teams_seed), random.Random(0)
    order = dealing.sample(range(students), students) if teams_seed else range(students)
    sizes = (size for _ in range(students) for size in (3, 4, 2, 3, 1))
    places = (team for team, size in enumerate(sizes) for _ in range(size))
    team_of = dict(zip(order, places, strict=False))
    lines = [
        f"{names.choice(FIRST_NAMES.split())} {names.choice(LAST_NAMES.split())} {n},"
        f"student{n}@example.edu,{70000 + n},Section {n // 25},Group {teams_seed}-{team_of[n]}"
        for n in range(students)
    ]
    return "\n".join(["Name,Email,Student ID,Section,Team", *lines])


def _enrol(seat, users):
    """The last twentieth of the class has not joined."""
    roster.apply(seat, roster.read_class_list(seat, upload(class_list(len(users)))))
    entries = list(seat.course.roster.order_by("pk"))[: len(users) * 19 // 20]
    pairs = list(zip(users, entries, strict=False))
    bulk.update(RosterEntry, ["user"], [(user.pk, entry.pk) for user, entry in pairs])
    by_team = defaultdict(list)
    for user, entry in pairs:
        by_team[entry.team_name].append(user)
    return by_team


def _store(competition, subject, content):
    """Without the wait for the disk that an upload has."""
    path = files.new_path(competition, subject)
    stored = Path(files.store().path(path))
    stored.parent.mkdir(parents=True, exist_ok=True)
    stored.write_bytes(content)
    return path, len(content), hashlib.sha256(content).hexdigest()


def _play(contest, by_team, *, by_roster):
    """Every team has real files with their true scores, and most have handed in a report."""
    competition, key = contest.competition, contest.solution()
    names = list(by_team)
    for start, sent in enumerate((8, 14, 5, 2, 11)):
        some = {name: by_team[name] for name in names[start::5]}
        filling.fill(competition, some, sent, by_roster=by_roster)
    ids, labels, public = list(key.iloc[:, 0]), list(key.label), list(key.Usage == "Public")
    stored, scores = [], []
    for evaluation, pk in competition.revision.evaluations.values_list("pk", "submission"):
        skill = random.uniform(0.5, 0.95)
        guesses = [label if random.random() < skill else 1 - label for label in labels]
        lines = [f"{key.columns[0]},label", *map("{},{}".format, ids, guesses)]
        stored.append((*_store(competition, "submissions", "\n".join(lines).encode()), "p.csv", pk))
        right = sum(p and g == y for p, g, y in zip(public, guesses, labels, strict=True))
        scores.append((round(right / sum(public), 5), evaluation))
    bulk.update(Submission, ["path", "size", "sha256", "file_name"], stored)
    bulk.update(Evaluation, ["public_score"], scores)
    standings.refresh(competition.revision)
    senders = {place.team_id: place for place in competition.participants.filter(role=1)}
    for number, place in enumerate(senders.values()):
        if number % 10 != 9:
            path, size, digest = _store(competition, "hand-ins", random.randbytes(5000))
            who = {"author": place.user, "sender": place, "team": place.team, "sent_in": place.team}
            file = {"name": REPORT, "path": path, "size": size, "sha256": digest}
            competition.hand_ins.create(received_at=timezone.now(), **who, **file)


def _teach(contest):
    """Baselines, announcements, a log, a scheme with a checkpoint, and marks for most teams."""
    competition = contest.competition
    for name, wrong in (("Simple", 40), ("Strong", 15)):
        contest.submit("organizer", public_wrong=wrong, private_wrong=wrong, baseline=name)
    for number in range(10):
        announcing.announce(contest.staff, f"**Hint {number}.** Look at `x`, and [ask](/) early.")
    AuditEvent.objects.bulk_create(
        AuditEvent(competition=competition, actor=person("organizer"), text=f"Helped {place.pk}.")
        for place in competition.participants.all()
    )
    parts = (
        SchemePart(Kind.STEPS, steps=((0.5, 1),), at=competition.opens_at + timedelta(days=1)),
        SchemePart(Kind.BASELINES, points=1, baselines=("Simple", "Strong")),
        SchemePart(Kind.LINEAR, points=5, zero_score=0.5, full_score=0.95, board=BoardChoice.MEAN),
        SchemePart(Kind.RANK, points=2),
        SchemePart(Kind.MARKED, name="Report", points=5),
    )
    scheme_edits.save_scheme(contest.staff, Scheme(parts))
    edits = [
        MarkEdit(team, "", "Report", old=None, new=CommonMark(random.randint(1, 4), "Well argued."))
        for team in HandIn.objects.filter(competition=competition).values_list("team", flat=True)
    ]
    marks.enter(contest.staff, edits)


def _repair_and_merge(contest):
    """A twentieth of the teams each get attempts, an extension, and a merge."""
    competition, now = contest.competition, timezone.now()
    present = list(competition.teams.filter(is_staff=False).order_by("pk"))
    for team in present[7::20]:
        repairs.grant_attempts(contest.staff, team.pk, attempts=2, reason="An outage")
    for team in present[8::20]:
        until = competition.closes_at + timedelta(days=1)
        repairs.extend_deadline(contest.staff, team.pk, until=until, reason="Ill", now=now)
    for host, guest in zip(present[9::20], present[10::20], strict=False):
        first, second = (contest.seat(t.participants.first().user.username) for t in (host, guest))
        teams.accept(second, teams.invite(first, guest.name, now=now).pk, now=now)


def _long_course(students):
    seat = courses.create(person("organizer"), slug=LONG_COURSE, title="A long term")
    users = filling.enrol(seat.course, students)
    for number in range(10):
        contest = Contest(f"task{number}", course=LONG_COURSE, show_points=True)
        contest.reveal()
        contest.competition.jobs.all().delete()  # The debrief would need files.
        filling.fill(contest.competition, {user.username: [user] for user in users}, 3)
        filling.score_privately(contest.competition)
        filling.grade(contest)


def _contest(slug, **more):
    shared = {"max_team_size": 8, "daily_limit": 20, "show_points": True, "hand_in_files": REPORT}
    return Contest(slug, data=table(1000), **{"course": COURSE, **shared, **more})


def _term(students, clock):
    token = accounts.setup_token()
    accounts.create_administrator(token, username="administrator", password=PASSWORD)
    seat = courses.create(person("organizer", organizer=True), slug=COURSE, title="A term")
    users = User.objects.bulk_create(User(username=f"student{n}") for n in range(students))
    contests = {slug: _contest(slug) for slug in (REVEALED, RUNNING)}
    contests |= {CLOSED: _contest(CLOSED, hold_reveal=True), LONE: _contest(LONE, course="")}
    draft = _contest(DRAFT, launch=False)
    attachments.attach(draft.staff, [upload(b"X\n\0\0\0\3", HELD_FILE)])
    for owner in (contests[LONE].staff, seat):
        by_team = _enrol(owner, users)
        staff.accept(
            person("assistant"), staff.invite(owner, Role.ASSISTANT).token, now=timezone.now()
        )
        staff.invite(owner, Role.ASSISTANT)
    seat.course.competitions.update(roster_only=False)
    seat.course.competitions.filter(slug=RUNNING).update(teams_fixed=False)
    clock.shift(timedelta(days=4))
    for slug, contest in contests.items():
        _play(contest, by_team, by_roster=slug != RUNNING)
        _teach(contest)
    _repair_and_merge(contests[RUNNING])
    contests[CLOSED].close()
    contests[REVEALED].reveal(debrief=True)


def build(students):
    random.seed(students)
    with time_machine.travel(timezone.now() - timedelta(days=5)) as clock, transaction.atomic():
        _term(students, clock)
        _long_course(students)
    work()
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
