from datetime import timedelta

import pytest
from django.utils import timezone

from competition.models import ApiToken
from competition.prepared import prepared
from tests.world import person


def tokens(*, name, since):
    found = ApiToken.objects.filter(
        user__username=name, created_at__gte=since, user__is_active=True
    )
    return found.select_related("user").order_by("pk")


@pytest.mark.django_db
def test_a_prepared_query_gives_what_its_queryset_gives_whatever_came_before():
    now, rows = timezone.now(), prepared(tokens)
    sizes = []
    for age, owner in enumerate(["ada", "bo", "ada", "ada"]):
        made = now - timedelta(microseconds=age)
        ApiToken.objects.create(user=person(owner), digest=str(age), created_at=made)
        for name in ("ada", "bo", "ada' OR '%s' = '"):
            asked = {"since": now - timedelta(microseconds=2), "name": name}
            found = [(row.pk, row.created_at, row.user.username) for row in rows(**asked)]
            assert found == list(tokens(**asked).values_list("pk", "created_at", "user__username"))
            sizes.append(len(found))

    assert sizes == [1, 0, 0, 1, 1, 0, 2, 1, 0, 2, 1, 0]
