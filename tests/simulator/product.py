"""Carries out the simulator's steps through Shakeup's real actions and workers."""

import copy
import logging
import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np
from django.core.cache import cache
from django.db import connection, transaction
from django.db.models import F
from django.test import TestCase
from django.utils import timezone
from pydantic import TypeAdapter

from competition import access
from competition.accounts.actions import erasure
from competition.core.actions import joining, lifecycle, recovery, repairs, submissions, teams
from competition.core.jobs import handlers, leases, score, sweep
from competition.courses.actions import courses, enrolment, moving, roster, staff
from competition.errors import Refused
from competition.grading.actions import marks, overrides, scheme_edits, waivers
from competition.grading.reads import gradebook
from competition.grading.rules import schemes
from competition.hand_ins.actions import hand_ins, sheets
from competition.hand_ins.reads import mark_sheet, marking
from competition.infra import dispatch, files
from competition.lti.actions import sending
from competition.models import Evaluation, Job, Role, Status, User, lti
from scoring.metrics import Params
from tests.lti import visits
from tests.lti.platform import member
from tests.simulator.observer import grades_by_name
from tests.simulator.steps import (
    BLOCKS,
    DAY,
    DEADLINE,
    HAND_INS,
    SECOND,
    START,
    Refusal,
)
from tests.world import Contest, person, upload

WHY = "A reason"
PARTS = TypeAdapter(tuple[schemes.SchemePart, ...])
SLOW_JOBS = (Job.Kind.DEBRIEF, Job.Kind.PURGE)


class PlannedFailure(Exception):
    pass


def _crash(work):
    raise PlannedFailure


def _raise_if_unplanned(*message):
    """A worker would log its error and try again, which would hide a fault."""
    if not isinstance(error := sys.exception(), PlannedFailure):
        raise error


def _class_list(cells, *, column):
    lines = [f"{line},{line}@example.edu" + f",{team}" * column for line, team in cells.items()]
    return upload("\n".join(["Name,Email" + ",Team" * column, *lines]) + "\n")


class Product:
    """A draft that is split once. Each term launches it, inside `aside`."""

    def __init__(self, clock, slug="contest"):
        self.clock, self.slug = clock, slug
        clock.move_to(START)
        self.organizer = person("organizer", organizer=True)
        self.admin, _ = User.objects.get_or_create(username="admin", is_superuser=True)
        for course in ("course", "second"):
            courses.create(self.organizer, slug=f"{slug}-{course}", title=course)
        earlier = {"course": f"{slug}-second", "closes_at": START + DAY, "max_team_size": 4}
        self.earlier = Contest(f"{slug}-earlier", **earlier)
        contest = Contest(slug, launch=False, closes_at=DEADLINE, daily_limit=1000)
        for constant in contest.competition.submissions.all():  # Its score depends on the split.
            repairs.withdraw(contest.staff, constant.pk, reason=WHY)
        self.own_course = contest.competition.course_id
        self.key = contest.solution()
        # The ids of what steps have named, the files that no worker takes, and the lost ones.
        self.ids = {
            "file": {},
            "hand-in": {},
            "account": {},
            "place": {},
            "stalled": set(),
            "lost": {},
        }

    @contextmanager
    def aside(self):
        """Whatever happens in it is taken back."""
        kept = copy.deepcopy(self.ids)
        with transaction.atomic():
            try:
                yield
            finally:
                transaction.set_rollback(True)
                self.ids = kept
                cache.clear()

    @contextmanager
    def launched(self, setup):
        with self.aside(), ExitStack() as self.stack:
            self._launch(setup)
            yield
            connection.check_constraints()  # A commit would.

    def _launch(self, setup):
        self.clock.move_to(START)
        self.platform = None
        self.edit(
            ladder=setup.ladder,
            max_finals=setup.max_finals,
            max_team_size=setup.max_team_size,
            hold_reveal=setup.hold_reveal,
            keep_teams=setup.place == "second",
            hand_in_files="\n".join(HAND_INS),
            show_points=True,
        )
        lifecycle.launch(self.staff, now=START)
        if setup.place != "lone":
            moving.move(self.staff, f"{self.slug}-{setup.place}")

    @contextmanager
    def _committing(self):
        """What waits for a commit is run. No broker is told, since `work` finds the rows."""
        with (
            mock.patch.object(dispatch, "send", new=bool),
            mock.patch.object(leases.logger, "exception", new=_raise_if_unplanned),
            mock.patch.object(logging.root, "handlers", [logging.NullHandler()]),
            TestCase.captureOnCommitCallbacks(execute=True),
        ):
            yield

    def do(self, step):
        self.clock.move_to(step.at)
        try:
            with self._committing():
                return getattr(self, step.kind)(**step.given)
        except Refused as refusal:
            raise Refusal(refusal.detail) from None

    def work(self, *, sweeps):
        """Do what the workers would, until nothing moves."""
        evaluations = Evaluation.objects.filter(revision=F("revision__competition__revision"))
        queues = (
            (score.evaluate, evaluations.exclude(submission__in=self.ids["stalled"])),
            (handlers.run, Job.objects.exclude(kind__in=SLOW_JOBS)),
        )
        last = None
        for _ in range(50):
            waiting = [
                (run, pk)
                for run, rows in queues
                for pk in sorted(rows.filter(status=Status.QUEUED).values_list("pk", flat=True))
            ]
            with self._committing():
                if waiting and waiting != last:
                    for run, pk in waiting:
                        run(pk)
                elif sweeps:
                    # It pauses for a moment after points were stored, and our clock stands.
                    sweep.sweep(now=timezone.now() + SECOND / 4)
                    sweeps = False
                else:
                    return
            last = waiting
        raise AssertionError("The work does not come to an end.")

    # Looking things up

    @property
    def staff(self):
        return access.seat(self.organizer, self.slug)

    def _id(self, kind, name):
        if name not in self.ids[kind]:
            raise Refusal(f"There is no such {kind}.")
        return self.ids[kind][name]

    def _user(self, account, *, new=False):
        if new and account not in self.ids["account"]:
            user = person(account)
            self.ids["account"][account] = user.pk
            return user
        if user := User.objects.filter(pk=self._id("account", account), username=account).first():
            return user
        raise Refusal("The account is deleted.")

    def seat(self, account):
        seat = access.seat(self._user(account), self.slug, Role.PARTICIPANT)
        if seat.is_staff:
            raise Refusal("The account is on the staff.")
        return seat

    def _team(self, account):
        return self.seat(account).team.pk

    def _entry(self, line):
        if entry := self.staff.course.roster.filter(name=line).order_by("dropped").first():
            return entry
        raise Refusal("There is no such line.")

    def _key(self, student):
        if student.istitle():
            return f"entry-{self._entry(student).pk}"
        return f"user-{self._id('account', student)}"

    def predictions(self, wrong):
        labels = self.key.label.to_numpy().copy()
        for usage, bits in zip(("Public", "Private"), wrong, strict=True):
            for bit, rows in enumerate(np.split(np.flatnonzero(self.key.Usage == usage), BLOCKS)):
                labels[rows] ^= bits >> bit & 1
        lines = (f"{row},{label}\n" for row, label in zip(self.key.iloc[:, 0], labels, strict=True))
        return f"{self.key.columns[0]},label\n{''.join(lines)}"

    # Who takes part

    def wait(self):
        pass

    def roster(self, cells, column, applies, sets_teams):
        """Return whom the preview names."""
        seat = self.staff
        given = roster.read_class_list(seat, _class_list(cells, column=column))
        options = {"teams_fixed": sets_teams, "competitions": [self.slug] if applies else []}
        plan = roster.preview(seat, given, **options)
        roster.apply(
            seat,
            given,
            allow_drops=True,
            allow_losses=bool(plan.losses),
            roster_only=False,
            basis=plan.basis,
            **options,
        )
        return {loss.name for loss in plan.losses}

    def set_roster_teams(self, sets_teams):
        self.edit(teams_fixed=sets_teams)

    def link(self, account, line):
        entry = self._entry(line)
        if entry.user_id:
            raise Refusal("The link is spent.")
        enrolment.claim(self._user(account, new=True), entry.token)

    def join(self, account):
        joining.admit(self._user(account, new=True), self.staff.competition)

    def form_earlier_team(self, accounts):
        for account in accounts:
            joining.admit(self._user(account, new=True), self.earlier.competition)
        for account in accounts[1:]:
            self.earlier.merge(accounts[0], account)

    def match(self, account, line):
        enrolment.assign(self.staff, self._entry(line).pk, user_id=self._user(account).pk)

    def release(self, line):
        if not (entry := self._entry(line)).user_id:
            raise Refusal("No account has the line.")
        enrolment.reissue(self.staff, entry.pk, release=True)

    def set_staff(self, account, on_staff):
        if on_staff:
            user, link = self.seat(account).user, staff.invite(self.staff, Role.ASSISTANT)
            staff.accept(user, link.token, now=timezone.now())
        else:
            staff.remove(self.staff, self._user(account).pk)

    def delete_account(self, account, by_admin):
        user = self._user(account)
        if by_admin:
            erasure.delete_account(self.admin, user.pk, confirm=account)
        else:
            erasure.delete_own_account(user, confirm=account)

    def merge(self, account, other):
        now = timezone.now()
        guest = self.seat(other)
        teams.accept(guest, teams.invite(self.seat(account), guest.team.name, now=now).pk, now=now)

    def leave(self, account):
        teams.leave(self.seat(account), now=timezone.now())

    @transaction.atomic
    def move(self, lines, accounts):
        """Into a course whose roster has these lines, some of them taken by these accounts."""
        course = access.course_seat(self.organizer, f"{self.slug}-course")
        if not self.staff.course.hidden:
            raise Refusal("It is in a course.")
        if lines:
            given = roster.read_class_list(course, _class_list(dict.fromkeys(lines), column=False))
            roster.apply(course, given, roster_only=False)
        for line, account in accounts.items():
            enrolment.claim(person(account), course.course.roster.get(name=line).token)
        plan = moving.preview(self.staff, course.course.slug)
        moving.move(self.staff, course.course.slug, basis=plan.basis)
        for account in accounts.values():
            self._user(account, new=True)

    # Work

    def submit(self, account, file, wrong, fate):
        self._send(self.seat(account), file, wrong, fate)

    def add_baseline(self, file, wrong, fate):
        self._send(self.staff, file, wrong, fate, baseline=file)

    def _send(self, seat, file, wrong, fate, **more):
        sent = submissions.submit(seat, upload(self.predictions(wrong)), now=timezone.now(), **more)
        self.ids["file"][file] = sent.pk
        if fate != "scored":
            self.ids["stalled"].add(sent.pk)
        if fate not in ("scored", "waiting"):
            self.take_up(file, fate)

    def take_up(self, file, fate):
        """A worker comes to a waiting file: it is scored, the server fails, or it is lost."""
        pk = self._id("file", file)
        queued = Evaluation.objects.filter(submission=pk, status=Status.QUEUED)
        if pk not in self.ids["stalled"] or not queued:
            raise Refusal("The file does not wait.")
        self.ids["stalled"].remove(pk)
        if fate == "lost":
            path = queued[0].submission.path
            with files.store().open(path) as stored:
                self.ids["lost"][file] = stored.read()
            files.store().delete(path)
        while fate == "failed" and (evaluation := queued.all().first()):
            leases.run(evaluation, _crash)

    def score_again(self, file):
        if file in self.ids["lost"]:
            recovery.put_back(self.staff, self._id("file", file), upload(self.ids["lost"][file]))
            del self.ids["lost"][file]
        else:
            repairs.score_again(self.staff, self._id("file", file), reason=WHY)

    def select(self, account, chosen):
        ids = [self._id("file", file) for file in chosen]
        submissions.select_finals(self.seat(account), ids, now=timezone.now())

    def take_back(self, account, file):
        submissions.withdraw(self.seat(account), self._id("file", file), now=timezone.now())

    def hand_in(self, key, account, name):
        (new,) = hand_ins.hand_in(self.seat(account), [upload(key, name)], now=timezone.now())
        self.ids["hand-in"][key] = new.pk

    # Staff

    def edit(self, **settings):
        lifecycle.edit(self.staff, now=timezone.now(), **settings)

    def set_deadline(self, deadline):
        self.edit(closes_at=deadline)

    def close(self):
        lifecycle.close(self.staff, now=timezone.now())

    def set_late_window(self, until, penalty):
        self.edit(late_until=until, late_penalty=penalty)

    def set_hand_ins_due(self, until):
        self.edit(hand_in_until=until)

    def set_max_finals(self, max_finals):
        self.edit(max_finals=max_finals)

    def release_reveal(self):
        lifecycle.release_reveal(self.staff, now=timezone.now())

    def extend(self, account, until):
        team = self._team(account)
        repairs.extend_deadline(self.staff, team, until=until, reason=WHY, now=timezone.now())

    def disqualify(self, account, disqualified):
        team = self._team(account)
        repairs.set_disqualified(self.staff, team, disqualified=disqualified, reason=WHY)

    def withdraw(self, file):
        repairs.withdraw(self.staff, self._id("file", file), reason=WHY)

    def rescore(self, corrected):
        labels = upload(self.predictions(corrected))
        repairs.rescore(self.staff, metric="accuracy", params=Params(), labels=labels, reason=WHY)

    def save_scheme(self, parts):
        """A part may say what it `was` called. Return the points of the preview."""
        seat = self.staff
        saved = schemes.stored(seat.competition)
        ids = {part.name: part.id for part in saved.parts} if saved else {}
        scheme = schemes.Scheme(
            PARTS.validate_python([p | {"id": ids.get(p.get("was"))} for p in parts])
        )
        tried = grades_by_name(gradebook.for_staff(seat, trying=scheme))
        preview = {name: grade.points for name, grade in tried.items()}
        scheme_edits.save_scheme(seat, scheme)
        return preview

    def mark(self, account, part, **changed):
        marks.set_mark(self.staff, self._team(account), part=part, **changed)

    def upload_same_sheet(self):
        seat, now = self.staff, timezone.now()
        sheet = mark_sheet.write(marking.class_work(seat, now=now), "marks.csv")
        marks.enter(seat, sheets.read_sheet(seat, upload(sheet.content), now=now).changes)

    def override(self, student, points, confirmed=False):
        key = self._key(student)
        overrides.override(self.staff, key, points=points, reason=WHY, allow_above=confirmed)

    def waive(self, student, code, waived):
        key = student and self._key(student)
        waivers.waive(self.staff, code, student=key, waived=waived, reason=WHY)

    def connect(self, is_canvas):
        """Link the course to the mock platform, which knows today's students, and send to it."""
        if self.platform or (course := self.staff.course).hidden:
            raise Refusal("There is no course to link.")
        self.platform = self.stack.enter_context(visits.registered())
        self.platform.is_canvas = is_canvas
        items = f"{self.platform.url}/items?type_id=7"
        link = lti.Platform.objects.get().links.create(course=course, line_items_url=items)
        for entry in course.roster.filter(dropped=False):
            link.students.create(entry=entry, subject=entry.name)
            self.platform.members.append(member(entry.pk, user_id=entry.name))
        seat = access.course_seat(self.organizer, course.slug)
        sending.set_automatic(seat, on=True, now=timezone.now())
