"""Every write, by its page and by its call, with what it needs to succeed."""

import csv
import io
from datetime import timedelta

from bs4 import BeautifulSoup
from django.utils import timezone

from benchmarks.everything.building import (
    CLOSED,
    COURSE,
    DRAFT,
    HELD_FILE,
    LONE,
    LONG_COURSE,
    PASSWORD,
    REPORT,
    REVEALED,
    RUNNING,
    class_list,
)
from benchmarks.everything.reads import fail_last, new_upload, start_rescore
from benchmarks.everything.scene import (
    ADMINISTRATOR,
    ANONYMOUS,
    LONG_STUDENT,
    NEWCOMER,
    ORGANIZER,
    OUTSIDER,
    RIVAL,
    STUDENT,
    contest,
)
from benchmarks.everything.timing import SLOW_JOBS, Request
from competition.core.actions import attachments, repairs, teams
from competition.models import Job, Status
from tests.tabs import values
from tests.world import person, table, upload, work

WHY = {"reason": "A reason"}
BOTH = (RUNNING, REVEALED)


def write(names, slug="", who=ORGANIZER, data=None, **more):
    """The same request to each route. A name may start with another method than POST, as `PUT-`."""
    for name in names.split():
        method, _, route = name.rpartition("-")
        yield Request(method or "POST", route, slug, who, data=data or {}, **more)


def form_on(page, having, **typed):
    """The fields of the page's form that has such a field, as a browser would send them."""
    form = BeautifulSoup(page.text, "html.parser").select_one(f"[name{having}]").find_parent("form")
    return values(form) | typed


def filled(scene, route, slug, having, **typed):
    def data():
        page = scene.browsers[ORGANIZER].get(scene.address(route, slug, {}))
        return form_on(page, having, **typed)

    return data


def _submissions(scene):
    file, own = {"file": upload(scene.predictions)}, {"slug": RUNNING, "who": STUDENT}
    for slug in BOTH:
        yield from write("submissions api:submissions", slug, STUDENT, file)
        baseline = {**file, "baseline": "New"}
        yield from write("api:submissions", slug, data=baseline, note="baseline", scope="class")
    yield from write("api:checks", **own, data=file)
    yield from write("toggle_final", **own, data={"select": ""})
    first = contest(RUNNING).seat(STUDENT).team.submissions.earliest("pk").pk
    yield from write("PUT-api:finals", **own, data={"submissions": [first]})
    yield from write("withdraw api:withdraw", **own)
    yield from write("fill_snippets", **own, shows=True)
    report = {"files": upload("A new report", REPORT)}
    yield from write("hand_in api:hand_in", **own, data=report)
    for slug in BOTH:
        yield from write("team_hand_ins api:put_in", slug, data=report)


def _kaggle(scene):
    calls = """ListCompetitions ListDataFiles ListSubmissions GetSubmission GetSubmissionLimits
        GetLeaderboard DownloadDataFile DownloadDataFiles StartSubmissionUpload introspect"""
    names = " ".join(f"api:kaggle_{name}" for name in calls.split())
    yield from write(names, "", STUDENT, scene.kaggle_call)
    yield from write(
        "api:kaggle_DownloadLeaderboard", "", STUDENT, scene.kaggle_call, scope="class"
    )

    def ticket():
        return {"ticket": scene.kaggle_ticket(uploaded=False)}

    def submission():
        return scene.kaggle_call(blobFileTokens=scene.kaggle_ticket(uploaded=True))

    yield from write("PUT-api:kaggle_upload", "", ANONYMOUS, scene.predictions, arguments=ticket)
    yield from write("api:kaggle_CreateSubmission", "", STUDENT, submission)


def _teams(scene):
    running, own = contest(RUNNING), {"slug": RUNNING, "who": STUDENT}

    def invited():
        name = running.seat(STUDENT).team.name
        return {"invitation_id": teams.invite(running.seat(RIVAL), name, now=timezone.now()).pk}

    name = {"form": "rename", "team_name": "A new name"}
    yield from write("team PUT-api:team", **own, data=name)
    other = {"form": "invite", "team_name": running.seat(RIVAL).team.name}
    yield from write("team api:team_invitations", **own, data=other, note="invite")
    accepting = "answer_team api:accept_team_invitation"
    yield from write(accepting, **own, data={"accept": ""}, arguments=invited)
    yield from write("DELETE-api:team_invitation", **own, arguments=invited)
    yield from write("leave_team api:leave_team", **own)
    for slug in BOTH:
        code = {"code": contest(slug).competition.join_code}
        yield from write("join", slug, OUTSIDER, {**code, "accept": "on"})
        yield from write("api:join", slug, OUTSIDER, code, slow_jobs=(Job.Kind.POINTS,))
    yield from write("enter_code", "", OUTSIDER, code)

    def listed():
        scene.course.roster.filter(pk=scene.free_entry().pk).update(user=person(OUTSIDER))

    yield from write("join_public", RUNNING, OUTSIDER, {"accept": "on"}, before=listed)


def _repairs(scene, slug):
    staff, team = contest(slug).staff, contest(slug).seat(STUDENT).team
    first = team.submissions.earliest("pk")
    # After the reveal, a change of the board changes everybody's points by rank.
    ranks = {"scope": "class" if slug == REVEALED else "one"}

    def disqualify():
        repairs.set_disqualified(staff, team.pk, disqualified=True, **WHY)
        work()

    def fail():
        first.evaluations.update(status=Status.FAILED, public_score=None)

    grant = {"form": "grant", "attempts": 1, **WHY}
    yield from write("repair_team api:grant", slug, data=grant)
    yield from write("api:disqualify", slug, data=WHY, **ranks)
    yield from write("api:reinstate", slug, data=WHY, before=disqualify, **ranks)
    yield from write("repair_submission", slug, data=WHY, **ranks)
    yield from write("api:score_again", slug, data=WHY, before=fail, **ranks)
    yield from write("api:look_again", slug)
    yield from write("lost_files", slug, data={"form": "look"})


def _other_repairs(scene):
    running = contest(RUNNING)
    until = (running.competition.closes_at + timedelta(days=2)).isoformat()
    yield from write("api:extend", RUNNING, data={"until": until, **WHY})
    yield from write("api:rename", RUNNING, data={"team_name": "A new name", **WHY})
    first = running.seat(STUDENT).team.submissions.earliest("pk")
    stored = scene.server.data_dir / "files" / first.path
    yield from write("api:put_back", RUNNING, data={"file": upload(stored.read_bytes())})
    rescore = {"metric": "f1", **WHY}
    yield from write(
        "rescore", RUNNING, data=filled(scene, "rescore", RUNNING, "=metric", **rescore)
    )
    yield from write("api:rescore", RUNNING, data=rescore, slow_jobs=(Job.Kind.RESCORE,))

    def fail_rescore():
        start_rescore()
        fail_last(RUNNING, Job.Kind.RESCORE)

    def fail_debrief():
        revealed = contest(REVEALED).competition
        revealed.revision.reveal.debrief.delete()
        fail_last(REVEALED, Job.Kind.DEBRIEF)

    yield from write("DELETE-api:rescore", RUNNING, before=fail_rescore)
    yield from write("retry_debrief api:retry_debrief", REVEALED, before=fail_debrief)


def _grading(scene, slug):
    team, student = contest(slug).seat(STUDENT).team, {"user_id": person(STUDENT).pk}
    yield from write("api:mark", slug, data={"team_id": team.pk, "part": "Report", "points": 5})
    yield from write("api:override", slug, data={**student, "points": 3, **WHY})
    yield from write("grade", slug, data={"form": "mark:Report", "points": 5, "comment": "Good"})
    waiver = {"code": "not_joined", **WHY}
    yield from write("waive api:waive", slug, data=waiver, scope="class")
    rank = {"kind": "rank", "points": 1}
    yield from write("PUT-api:grading", slug, data=rank, scope="class")
    scheme = filled(scene, "gradebook", slug, "=opened_on")
    yield from write("gradebook", slug, data=scheme, scope="class")
    yield from write("show_points", slug)

    def typed_marks():
        fields = filled(scene, "hand_ins", slug, "^=points-")()
        return {name: "5" if name.startswith("points-") else v for name, v in fields.items()}

    def sheet():
        address = scene.address("mark_sheet", slug, {})
        rows = list(csv.reader(io.StringIO(scene.browsers[ORGANIZER].get(address).text)))
        column, text = rows[0].index("Report points"), io.StringIO()
        marked = ([*row[:column], "5", *row[column + 1 :]] for row in rows[1:])
        csv.writer(text).writerows([rows[0], *marked])
        return {"form": "sheet", "file": upload(text.getvalue())}

    yield from write("hand_ins", slug, data=typed_marks, scope="class")
    yield from write("upload_marks api:mark_sheet", slug, data=sheet, scope="class", shows=True)


def _hosting(scene):
    closes = {"closes_at": f"{timezone.now() + timedelta(days=30):%Y-%m-%dT%H:%M}"}
    new = {"slug": "new", "title": "A new one", **closes}
    yield from write("upload", data={"table": upload(table(1000))})
    plan = {"data": upload(table(1000)), "target": "label", "metric": "accuracy"}
    yield from write("api:competitions", data={**new, **plan, "course": COURSE})

    def configured():
        page = scene.browsers[ORGANIZER].get(scene.address("configure", "", scene.last_upload()))
        return form_on(page, "=target", **new, target="label", metric="accuracy")

    yield from write("configure", data=configured, before=new_upload, arguments=scene.last_upload)
    yield from write("split", DRAFT, data=filled(scene, "split", DRAFT, "=metric"))
    yield from write("api:split remedy", DRAFT, data={"repeats_together": "true"})
    notes = upload("Read me.", "notes.txt")
    yield from write("change_files", RUNNING, data={"attached": notes})
    yield from write("api:attachments", RUNNING, data={"files": notes})
    yield from write("describe", RUNNING, data=filled(scene, "describe", RUNNING, "^=column_"))
    yield from write("PATCH-api:descriptions", RUNNING, data={"columns": '{"x": "A number"}'})
    held = {"arguments": {"name": HELD_FILE}, "data": WHY}
    yield from write("DELETE-api:attachment api:release_attachment", DRAFT, **held)

    def detach():
        attachments.detach(contest(DRAFT).staff, HELD_FILE)
        work(skip=(Job.Kind.PURGE, Job.Kind.DEBRIEF))

    yield from write("api:launch", DRAFT, before=detach)
    yield from write("manage api:announcements", RUNNING, data={"form": "news", "text": "Hello"})
    yield from write("retract DELETE-api:announcement renew_code api:join_code", RUNNING)
    for slug in BOTH:
        yield from write(
            "settings", slug, data=filled(scene, "settings", slug, "=title", title="B")
        )
        yield from write("PATCH-api:competition", slug, data={"title": "B"})
    yield from write("PATCH-api:competition", RUNNING, data=closes, note="deadline", scope="class")
    yield from write("close api:close", RUNNING, scope="class")
    yield from write("reveal", CLOSED)
    yield from write("api:reveal", CLOSED, slow_jobs=SLOW_JOBS)
    yield from write("copy api:copy", REVEALED, data=new)
    for route, slug in (("delete", REVEALED), ("DELETE-api:competition", RUNNING)):
        confirmed = {"confirm": slug}
        yield from write(route, slug, data=confirmed, query=confirmed, scope="class")
    yield from write("take_over api:take_over", RUNNING, ADMINISTRATOR)


def _courses(scene):
    new = {"slug": "new", "title": "A new one"}
    yield from write("new_course api:courses", data=new)
    yield from write("course_settings PATCH-api:course", COURSE, data={"title": "B"})
    dated = {**new, "first_deadline": f"{timezone.now() + timedelta(days=90):%Y-%m-%d}"}
    yield from write("copy_course api:copy_course", LONG_COURSE, data=dated)
    for route, slug in (("delete_course", COURSE), ("DELETE-api:course", LONG_COURSE)):
        confirmed = {"confirm": slug}
        yield from write(route, slug, data=confirmed, query=confirmed, scope="class")

    def previewed_move():
        address = scene.address("move_competition", LONE, {})
        return form_on(scene.browsers[ORGANIZER].get(address, {"course": COURSE}), "=basis")

    yield from write("move_competition", LONE, data=previewed_move, scope="class")
    yield from write("api:move_competition", LONE, data={"course": COURSE}, scope="class")
    again = filled(scene, "reapply_roster", CLOSED, "=basis")
    yield from write("reapply_roster", CLOSED, data=again, scope="class")

    def token():
        return {"token": scene.free_entry().token}

    yield from write(
        "invitation api:accept_roster_invitation", "", OUTSIDER, token, arguments=token
    )
    link = {"token": scene.course.staff_invitations.earliest("pk").token}
    yield from write("join_staff api:accept_staff_invitation", "", OUTSIDER, link, arguments=link)


def _roster_and_staff(scene, slug, prefix):
    """A course has the same routes as a lone competition, with a prefix."""

    def own(names, **more):
        return write(names.replace("*", prefix), slug, **more)

    same, other = ({"file": upload(class_list(scene.students, teams_seed=n))} for n in (0, 1))

    def previewed():
        other["file"].seek(0)
        page = scene.browsers[ORGANIZER].post(scene.address(f"{prefix}roster", slug, {}), other)
        return form_on(page, "=basis", allow_losses="on")

    regrouped = {"note": "all-new teams", "scope": "class"}
    yield from own("api:*roster", data=same, note="unchanged", scope="class")
    yield from own("*roster", data=other, shows=True, **regrouped)
    yield from own("*apply_roster", data=previewed, **regrouped)
    yield from own("api:*roster", data={**other, "allow_losses": "true"}, **regrouped)
    yield from own("*student api:*match_student", data={"user_id": person(NEWCOMER).pk})
    yield from own("*reissue_invitation api:*reissue_invitation")
    entry = scene.course_of(slug).roster.get(user=person(STUDENT))
    taken = {"arguments": {"entry_id": entry.pk}, "data": {"release": "true"}}
    yield from own("api:*reissue_invitation", note="release", **taken)
    yield from own("*mail_invitations api:*mail_invitations", scope="class")
    yield from own(
        "*student_reset api:*reset_link", arguments={"user_id": person(RIVAL).pk}, shows=True
    )
    yield from own("*staff", data=filled(scene, f"{prefix}staff", slug, "=role"))
    yield from own("api:*staff_invitations", data={"role": "assistant"})
    yield from own("*revoke_staff_link DELETE-api:*staff_invitation")
    assistant = {"user_id": person("assistant").pk}
    yield from own("*remove_staff DELETE-api:*staff_member", arguments=assistant)


def _accounts(scene):
    yield from write("account api:tokens", "", STUDENT, {"name": "Laptop"}, shows=True)
    yield from write("revoke_token DELETE-api:token", "", STUDENT)
    confirmed = {"data": {"confirm": STUDENT}, "query": {"confirm": STUDENT}}
    own = {"confirm": LONG_STUDENT}
    yield from write("delete_own_account DELETE-api:me", "", LONG_STUDENT, own, query=own)
    as_administrator = {"slug": "", "who": ADMINISTRATOR}
    yield from write("delete_account DELETE-api:person", **as_administrator, **confirmed)
    yield from write("people api:people", **as_administrator, data={"username": "new"}, shows=True)
    yield from write(
        "set_organizer PUT-api:organizer", **as_administrator, data={"organizer": "yes"}
    )
    yield from write("password_link api:person_reset_link", **as_administrator, shows=True)
    password = {"password": f"{PASSWORD}!"}

    def token():
        return {"token": scene.reset_token()}

    yield from write("reset_password", "", ANONYMOUS, password, arguments=token)
    yield from write("account_login", "", ANONYMOUS, {"login": STUDENT, "password": PASSWORD})
    twice = {"password1": PASSWORD, "password2": PASSWORD}

    def invited():
        scene.browsers[ANONYMOUS].get(scene.address("join", RUNNING, {}))

    yield from write("account_signup", "", ANONYMOUS, {"username": "new", **twice}, before=invited)
    yield from write("account_change_password", "", STUDENT, {"oldpassword": PASSWORD, **twice})
    yield from write("account_reauthenticate", "", STUDENT, {"password": PASSWORD})
    yield from write("account_logout", "", STUDENT)


def _lti(scene):
    yield from write("lti_launch", "", ANONYMOUS, lambda: scene.launch_form(ANONYMOUS))
    yield from write("change_platform_link", COURSE, data={"do": "fetch"})
    members = filled(scene, "platform_roster", COURSE, "=basis")
    yield from write("platform_roster", COURSE, data=members, scope="class")
    yield from write("sent_points", REVEALED, scope="class", slow_jobs=(Job.Kind.GRADES,))
    urls = {f"{name}_url": f"{scene.platform.url}/{name}" for name in ("auth", "token", "jwks")}
    new = {"issuer": scene.platform.url, "client_id": "other", "deployment_ids": "1", **urls}
    yield from write("platforms platform", "", ADMINISTRATOR, new)
    yield from write("registration_link rotate_key", "", ADMINISTRATOR)


def cases(scene):
    for group in (
        _submissions,
        _kaggle,
        _teams,
        _other_repairs,
        _hosting,
        _courses,
        _accounts,
        _lti,
    ):
        yield from group(scene)
    for slug in BOTH:
        yield from _repairs(scene, slug)
        yield from _grading(scene, slug)
    yield from _roster_and_staff(scene, COURSE, "course_")
    yield from _roster_and_staff(scene, LONE, "")
