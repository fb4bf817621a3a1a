"""allauth's sign-in backend, with the query that every signed-in request runs prepared."""

from allauth.account.auth_backends import AuthenticationBackend
from django.db.models import QuerySet

from competition.models import User
from competition.prepared import prepared


@prepared
def _active(*, pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active(pk=user_id)), None)
