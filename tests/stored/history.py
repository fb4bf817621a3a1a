"""What a stored data folder has been through. Everything is done by the real actions."""

import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import attachments, drafts, repairs, submissions, teams
from competition.courses.actions import enrolment, roster
from competition.grading.actions import marks, scheme_edits
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.hand_ins.actions import hand_ins
from competition.models import User
from competition.programs.jobs import runs
from scoring.metrics import Params
from tests.calls import Calls
from tests.courses.terms import Term, join
from tests.lti.platform import member
from tests.lti.visits import Linked
from tests.world import Contest, person, table, upload, work
from tests.zips import class_folders, zipped

NEVER = datetime(2199, 1, 1, tzinfo=UTC)
PROGRAM = """
import pandas as pd
test = pd.read_csv("input/test.csv")
test[["id"]].assign(label=(test.x > 0).astype(int)).to_csv("submission.csv", index=False)
"""


def lone_competitions():
    """A revealed one with its copy, and a running one with a roster."""
    done = Contest("done", max_team_size=2)
    done.join("student1", "student2", "student3")
    for place in (1, 2, 3):
        done.submit(f"student{place}", public_wrong=2 * place, private_wrong=9 - 2 * place)
    done.submit("student1", "not predictions")
    done.merge("student2", "student3")
    labels = upload(done.predictions(public_wrong=1))
    repairs.rescore(done.staff, metric="f1", params=Params(), labels=labels, reason="A typo")
    scheme_edits.save_scheme(done.staff, Scheme.single(Kind.BASELINES, points=10))
    work()
    done.reveal(debrief=True)
    drafts.copy(done.staff, slug="copied", title="Copied", closes_at=NEVER, now=timezone.now())

    running = Contest("running", ladder=True, closes_at=NEVER)
    listed = upload("Name,Student ID\nStudent One,001\nStudent Two,002\n")
    roster.apply(running.staff, roster.read_class_list(running.staff, listed))
    entry = running.competition.course.roster.get(student_id="001")
    enrolment.claim(person("student1"), entry.token, team_name="student1")
    running.submit("student1", public_wrong=12, private_wrong=12)
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"a": 1}], dtype=object))
    extras = {"Notes.md": "Read this.", "weights.bin": bytes(range(256))}
    extras["vocabulary.npy"] = pickled.getvalue()
    attachments.attach(running.staff, [upload(data, name) for name, data in extras.items()])
    work()
    return running


def _graded(contest, checkpoint):
    parts = (
        SchemePart(Kind.STEPS, name="Checkpoint", at=checkpoint, steps=((0.7, 5), (0.85, 10))),
        SchemePart(Kind.LINEAR, points=60, zero_score=0.5, full_score="best"),
        SchemePart(Kind.RANK, points=20),
        SchemePart(Kind.MARKED, name="Report", points=10),
    )
    scheme_edits.save_scheme(contest.staff, Scheme(parts))


def _report(contest, number, points=None):
    seat = contest.seat(f"student{number}")
    hand_ins.hand_in(seat, [upload(f"{number} {points}", "report.pdf")], now=timezone.now())
    if points is not None:
        comment = f"Très bien, {number}"
        marks.set_mark(contest.staff, seat.team.pk, part="Report", points=points, comment=comment)


def _delete(name):
    erasure.delete_account(person("root"), person(name).pk, confirm=name)
    work()


def term(clock):
    """`regrouped` has the roster's teams and is revealed. In `formed`, students make their own."""
    User.objects.filter(pk=person("root").pk).update(is_superuser=True)
    course, numbers = Term(), range(11, 20)
    course.upload(*numbers)
    course.enrol()
    asked = {"hand_in_files": "report.pdf", "show_points": True, "max_team_size": 3}
    _regrouped(course, numbers, clock, asked)

    formed = course.add("formed", closes_at=NEVER, ladder=True, teams_fixed=False, **asked)
    _graded(formed, timezone.now() + timedelta(days=1))
    for number in (11, 12, 13, 14, 16, 17, 18):
        join(formed, number)
        formed.submit(f"student{number}", public_wrong=number - 8, private_wrong=20 - number)
    formed.merge("student11", "student12")
    _report(formed, 12, 6)
    clock.shift(timedelta(days=2))
    formed.merge("student13", "student14")
    formed.merge("student16", "student17")
    _report(formed, 13)
    formed.submit("student14", public_wrong=0, private_wrong=1)
    clock.shift(timedelta(days=1))
    teams.leave(formed.seat("student12"), now=timezone.now())
    wrong_file = formed.submit("student16", public_wrong=1)
    repairs.withdraw(formed.staff, wrong_file.id, reason="They asked")
    repairs.grant_attempts(formed.staff, formed.seat("student11").team.pk, attempts=2, reason="Ill")
    for name in ("student17", "student18"):
        _delete(name)


def _regrouped(course, numbers, clock, asked):
    start = timezone.now()
    late = {"late_until": start + timedelta(days=9), "late_penalty": 15}
    contest = course.add("regrouped", **late, **asked)
    _graded(contest, start + timedelta(days=2))
    course.upload(*numbers, teams="AABBCDEFG", allow_losses=True, teams_fixed=True)
    join(contest, *numbers)
    for number in (11, 12, 13, 14, 15, 17, 18):
        contest.submit(f"student{number}", public_wrong=number - 9, private_wrong=22 - number)
    for number, points in ((11, 9), (13, 4), (15, 7.5), (17, None), (17, 8)):
        _report(contest, number, points)
    clock.shift(timedelta(days=3))
    course.upload(*numbers, teams="ABBCCDEFG", allow_losses=True)
    chosen = contest.submit("student12", public_wrong=6, private_wrong=2)
    submissions.select_finals(contest.seat("student12"), [chosen.id], now=timezone.now())
    taken_back = contest.submit("student17", public_wrong=0)
    submissions.withdraw(contest.seat("student17"), taken_back.id, now=timezone.now())
    course.upload(*numbers[:-1], teams="ABBCCDEF", allow_losses=True)
    team, until = contest.seat("student11").team.pk, start + timedelta(days=8)
    repairs.extend_deadline(contest.staff, team, until=until, reason="Ill", now=timezone.now())
    clock.shift(timedelta(days=4, hours=6))
    for number in (11, 16, 17):
        contest.submit(f"student{number}", public_wrong=1, private_wrong=number - 11)
    clock.shift(timedelta(days=2))
    work(skip=())
    cheat = contest.seat("student18").team.pk
    repairs.set_disqualified(contest.staff, cheat, disqualified=True, reason="Copied")
    entry = contest.competition.course.roster.get(name="student13").pk
    override = {"entry_id": entry, "points": 77.5, "reason": "An appeal"}
    Calls("organizer", "regrouped").post("grading/overrides/", override, expect=204)
    contest.submit("student11")
    _delete("student15")
    work(skip=())


def programs():
    assert runs.probe_sandbox() == ""
    contest = Contest("programs", takes="code", closes_at=NEVER)
    contest.join("student1", "student2")
    crashes = PROGRAM + "assert len(test) < 50\n"
    for name, source in (("student1", PROGRAM), ("student2", crashes), ("student2", "1 / 0")):
        submissions.submit(contest.seat(name), upload(source, "main.py"), now=timezone.now())
        work()
    return contest


def linked_course(platform):
    platform.members = [member(number) for number in (21, 22, 23)]
    linked = Linked(platform)
    contest = linked.contest("linked")
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.STEPS, steps=((0.5, 4), (1.0, 10))))
    for name, wrong in (("student21", 0), ("student22", 5)):
        linked.enrol(name)
        contest.join(name)
        contest.submit(name, private_wrong=wrong)
    contest.reveal()
    linked.client.post("/c/linked/manage/sent/0/")
    work(skip=())
    assert platform.grades("linked") == {"s21": 10, "s22": 4}  # The third has not joined.


def conventions():
    """Running competitions whose scores rest on a convention. Return their short names."""
    rng, base = np.random.default_rng(0), table()
    rows = base[["row", "x"]]
    starts = rng.integers(1, 40, len(rows))
    centres = [f"0.{n + 30} 0.{n + 25} 0.{n + 10} 0.2" for n in starts]
    queries = rows.assign(q=np.arange(200) // 5, label=base.label)
    regions = rng.choice(["AF", "EU", "NA"], 200)
    masks = [f"{n} 4 {n + 10} 5" for n in starts]
    by_centre = Params(box_format="cxcywh")
    cases = {
        "fraud": ("f1", rows.assign(label=np.where(base.x > 1, "fraud", "legit")), {}),
        "regions": ("accuracy", rows.assign(label=regions), {"missing": ("NA",)}),
        "masks": ("dice", rows.assign(label=masks), {"pixel_order": "column"}),
        "boxes": ("map_boxes", rows.assign(label=centres), {"params": by_centre}),
        "answers": ("token_f1", rows.assign(label=[f"['in {n}', '{n}']" for n in starts]), {}),
        "queries": ("map_by_query", queries, {"query": "q", "id_column": "row"}),
        "pictures": ("accuracy", zipped(class_folders(8)), {}),
    }
    for slug, (metric, data, plan) in cases.items():
        contest = Contest(slug, data=data, metric=metric, plan=plan, closes_at=NEVER, launch=False)
        assert not contest.competition.problems, (slug, contest.competition.problems)
        Calls("organizer", slug).post("launch/", {"accept": ["target_leak", "repeated_rows"]})
        contest.join("student1")
        entry = contest.submit("student1", _middling(slug, contest.solution()))
        assert entry.public_score is not None, (slug, entry)
    return list(cases)


def _middling(slug, key):
    """Predictions that are right for every other row."""
    key = key.drop(columns="Usage")
    if slug == "queries":
        return key.groupby("q").head(2)[["q", "row"]]
    said = key.label.where(key.index % 2 == 0, key.label.iloc[0])
    forms = {"boxes": "0.9 " + said, "answers": said.str.extract(r"(in \d+)")[0]}
    return pd.DataFrame({"id": key.id, "label": forms.get(slug, said)})
