"""What must hold of an upgraded competition. A trial yields what is wrong, and is rolled back."""

import csv
import io
from contextlib import contextmanager

from django.core.cache import cache
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from competition import access
from competition.core.actions import joining, ledger, repairs
from competition.core.jobs import handlers, score
from competition.core.reads import attention
from competition.courses.actions import enrolment, roster
from competition.grading.actions import overrides
from competition.grading.reads import gradebook, history
from competition.models import Evaluation, Job, Role, Standing, Status, Team, change_causes
from tests.world import person, upload

WHY = "A trial"


@contextmanager
def aside():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    cache.clear()


class Upgraded:
    def __init__(self, slug):
        self.slug = slug

    @property
    def staff(self):
        return access.seat(person("organizer"), self.slug, Role.ORGANIZER)

    @property
    def grades(self):
        return {grade.student.key: grade for grade in gradebook.for_staff(self.staff).grades}

    def work(self):
        """What waits for a worker, but for the slow debrief."""
        competition = self.staff.competition
        evaluations = Evaluation.objects.filter(revision__competition=competition)
        queues = (
            (score.evaluate, evaluations.filter(revision=F("revision__competition__revision"))),
            (handlers.run, competition.jobs.exclude(kind=Job.Kind.DEBRIEF)),
        )
        done = None
        while waiting := [
            (run, pk)
            for run, rows in queues
            for pk in sorted(rows.filter(status=Status.QUEUED).values_list("pk", flat=True))
        ]:
            if waiting == done:
                return
            for run, pk in (done := waiting):
                run(pk)

    def state(self):
        return {
            key: (one.status, one.points, one.parts, one.work, one.team.files, one.team.team_files)
            for key, one in self.grades.items()
        }

    def changed_since(self, before):
        self.work()
        now = self.state()
        return sorted(key for key in before if now.get(key) != before[key])

    def upload_roster(self, lines):
        """Return the names of those whom its preview names."""
        text = io.StringIO()
        rows = [(one.name, one.email, one.student_id, one.roster_team) for one in lines]
        csv.writer(text).writerows([("Name", "Email", "Student ID", "Team"), *rows])
        seat = self.staff
        given = roster.read_class_list(seat, upload(text.getvalue()))
        options = {"teams_fixed": seat.competition.teams_fixed, "competitions": [self.slug]}
        plan = roster.preview(seat, given, **options)
        roster.apply(seat, given, allow_drops=True, allow_losses=bool(plan.losses), **options)
        self.work()


def a_first_write_finds_nothing_to_derive(term):
    competition = term.staff.competition
    tables = (
        *(Team.every.filter(competition=competition), competition.participants),
        *(competition.submissions, competition.hand_ins, competition.points_changes),
        Standing.objects.filter(revision=competition.revision_id),
    )
    before = [list(rows.order_by("pk").values()) for rows in tables]
    with ledger.writing(competition, change_causes.by_server(WHY)) as write:
        pass
    for rows, stored in zip(tables, before, strict=True):
        now = list(rows.order_by("pk").values())
        yield from (
            f"{rows.model.__name__} {r}" for r in stored + now if (r in now) != (r in stored)
        )
    if write.ranks_changed:
        yield "the boards"


def the_organizer_is_told_whom_todays_rules_concern(term):
    competition, before, grades = term.staff.competition, term.state(), term.grades
    for pk in competition.jobs.filter(kind=Job.Kind.UPGRADE).values_list("pk", flat=True):
        handlers.run(pk)
    now, log = term.state(), " ".join(competition.events.values_list("text", flat=True))
    if changed := [grades[key].student.name for key in before if now[key] != before[key]]:
        yield from (name for name in changed if competition.revealed_at or f" {name}: " not in log)
        matters = attention.items(term.staff, now=timezone.now())
        if not any("the upgrade" in matter.text for matter in matters):
            yield "Needs attention"


def the_first_change_of_final_points_is_in_the_history(term):
    final = [(key, one) for key, one in term.grades.items() if one.final_points is not None]
    for key, grade in final[:1]:
        overrides.override(term.staff, key, points=0.01, reason=WHY, allow_above=True)
        lines = history.final_points_changes(term.staff.competition, grade.student.known_as)
        if [(line.before, line.after) for line in lines[:1]] != [(grade.points, 0.01)]:
            yield key


def a_disqualification_or_its_end_can_be_undone(term):
    before = term.state()
    teams = term.staff.competition.teams.filter(is_staff=False, participants__active=True)
    for team in teams.distinct():
        for disqualified in (not team.disqualified, team.disqualified):
            repairs.set_disqualified(term.staff, team.pk, disqualified=disqualified, reason=WHY)
        yield from term.changed_since(before)


def a_drop_can_be_undone(term):
    grades = term.grades.values()
    listed = [one.student for one in grades if one.student.entry_id and not one.student.dropped]
    if len(listed) > 1:
        before, settled = term.state(), not any(map(_is_out_of_place, grades))
        term.upload_roster(listed)
        yield from term.changed_since(before) if settled else ()
        before = term.state()
        # Of two dropped lines with one address, no list can say which is back.
        gone = {one.student.email for one in grades if one.student.dropped} - {""}
        for half in (listed[::2], listed[1::2]):
            staying = [one for one in listed if one in half or one.email in gone]
            term.upload_roster(staying)
            term.upload_roster(listed)
            yield from term.changed_since(before)


def _is_out_of_place(grade):
    """The roster, uploaded for this competition, would move or drop them."""
    student = grade.student
    if student.entry_id and student.participant_id and student.dropped == student.is_graded:
        return not student.is_staff
    team = Team.every.filter(pk=student.team_id, competition__teams_fixed=True).first()
    return bool(team and student.entry_id) and team.roster_name != student.roster_team


def an_undone_match_leaves_the_account_what_it_sent(term):
    competition = term.staff.competition
    for entry in competition.course.roster.filter(matched_at__isnull=False):
        with aside():
            own = competition.submissions.filter(author=entry.user, team=F("sender__team"))
            had = set(own.exclude(team__roster_name="").filter(sender__active=True))
            enrolment.reissue(term.staff, entry.pk, release=True)
            is_shut_out = competition.participants.filter(user=entry.user, active=False).exists()
            if not (is_shut_out or had <= set(own.all())):
                yield entry.name
            if term.grades[f"entry-{entry.pk}"].student.user_id:
                yield entry.name


def a_rescore_by_the_same_labels_changes_no_points(term):
    competition, before = term.staff.competition, term.grades
    # The Ladder is run again, and the files of deleted teams are out of reach.
    if competition.ladder or competition.openings.filter(deleted_team__isnull=False).exists():
        before = {key: one for key, one in before.items() if one.override or not one.assessment}
    task = competition.revision.task
    job = repairs.rescore(
        term.staff, metric=task.metric_name, params=task.params, labels=None, reason=WHY
    )
    term.work()
    job.refresh_from_db()
    if job.status != Status.DONE and not competition.lost_files.exists():
        yield f"{job.status} {job.problems}"
    now = term.grades
    yield from (key for key, grade in before.items() if now[key].points != grade.points)


def withdrawn_files_earn_nothing(term):
    sent = term.staff.competition.submissions.filter(team__is_staff=False, withdrawn=False)
    taken_back = term.staff.competition.submissions.filter(taken_back_at__isnull=False).exists()
    for pk in sent.order_by("-pk").values_list("pk", flat=True):
        repairs.withdraw(term.staff, pk, reason=WHY)
    for key, grade in term.grades.items():
        # What a team took back itself still counts at earlier checkpoints.
        left = grade.work.on_time.get("private") if taken_back else grade.work.on_time
        if (left or grade.work.late) and not grade.student.deleted_team:
            yield key


def a_new_account_goes_on_with_a_deleted_ones_work(term):
    competition, before = term.staff.competition, term.state()
    kept = competition.participants.filter(user=None, active=True, entry__user=None)
    for place in kept.filter(entry__dropped=False):
        user = person(f"again-{place.pk}")
        enrolment.claim(user, place.entry.token)
        joining.admit(user, competition)
        if term.grades[f"entry-{place.entry_id}"].student.user_id != user.pk:
            yield place.entry.name
        yield from term.changed_since(before)


# These are tried before any worker has started.
AT_ONCE = (
    a_first_write_finds_nothing_to_derive,
    the_organizer_is_told_whom_todays_rules_concern,
    the_first_change_of_final_points_is_in_the_history,
)
REPAIRS = (
    a_disqualification_or_its_end_can_be_undone,
    a_drop_can_be_undone,
    an_undone_match_leaves_the_account_what_it_sent,
    a_rescore_by_the_same_labels_changes_no_points,
    withdrawn_files_earn_nothing,
    a_new_account_goes_on_with_a_deleted_ones_work,
)


def run(slug, *, repairs):
    term = Upgraded(slug)

    def tried(trial):
        with aside():
            return [f"{slug}: {trial.__name__}: {fault}" for fault in trial(term)]

    found = [fault for trial in AT_ONCE for fault in tried(trial)]
    if repairs:
        with aside():
            term.work()
            found += [fault for trial in REPAIRS for fault in tried(trial)]
    return found
