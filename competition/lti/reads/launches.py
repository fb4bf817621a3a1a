"""A verified launch, with the account and the linked course that belong to it."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from competition.lti.rules.people import Person
from competition.models import User
from competition.models.lti import CourseLink, Platform


class DeepLinkRequest(BaseModel, frozen=True):
    """A platform's request to pick a competition for an assignment."""

    return_url: str
    data: Any = None
    takes_any_maximum: bool = False

    def takes(self, maximum: float) -> bool:
        """Whether a column may have this maximum. By default Moodle takes only 1, 2, … 100."""
        return self.takes_any_maximum or maximum in range(1, 101)


class Message(BaseModel, frozen=True):
    """The claims of a launch that Shakeup uses. `PlatformLaunch` stores them."""

    person: Person
    deployment_id: str
    context_id: str
    context_title: str
    # The short name that deep linking left in the assignment.
    competition: str
    members_url: str
    line_items_url: str
    line_item_url: str
    picking: DeepLinkRequest | None


@dataclass(frozen=True)
class Launch:
    platform: Platform
    nonce: str
    # The digest of a cookie of the browser that began it.
    browser: str
    message: Message

    @property
    def user(self) -> User | None:
        return User.objects.filter(
            platform_identities__issuer=self.platform.issuer,
            platform_identities__subject=self.message.person.subject,
        ).first()

    @property
    def link(self) -> CourseLink | None:
        return self.platform.links.filter(context_id=self.message.context_id).first()
