"""A course's part of the tour of `test_pages`."""

from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import joining, lifecycle
from competition.courses.actions import courses, enrolment, roster
from competition.grading.actions import marks, scheme_edits, waivers
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from tests.courses.classes import apply, class_list
from tests.world import Contest, person, upload

NAMES = """王小明,wang@example.edu,101
Maximiliane Wolfeschlegelsteinhausenbergerdorff,m@example.edu,102
"""
PARTS = (
    SchemePart(Kind.LINEAR, name="Accuracy", points=7.5, zero_score=0.5, full_score=1),
    SchemePart(Kind.RANK, name="Rank", points=2.5),
)


def term_tour():
    teacher, forum = person("teacher", organizer=True), "https://forum.example.edu/"
    courses.create(teacher, slug="new", title="A course with nothing in it yet")
    seat = courses.create(
        teacher, slug="ml", title="Machine Learning, spring term", forum_url=forum
    )
    roster.apply(seat, roster.read_class_list(seat, upload(class_list(5, 6) + NAMES)))
    first, second, _ = (
        Contest(slug, title=title, course="ml", organizer="teacher", **settings)
        for slug, title, settings in (
            ("food-images", "Homework 1: food images", {}),
            ("translation", "Homework 2: translation", {"hand_in_files": "report.pdf\ncode.zip"}),
            ("project", "Project", {}),
        )
    )
    for wrong, entry in enumerate(seat.course.roster.filter(name__startswith="student")):
        enrolment.claim(person(entry.name), entry.token)
        for contest in (first, second):
            joining.join(person(entry.name), contest.slug)
            contest.submit(entry.name, public_wrong=wrong + 2, private_wrong=5 - wrong)
    for contest in (first, second):
        scheme_edits.save_scheme(contest.staff, Scheme(PARTS))
        lifecycle.edit(contest.staff, show_points=True, now=timezone.now())
    first.reveal()
    yield person("student5"), ["/", "/courses/ml/", "/c/translation/"]
    pages = ("gradebook/", f"gradebook/entry-{entry.pk}/", "settings/", "copy/", "delete/")
    yield (
        teacher,
        [
            *("/", "/new/course/", "/courses/ml/", "/courses/new/", "/courses/new/manage/copy/"),
            *(f"/courses/ml/manage/{page}" for page in pages),
        ],
    )
    yield from invitation_tour()
    yield from held_tour(teacher)


def invitation_tour():
    """A student's own link to a competition outside any course, which also asks for the rules."""
    contest = Contest("listed", organizer="teacher")
    apply(contest, class_list(1))
    link = f"/invite/{contest.competition.course.roster.get().token}/"
    yield None, [link]
    yield person("student1"), [link]


def held_tour(teacher):
    """Holds, a waiver, a deleted account, and a team whose students have different marks."""
    contest = Contest("held", organizer="teacher", max_team_size=2, hand_in_files="report.pdf")
    report = SchemePart(Kind.MARKED, name="Report", points=5)
    scheme_edits.save_scheme(contest.staff, Scheme((*PARTS, report)))
    for wrong, name in enumerate(("ann", "bob", "cy", "dee")):
        contest.join(name)
        contest.submit(name, private_wrong=wrong)
    for name, points in (("ann", 4), ("bob", 2.5), ("dee", 3)):
        team = contest.seat(name).team.pk
        marks.set_mark(contest.staff, team_id=team, part="Report", points=points, comment="Clear")
    contest.merge("ann", "bob")
    erasure.delete_own_account(person("dee"), confirm="dee")
    roster.apply(
        contest.staff,
        roster.read_class_list(contest.staff, upload("Name,Email,Student ID\n" + NAMES)),
    )
    lifecycle.edit(contest.staff, show_points=True, now=timezone.now())
    contest.reveal()
    waivers.waive(contest.staff, "not_joined", reason="They never came")
    yield person("cy"), ["/c/held/points/", "/account/delete/"]
    own, team = f"gradebook/students/user-{person('ann').pk}/", contest.seat("ann").team.pk
    pages = ("", "gradebook/", own, "hand-ins/", f"hand-ins/{team}/", "teams/")
    pages += ("students/?hold=unmatched", "hand-ins/?hold=unmarked", "roster/again/")
    yield teacher, [f"/c/held/manage/{page}" for page in pages]
