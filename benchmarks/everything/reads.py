"""A GET of every route, as the lowest role that uses it. A new route joins by itself."""

from dataclasses import replace

from django.utils import timezone

from benchmarks.everything.building import COURSE, DRAFT, LONE, LONG_COURSE, REVEALED, RUNNING
from benchmarks.everything.scene import (
    ADMINISTRATOR,
    ANONYMOUS,
    ASSISTANT,
    LONG_STUDENT,
    ORGANIZER,
    OUTSIDER,
    STUDENT,
    contest,
)
from benchmarks.everything.timing import Request, Sweep, run_jobs
from competition.core.actions import drafts, repairs, submissions
from competition.lti.actions import platforms, sending
from competition.lti.reads import columns
from competition.models.lti import Platform
from scoring.metrics import Params
from tests.site.routes import table as roles
from tests.world import person, table, upload

PEOPLE = {
    roles.PARTICIPANT: STUDENT,
    roles.ASSISTANT: ASSISTANT,
    roles.ORGANIZER: ORGANIZER,
    roles.ADMINISTRATOR: ADMINISTRATOR,
}
# They list, count or grade everybody. Any other page should cost the same in any class.
CLASS_WIDE = """students course_students gradebook course_gradebook export_gradebook
    export_course_gradebook hand_ins hand_ins_archive mark_sheet mark_sheet_xlsx similar debrief
    debrief_file submissions_archive invitations course_invitations reapply_roster platform_roster
    sent_points move_competition projector api:roster api:course_roster api:mail_merge
    api:course_mail_merge api:grading api:gradebook api:gradebook_xlsx api:gradebook_canvas
    api:gradebook_moodle api:course_gradebook api:course_gradebook_xlsx api:course_gradebook_canvas
    api:course_gradebook_moodle api:hand_ins_archive api:mark_sheet api:similar api:debrief
    api:debrief_file api:submissions_archive api:hand_ins"""
AFTER_REVEAL = """private_board debrief debrief_progress team_debrief similar copy api:private_board
    api:debrief api:team_debrief api:similar api:gradebook_canvas api:gradebook_moodle"""
OF_LONE = """staff roster students student invitations move_competition api:staff api:roster
    api:staff_invitations api:mail_merge"""
OF_DRAFT = "split api:split packages_progress"
GRADEBOOKS = ("gradebook.csv", "gradebook.xlsx", "gradebook-canvas.csv", "gradebook-moodle.csv")
BORROWED = {
    ANONYMOUS: "account_login account_signup",
    STUDENT: "account_logout account_change_password account_reauthenticate mfa_index",
}


def person_for(route, method):
    admitted = roles.allowed(route, method)
    return next((name for role, name in PEOPLE.items() if role in admitted), None)


def _slugs(scene, route):
    if "slug" not in route.arguments:
        return [""]
    if "/courses/" in scene.address(route.name, RUNNING, dict.fromkeys(route.arguments, "1")):
        return [COURSE]
    for names, slug in ((AFTER_REVEAL, REVEALED), (OF_LONE, LONE), (OF_DRAFT, DRAFT)):
        if route.name in names.split():
            return [slug]
    return [RUNNING, REVEALED]


def _only_posts(scene, route):
    """Whether the page is a button. Any answer but 405 says that it is not."""
    arguments = {name: "1" for name in route.arguments if name != "slug"}
    address = scene.address(route.name, _slugs(scene, route)[0], arguments)
    who = person_for(route.name, "any")
    return scene.client(route.name, who).options(address).get("Allow") == "POST"


def new_upload():
    return {"upload_id": drafts.upload_table(person(ORGANIZER), upload(table(1000))).pk}


def _new_check(scene):
    seat = contest(RUNNING).seat(STUDENT)
    check = submissions.check(seat, upload(scene.predictions), now=timezone.now())
    run_jobs()
    return {"check_id": check.pk}


def start_rescore():
    staff = contest(RUNNING).staff
    repairs.rescore(staff, metric="f1", params=Params(), labels=None, reason="A better fit")


def fail_last(slug, kind):
    contest(slug).competition.jobs.filter(kind=kind).update(status="failed", due_at=None)


def _queue_points(scene):
    seat = contest(REVEALED).staff
    sending.start_sending(seat, 0, now=timezone.now())
    item = seat.competition.line_items.get(checkpoint=0)
    sending.update_deliveries(item, columns.with_points(seat.competition)[0])


def _special(scene):
    """The routes that need more than the student's own ids, and other views of a route."""

    def get(route, slug="", who=None, **more):
        scope = more.pop("scope", "class" if route in CLASS_WIDE.split() else "one")
        return Request("GET", route, slug, who or person_for(route, "GET"), scope, **more)

    for route in ("download", "api:file"):
        yield get(route, RUNNING, arguments={"name": "data.zip"})
    for route in ("debrief_file", "api:debrief_file"):
        yield get(route, REVEALED, arguments={"name": "shake-up.csv"})
    for route in ("checked", "api:check"):
        yield get(route, RUNNING, arguments=lambda: _new_check(scene))
    for name in GRADEBOOKS:
        file = {"arguments": {"name": name}, "note": name}
        yield get("export_gradebook", REVEALED, **file)
        for slug in (COURSE, LONG_COURSE):
            yield get("export_course_gradebook", slug, ORGANIZER, **file)
    for slug in (COURSE, LONG_COURSE):
        yield get("course_gradebook", slug, ORGANIZER)
        yield get("course_grade", slug, ORGANIZER)
        yield get("course", slug, ORGANIZER, note="staff", scope="class")
    yield get("course", COURSE)
    yield get("course", LONG_COURSE, LONG_STUDENT)
    yield from (get("home", who=who, note=who) for who in (ANONYMOUS, STUDENT, ORGANIZER))
    yield from (get("manage", slug) for slug in (DRAFT, RUNNING, REVEALED))
    yield get("progress", RUNNING, query={"state": "open"})
    yield get("configure", arguments=new_upload)
    yield get("api:rescore", RUNNING, before=start_rescore)
    yield get("sent_points", REVEALED, before=lambda: _queue_points(scene))
    yield get("move_competition", LONE, query={"course": COURSE})
    yield get("copy_course", LONG_COURSE)
    yield get("join", RUNNING, OUTSIDER)
    yield get("reset_password", who=ANONYMOUS, arguments=lambda: {"token": scene.reset_token()})
    yield get("invitation", who=OUTSIDER, arguments=lambda: {"token": scene.free_entry().token})
    link = scene.course.staff_invitations.earliest("pk")
    yield get("join_staff", who=OUTSIDER, arguments={"token": link.token})
    yield get("lti_login", who=ANONYMOUS, query=lambda: scene.login_query())
    yield get("lti_enter", who=STUDENT, arguments=lambda: scene.launch(STUDENT))
    yield get("lti_register", who=ANONYMOUS, query=lambda: _registration(scene))
    yield get("api:kaggle_file", who=ANONYMOUS, arguments=scene.kaggle_download)
    for who, names in BORROWED.items():
        yield from (get(route, who=who) for route in names.split())


def _registration(scene):
    Platform.objects.update(client_id="earlier")
    platforms.new_link(person(ADMINISTRATOR))
    return {
        "key": platforms.open_links(now=timezone.now()).last().token,
        "openid_configuration": f"{scene.platform.url}/configuration",
        "registration_token": "once",
    }


def _usual(scene, route):
    who = person_for(*route.key("GET"))
    scope = "class" if route.name in CLASS_WIDE.split() else "one"
    if who and (":" in route.name or not _only_posts(scene, route)):
        for slug in _slugs(scene, route):
            yield Request("GET", route.name, slug, who, scope)


def cases(scene):
    found = list(_special(scene))
    covered = {"lti_launch", *(case.route for case in found)}
    for route in scene.routes.values():
        if "GET" in route.methods and not route.borrowed and route.name not in covered:
            found += _usual(scene, route)
    searches = ("board", "teams", "all_submissions", "people", "students", "hand_ins")
    found += [
        replace(case, query={"q": "3"}, note="search", scope="class")
        for case in found
        if case.route in searches and case.slug != REVEALED
    ]
    return [*found, Sweep()]
