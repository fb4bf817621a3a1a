"""Every form on every page, sent twice as a browser would, is carried out once."""

import copy
from urllib.parse import urlsplit

from bs4 import BeautifulSoup
from django.apps import apps
from django.db import connection, transaction
from django.urls import resolve
from django.utils import timezone

from competition.accounts.actions import accounts
from competition.core.actions import lifecycle, repairs
from competition.http import repeated_forms
from competition.models import Job, SentForm
from tests.site.routes import table
from tests.site.routes.walk import Scene, routes
from tests.tabs import Tab, values
from tests.world import browser, person, upload, work

PASSWORD = "a long enough phrase"
SENDERS = (table.ANONYMOUS, table.OUTSIDER, table.PARTICIPANT, table.ORGANIZER, table.ADMINISTRATOR)
TYPED = {"number": "1", "password": PASSWORD, "datetime-local": "2031-04-02T10:00"}
# If one of these is not reached, the walk has stopped filling in forms.
EXPECTED = """account close configure join join_staff manage renew_code repair_team
    reset_password revoke_token staff submissions toggle_final upload waive withdraw"""


def stored():
    models = [m for m in apps.get_app_config("competition").get_models() if m is not SentForm]
    with connection.cursor() as cursor:  # Building these queries would take longer than the forms.
        tables = []
        for model in models:
            cursor.execute(f"SELECT * FROM {model._meta.db_table} ORDER BY {model._meta.pk.column}")
            tables.append(cursor.fetchall())
    return tables


def forms_of(page, address):
    """Each form's address and fields, once for each of its buttons."""
    for form in BeautifulSoup(page, "html.parser").select("form[method=post], form[hx-post]"):
        fields = values(form)
        for field in form.select("[required][name]:not([type=file])"):
            if not "".join(fields[field["name"]]).strip():
                fields[field["name"]] = [TYPED.get(field.get("type"), "Typed")]
        files = [field["name"] for field in form.select("[type=file][required]")]
        for button in form.select("button[type=submit]"):
            pressed = {button["name"]: button.get("value", "")} if button.get("name") else {}
            yield form.get("action") or form.get("hx-post") or address, fields | pressed, files


def send_twice(client, target, fields, files):
    """Whether the first changed anything. All of it is undone."""
    cookies, outcomes = copy.deepcopy(client.cookies), []
    with transaction.atomic():
        before = stored()
        for _ in range(2):
            sent = fields | {name: upload(content) for name, content in files.items()}
            answer = client.post(target, sent)
            outcomes.append((answer.status_code, answer.get("Location"), stored()))
        transaction.set_rollback(True)
    client.cookies = cookies
    (status, onward, first), (status_again, onward_again, second) = outcomes
    assert first == second, target
    assert status_again in (status, 302), target
    assert onward in (None, onward_again), target
    return first != before


def test_every_form_is_carried_out_once(db, noon):
    scene = Scene()
    scene.play()
    tried, changed = set(), set()
    pages = [route for route in routes() if not route.name.startswith("api:")]
    for address in (address for route in pages for address in scene.addresses(route)):
        for client in (scene.browsers[role] for role in SENDERS):
            page = client.get(address)
            if not page.get("Content-Type", "").startswith("text/html"):
                continue
            for target, fields, files in forms_of(page.text, address):
                name = resolve(urlsplit(target).path).url_name
                if (form := (name, *sorted(fields), str(fields.get("form")))) not in tried:
                    tried.add(form)
                    if send_twice(client, target, fields, dict.fromkeys(files, scene.file)):
                        changed.add(name)

    assert changed >= set(EXPECTED.split())


def test_a_revoked_token_is_not_handed_out_again(db):
    owner = person("owner")
    tab = Tab(browser(owner), "/account/")
    assert "shk_" in tab.send("name", name="Laptop").text
    assert "shk_" not in SentForm.objects.get().answer
    accounts.revoke_all_tokens(owner)

    again = tab.client.get(tab.send("name", name="Laptop").url)

    assert repeated_forms.ALREADY_SENT in again.text
    assert "shk_" not in again.text
    assert not owner.tokens.exists()


def test_a_repeat_that_comes_while_the_first_is_under_way_shares_its_answer(db, monkeypatch):
    tab = Tab(browser(person("owner")), "/account/")
    first = tab.send("name", name="Laptop")
    answer = SentForm.objects.get().answer
    SentForm.objects.update(answer="")
    monkeypatch.setattr(
        repeated_forms.time, "sleep", lambda _: SentForm.objects.update(answer=answer)
    )

    assert tab.send("name", name="Laptop").text == first.text

    SentForm.objects.update(answer="")
    tab.client.logout()
    assert "shk_" not in tab.send("name", name="Laptop").text
    assert person("owner").tokens.count() == 1


def test_a_repeat_does_not_say_that_what_has_changed_since_is_saved(contest):
    tab = Tab(browser(person("organizer")), "/c/contest/manage/settings/")
    assert "Saved." in tab.client.get(tab.send("title", title="First").url).text
    lifecycle.edit(contest.staff, now=timezone.now(), title="Second")

    again = tab.client.get(tab.send("title", title="First").url)

    assert repeated_forms.ALREADY_SENT in again.text
    assert "Saved." not in again.text
    assert contest.competition.title == "Second"


def test_a_sign_in_whose_answer_was_lost_holds_when_it_is_sent_again(db):
    tab = Tab(browser(), f"/setup/{accounts.setup_token()}/")
    before = copy.deepcopy(tab.client.cookies)
    tab.send("username", username="ann", password=PASSWORD)
    tab.client.cookies = before

    tab.send("username", username="ann", password=PASSWORD)

    assert tab.client.get("/account/").status_code == 200


def test_a_form_with_an_error_shows_it_again(contest):
    tab = Tab(browser(person("organizer")), "/c/contest/manage/settings/")

    for _ in range(2):
        assert "Nothing is saved" in tab.send("title", daily_limit="many").text


def test_a_form_that_was_not_received_is_not_said_to_have_been_sent(db):
    tab = Tab(browser(person("owner")), "/account/")
    tab.client.logout()

    for _ in range(2):
        shown = tab.client.get(tab.send("name", name="Laptop").url).text
        assert "was not received" in shown
        assert repeated_forms.ALREADY_SENT not in shown


def test_a_check_that_is_sent_again_shows_how_it_stands_now(contest):
    client = browser(contest.join("ann").user)
    tab = Tab(client, "/c/contest/submissions/")
    client.defaults["HTTP_HX_REQUEST"] = "true"
    tab.send("file", check="", file=upload("id,label\n"))
    work()

    again = client.get(tab.send("file", check="", file=upload("id,label\n")).url)

    assert "notice error" in again.text
    assert Job.objects.filter(kind=Job.Kind.CHECK).count() == 1


def test_a_refused_form_can_be_sent_again(contest):
    seat = contest.join("student")
    for _ in range(contest.competition.daily_limit - 1):
        contest.send("student")
    tab = Tab(browser(seat.user), "/c/contest/submissions/")
    contest.send("student")
    tab.send("file", file=upload(contest.predictions()))
    assert seat.team.submissions.count() == 5

    repairs.grant_attempts(contest.staff, seat.team.pk, attempts=1, reason="An outage")
    tab.send("file", file=upload(contest.predictions()))

    assert seat.team.submissions.count() == 6
