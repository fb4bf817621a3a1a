"""A course of several competitions, driven through the API."""

from competition.courses.actions import courses
from tests.calls import Calls
from tests.courses.classes import class_list, rows
from tests.world import Contest, person, upload


class Term:
    def __init__(self, slug="ml", organizer="organizer"):
        self.slug, self.organizer = slug, organizer
        self.course = courses.create(
            person(organizer, organizer=True), slug=slug, title="ML"
        ).course
        self.calls, self.at = Calls(organizer), f"/courses/{slug}/"

    def add(self, slug, **options):
        return Contest(slug, course=self.slug, organizer=self.organizer, **options)

    def upload(self, *numbers, teams=None, **fields):
        file = upload(class_list(*numbers, teams=teams))
        return self.calls.form(f"{self.at}roster/", file=file, **fields)

    def tokens(self):
        sheet = rows(self.calls.get(f"{self.at}invitations.csv"))
        return {row["name"]: row["link"].split("/")[-2] for row in sheet}

    def enrol(self):
        for name, token in self.tokens().items():
            Calls(name).post("/roster/accept/", {"token": token})


def join(contest, *numbers):
    return [Calls(f"student{n}", contest.slug).post("join/")["team"] for n in numbers]


def grade(contest):
    """Give 10 points for any score."""
    scheme = {"kind": "baselines", "points": 0.5, "base_points": 10, "baselines": None}
    Calls(contest.organizer, contest.slug).send("PUT", "grading/", scheme)


def points(contest):
    lines = Calls(contest.organizer, contest.slug).get("grading/")["results"]
    return {line["name"]: line["points"] for line in lines}
