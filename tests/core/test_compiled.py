"""A compiled query gives what the ORM gives, also the second time and with other values."""

from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F, Value
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.models import (
    Competition,
    Job,
    Participant,
    StaffInvitation,
    Standing,
    Status,
    Team,
    compiled,
)

pytestmark = pytest.mark.django_db


def columns(row):
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def test_the_function_is_not_called_again_for_new_values(contest):
    built = []

    @compiled.rows
    def teams(name, *, competition_id):
        built.append(name)
        return Team.objects.filter(name=name, competition=competition_id)

    first, second = (contest.join(name).team for name in ("ann", "bob"))
    assert teams(first.name, competition_id=contest.competition.pk) == [first]
    built.clear()

    assert teams(second.name, competition_id=contest.competition.pk) == [second]
    assert teams(second.name, competition_id=0) == []
    assert not built


def test_instances_come_with_their_relations_and_converted_values(
    contest, django_assert_num_queries
):
    def build(user_id):
        return Participant.objects.filter(user=user_id).select_related("competition__revision")

    places = compiled.rows(build)
    for name in ("ann", "bob"):
        user_id = contest.join(name).user.pk
        [expected] = build(user_id)
        with django_assert_num_queries(1):
            [found] = places(user_id)
            assert columns(found) == columns(expected)
            assert columns(found.competition) == columns(expected.competition)
            assert columns(found.competition.revision) == columns(expected.competition.revision)


def test_times_are_compared_whatever_their_zone(contest):
    @compiled.rows
    def closing_by(moment):
        return Competition.objects.filter(closes_at__lte=moment).values_list("slug", "closes_at")

    closes_at = contest.competition.closes_at
    local = closes_at.astimezone(timezone.get_fixed_timezone(-300))

    assert closing_by(local - timedelta(microseconds=1)) == []
    assert closing_by(local) == [(contest.competition.slug, closes_at)]


@pytest.mark.parametrize(
    ("lookup", "values"),
    [
        ("team", [None, 0]),
        ("attempt", [0, 2**63]),
        ("status", [Status.QUEUED, Status.DONE, "queued", "done"]),
        ("due_at__isnull", [True, False]),
        ("status__in", [["queued"], ["done"], []]),
        ("progress__lt", [0, 0.5, 2.0]),
    ],
)
def test_every_kind_of_argument_means_what_it_does_to_the_orm(contest, lookup, values):
    def build(value):
        return Job.objects.filter(**{lookup: value}).order_by("pk").values_list("pk", flat=True)

    Job.objects.create(kind=Job.Kind.PURGE, due_at=timezone.now())
    ids, count = compiled.rows(build), compiled.count(build)

    for value in 2 * values:
        assert ids(value) == list(build(value))
        assert count(value) == build(value).count()


def test_a_field_that_converts_its_values_is_refused():
    @compiled.rows
    def invitations(token):
        return StaffInvitation.objects.filter(token=token)

    with pytest.raises(TypeError, match="cannot convert"):
        invitations("secret")


@pytest.mark.parametrize("queryset", [Team.objects.values(), Team.objects.annotate(one=Value(1))])
def test_other_shapes_of_rows_are_refused(queryset):
    with pytest.raises(TypeError, match="plain instances"):
        compiled.rows(queryset.all)()


def test_an_update_changes_and_counts_the_rows_that_match():
    @compiled.update
    def advance(pk, attempt, **changes):
        return Job.objects.filter(pk=pk, attempt=attempt), {"attempt": F("attempt") + 1, **changes}

    job, now = Job.objects.create(kind=Job.Kind.PURGE), timezone.now()

    assert [advance(job.pk, attempt, due_at=now) for attempt in (0, 0, 1)] == [1, 0, 1]
    assert advance(job.pk, 2, problems=["Lost."], status=Status.FAILED) == 1
    job.refresh_from_db()
    assert (job.attempt, job.due_at, job.problems, job.status) == (3, now, ["Lost."], "failed")


def test_an_inserted_row_is_stored_like_a_saved_one():
    for payload in ({"paths": ["a"]}, {}):
        job = Job(kind=Job.Kind.PURGE, payload=payload)
        compiled.insert(job)

        assert columns(Job.objects.get(pk=job.pk)) == columns(job)


def test_an_insertion_replaces_a_row_only_if_asked(contest):
    contest.join("ann")
    contest.submit("ann")
    line = Standing.objects.get()
    line.entries = 7

    with pytest.raises(IntegrityError), transaction.atomic():
        compiled.insert(line)
    compiled.upsert([line], unique=("revision", "team"))

    assert Standing.objects.get().entries == 7


@pytest.mark.django_db(transaction=True)
def test_a_lock_is_taken_and_needs_a_transaction():
    if not connection.features.has_select_for_update:
        return
    lock = compiled.rows(lambda pk: Team.objects.select_for_update(no_key=True).filter(pk=pk))

    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        lock(1)

    assert "FOR NO KEY UPDATE" in queries[0]["sql"]
    with pytest.raises(transaction.TransactionManagementError):
        lock(1)
