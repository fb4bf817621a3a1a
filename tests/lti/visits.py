"""Coming from the platform, with Django's test client for a browser."""

from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from django.test import Client
from django.utils import timezone

from competition import access
from competition.lti.actions import launches, platforms
from competition.lti.actions.protocol import keys
from competition.lti.reads.launches import Launch, Message
from competition.lti.rules.people import Person
from competition.models import Role
from competition.models import lti as models
from tests.lti.open_edx import consumer_class
from tests.lti.platform import Platform, private_key
from tests.world import Contest, browser, person, work

PASSWORD = "a long enough phrase"


@contextmanager
def registered(**options):
    consumer_class()  # Here, and not in the platform's thread, it can skip the test.
    models.SigningKey.objects.create(private_key=private_key("tool"))
    with Platform(**options) as platform:
        urls = {f"{name}_url": f"{platform.url}/{name}" for name in ("auth", "token", "jwks")}
        row = models.Platform(issuer=platform.url, client_id="client", deployment_ids=["1"], **urls)
        platforms.save(row)
        platform.tool_keys = keys.public_key_set(now=timezone.now())
        yield platform


def link_quietly(course):
    """To a platform that offers no service, so that nothing is ever called. Return it."""
    models.SigningKey.objects.create(private_key=private_key("tool"))
    platform = models.Platform.objects.create(issuer="https://lms.invalid", client_id="client")
    student = {"subject": "1", "role": 1, "is_test_student": False, "values": {"name": "Ada"}}
    platform.links.create(course=course, context_id="1", title="ML", members=[student])
    return platform


def signed(platform, client, who, **options):
    """Log in, and return the form that the platform has the browser send."""
    onward = client.get(platform.login_url(who, **options))
    return platform.authorize(dict(parse_qsl(urlsplit(onward.url).query)))


def arrive(platform, who, client=None, **options):
    client = client or Client()
    return client.post("/lti/launch/", signed(platform, client, who, **options), follow=True)


def press(page, **fields):
    return page.client.post(page.request["PATH_INFO"], fields, follow=True)


def as_new(platform, who, **options):
    return press(arrive(platform, who, **options))


def sign_in_to_connect(page, user):
    user.set_password(PASSWORD)
    user.save()
    sign_in = press(page, connect="")
    return press(sign_in, login=user.username, password=PASSWORD, next=page.request["PATH_INFO"])


def connect(page, user):
    return press(sign_in_to_connect(page, user), confirm="")


def signed_in(page):
    return page.wsgi_request.user


class Linked:
    """A course that `organizer` has linked."""

    def __init__(self, platform):
        self.platform = platform
        boss, launch = person("organizer", organizer=True), self._launch("boss", Role.ORGANIZER)
        launches.connect_account(launch, boss)
        launches.link_course(launch, boss, slug="")
        self.course = launches.admit(launch, boss)[0].course
        self.client = browser(boss)
        self.at = f"/courses/{self.course.slug}/manage/platform/"
        work()

    def _launch(self, who, role):
        """As if it had been verified, which takes far longer."""
        url, values = self.platform.url, {"name": who, "email": f"{who}@example.edu"}
        subject = who.replace("student", "s")
        message = Message(
            person=Person(subject=subject, role=role, is_test_student=False, values=values),
            deployment_id="1",
            context_id="course-1",
            context_title="Machine Learning 机器学习",
            competition="",
            members_url=f"{url}/members",
            line_items_url=f"{url}/items?type_id=7",
            line_item_url="",
            picking=None,
        )
        return Launch(models.Platform.objects.get(), "", "", message)

    def enrol(self, name):
        launches.create_account(self._launch(name, Role.PARTICIPANT))

    @property
    def seat(self):
        return access.course_seat(person("organizer"), self.course.slug)

    @property
    def names(self):
        return sorted(self.course.roster.filter(dropped=False).values_list("name", flat=True))

    def contest(self, slug="contest", **options):
        return Contest(slug, course=self.course.slug, **options)

    def fetch(self):
        self.client.post(f"{self.at}change/", {"do": "fetch"})
        work()
        return self.client.get(self.at).text
