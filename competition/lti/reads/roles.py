"""The role that a launch gives, checked against the platform's list of members.

Moodle's launch calls a non-editing teacher an instructor, and a teacher who has switched role a
learner. Its list says the opposite of each.
"""

from collections.abc import Sequence

from competition.errors import Forbidden
from competition.lti.reads import members
from competition.lti.reads.launches import Launch
from competition.lti.rules.people import Person
from competition.models import Role

SWITCHED = (
    "You are on this course's staff, but the platform has sent you in another role. Nothing has "
    "changed here. Return to your normal role there, and open Shakeup again."
)
UNLISTED = (
    "The platform does not list you among this course's members. Enrol yourself there as a "
    "teacher, and open Shakeup again."
)


def needs_member_list(launch: Launch) -> bool:
    """Whether to fetch the list. Known learners skip it: a class may launch within a minute."""
    link, person = launch.link, launch.message.person
    if link is None or person.role >= Role.ASSISTANT:
        return person.role >= Role.ASSISTANT
    if link.appointments.filter(subject=person.subject).exists():
        return True
    if person.role == Role.VISITOR or person.is_test_student:
        return False
    roles = [one.role for one in members.stored_members(link) if one.subject == person.subject]
    return roles != [Role.PARTICIPANT]


def listed_role(subject: str, listed: Sequence[Person]) -> Role | None:
    found = (one for one in listed if one.subject == subject)
    return next((one.role if one.active else Role.VISITOR for one in found), None)


def confirmed_role(launch: Launch, listed: Sequence[Person]) -> Role:
    """The role to give. Raises Forbidden if the launch should neither give nor remove one."""
    link, message = launch.link, launch.message
    claimed, listed_as = message.person.role, listed_role(message.person.subject, listed)
    if claimed < Role.ASSISTANT:
        appointed = link and link.appointments.filter(subject=message.person.subject).exists()
        if appointed if listed_as is None else listed_as >= Role.ASSISTANT:
            raise Forbidden(SWITCHED)
        return claimed
    if listed_as is not None:
        return Role.ASSISTANT if listed_as == Role.PARTICIPANT else min(claimed, listed_as)
    if link and (user := launch.user) and (member := link.course.staff.filter(user=user).first()):
        return min(claimed, Role(member.role))
    if listed:
        raise Forbidden(UNLISTED)
    # Somebody has to link the course, and a platform lets only its editors pick content.
    return claimed if link is None or message.picking else Role.ASSISTANT
