"""A built class with its people signed in, its platform, and an argument for every route."""

import json
from functools import cache
from urllib.parse import parse_qsl, urlsplit

from django.urls import resolve, reverse
from django.utils import timezone

from benchmarks.everything.building import COURSE, LONE, LONG_COURSE, PASSWORD, RUNNING
from competition.accounts.actions import passwords
from competition.lti.actions import rosters
from competition.lti.actions.protocol.services import Services
from competition.models import Competition, Course, Upload
from competition.models.lti import Platform, PlatformIdentity
from tests.lti.platform import member
from tests.lti.visits import registered, signed
from tests.site.routes.walk import routes
from tests.world import Contest, api, browser, person, work

ANONYMOUS, STUDENT, NEWCOMER, OUTSIDER = "anonymous", "student0", "newcomer", "outsider"
ASSISTANT, ORGANIZER, ADMINISTRATOR = "assistant", "organizer", "administrator"
# In another team than the student, and in the course of ten competitions.
RIVAL, LONG_STUDENT = "student3", f"{LONG_COURSE}-student0"
PEOPLE = (STUDENT, RIVAL, LONG_STUDENT, NEWCOMER, OUTSIDER, ASSISTANT, ORGANIZER, ADMINISTRATOR)


@cache
def contest(slug):
    """The helpers of `Contest`, for a competition that exists."""
    found = Contest.__new__(Contest)
    found.slug, found.target, found.organizer = slug, "label", ORGANIZER
    return found


class Scene:
    def __init__(self, server, stack, restore_files):
        self.server, self.stack, self.restore_files = server, stack, restore_files
        self.routes = {route.name: route for route in routes()}
        self.course = Course.objects.get(slug=COURSE)
        self.students = self.course.roster.count()
        self.predictions = contest(RUNNING).predictions(public_wrong=9).to_csv(index=False)
        # The timed pages, by address.
        self.pages = {}
        student = person(STUDENT)
        student.set_password(PASSWORD)
        student.save()
        self.browsers = {ANONYMOUS: browser(), **{name: browser(person(name)) for name in PEOPLE}}
        self.callers = {ANONYMOUS: browser(), **{name: api(person(name)) for name in PEOPLE}}
        for slug in (RUNNING, LONE):
            Competition.objects.filter(slug=slug).update(roster_only=False)
            contest(slug).join(NEWCOMER)
        self._link(stack.enter_context(registered(tool=server.url)))
        work()

    def _link(self, platform):
        self.platform, url = platform, platform.url
        names = self.course.roster.order_by("pk").values_list("name", flat=True)
        platform.members = [member(n, name=name) for n, name in enumerate(names)]
        services = {"members_url": f"{url}/members", "line_items_url": f"{url}/items?type_id=7"}
        link = Platform.objects.get().links.create(
            course=self.course, context_id="course-1", title="ML", **services
        )
        PlatformIdentity.objects.create(issuer=url, subject="s0", user=person(STUDENT))
        found = Services(link.platform).members(link.members_url)
        rosters.receive_members(link, found, preview=True, now=timezone.now())

    def client(self, route, who):
        return (self.callers if route.startswith("api:") else self.browsers)[who]

    def address(self, route, slug, own):
        """Arguments that are not in `own` are the student's."""
        names = self.routes[route].arguments
        known = {name: own[name] if name in own else self._argument(name, slug) for name in names}
        return reverse(route, kwargs=known)

    def _argument(self, name, slug):
        student, slug = person(STUDENT), slug or RUNNING
        competitions, course = Competition.objects.filter(slug=slug), self.course_of(slug)
        own = {"competition__slug": slug, "team__participants__user": student}
        return {
            "slug": lambda: slug,
            "code": lambda: competitions[0].join_code,
            "user_id": lambda: student.pk,
            "team_id": lambda: contest(slug).seat(STUDENT).team.pk,
            "submission_id": lambda: competitions[0].submissions.filter(**own).earliest("pk").pk,
            "hand_in_id": lambda: competitions[0].hand_ins.filter(**own).earliest("pk").pk,
            "entry_id": lambda: course.roster.filter(user=None).earliest("pk").pk,
            "student_key": lambda: f"entry-{course.roster.earliest('pk').pk}",
            "token_id": lambda: student.tokens.earliest("pk").pk,
            "announcement_id": lambda: competitions[0].announcements.earliest("pk").pk,
            "invitation_id": lambda: course.staff_invitations.earliest("pk").pk,
            "platform_id": lambda: Platform.objects.get().pk,
            "checkpoint": lambda: 0,
        }[name]()

    def reset_token(self):
        return passwords.token_from_operator(person(STUDENT))

    def course_of(self, slug):
        """The course with this slug, or that of the competition with it."""
        found = Competition.objects.filter(slug=slug).first()
        return found.course if found else Course.objects.get(slug=slug)

    def free_entry(self):
        return self.course.roster.filter(user=None).earliest("pk")

    def last_upload(self):
        return {"upload_id": Upload.objects.latest("pk").pk}

    def login_query(self):
        return dict(parse_qsl(urlsplit(self.platform.login_url(STUDENT)).query))

    def launch_form(self, who):
        return signed(self.platform, self.browsers[who], STUDENT)

    def launch(self, who):
        onward = self.browsers[who].post(reverse("lti_launch"), self.launch_form(who))
        return resolve(onward.url).kwargs

    def kaggle_call(self, **more):
        sizes = {"fileName": "test.csv", "contentLength": len(self.predictions)}
        own = contest(RUNNING).seat(STUDENT).team.submissions.earliest("pk")
        return json.dumps({"competitionName": RUNNING, "ref": own.pk, **sizes, **more})

    def _kaggle(self, name):
        address = reverse(f"api:kaggle_{name}")
        return self.callers[STUDENT].post(address, self.kaggle_call(), "application/json")

    def kaggle_download(self):
        return resolve(urlsplit(self._kaggle("DownloadDataFile").url).path).kwargs

    def kaggle_ticket(self, *, uploaded):
        started = self._kaggle("StartSubmissionUpload").json()
        if uploaded:
            self.callers[ANONYMOUS].put(started["createUrl"], self.predictions)
        return started["token"]
