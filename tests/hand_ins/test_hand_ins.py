import hashlib
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.accounts.reads import export
from competition.core.actions import deletion, lifecycle, recovery, repairs, teams
from competition.core.reads import attention, lost_files
from competition.courses.actions import enrolment
from competition.errors import Refused
from competition.hand_ins.actions import hand_ins
from competition.hand_ins.reads.receipts import own_status
from competition.infra import files
from competition.models import HandIn
from tests.courses.classes import apply, class_list, enrol, entry, preview, rows, unzipped
from tests.tabs import Tab
from tests.world import Contest, api, browser, later, person, upload, work

API = "/api/v1/competitions/contest/"


@pytest.fixture
def asking(db, noon):
    return Contest(hand_in_files="report.pdf\ncode.zip", max_team_size=3)


def send(contest, who, text, name="report.pdf"):
    return hand_ins.hand_in(contest.seat(who), [upload(text, name)], now=timezone.now())


def report_of(contest, who):
    """The report that counts, as the student downloads it."""
    for file in own_status(contest.seat(who), now=timezone.now()).files:
        return browser(person(who)).get(f"/c/contest/hand-in/{file.id}/file").getvalue().decode()
    return None


def stored(contest):
    return set(files.walk(files.store(), f"{contest.competition.folder}/hand-ins"))


def collected(contest):
    return unzipped(api(contest.staff.user).get(f"{API}hand-ins.zip").streaming_content)


def test_a_teammate_replaces_a_file_that_only_team_and_staff_can_download(asking):
    asking.join("ann", "bob", "eve")
    asking.merge("ann", "bob")
    Tab(browser(person("ann")), "/c/contest/hand-in/").send(
        "files", files=upload("1", "report.pdf")
    )

    sent = api(person("bob")).post(f"{API}hand-in/", {"files": upload("<script>", "REPORT.pdf")})

    (file,), (earlier,) = sent.json()["files"], sent.json()["earlier"]
    assert (sent.status_code, sent.json()["missing"]) == (201, ["code.zip"])
    assert (file["name"], file["author"], earlier["author"]) == ("report.pdf", "bob", "ann")
    assert file["sha256"] == hashlib.sha256(b"<script>").hexdigest()
    address = f"/c/contest/hand-in/{file['id']}/file"
    got = browser(asking.staff.user).get(address)
    assert (got.getvalue(), got["Content-Type"]) == (b"<script>", "application/octet-stream")
    assert got["Content-Disposition"].startswith("attachment")
    assert browser(person("eve")).get(address).status_code == 404


def test_a_bad_file_is_refused_with_all_that_came_with_it(asking, settings):
    client = api(asking.join("ann").user)
    send(asking, "ann", "first")
    before, settings.MAX_SUBMISSION_BYTES = stored(asking), 1000

    for bad, days, status, words in (
        (upload("x" * 1001, "code.zip"), 0, 413, "larger than"),
        (upload("", "code.zip"), 0, 400, "code.zip is empty"),
        (upload("x", "code (1).zip"), 0, 400, "Rename it"),
        (upload("x", "Report.pdf"), 0, 400, "same name"),
        (upload("x", "code.zip"), 8, 403, "The deadline for hand-ins was 27 Mar 2031"),
    ):
        with later(days=days):
            answer = client.post(f"{API}hand-in/", {"files": [upload("new", "report.pdf"), bad]})
        assert answer.status_code == status
        assert words in answer.json()["detail"]
        assert hand_ins.NOTHING_CHANGED in answer.json()["detail"]

    assert (report_of(asking, "ann"), stored(asking)) == ("first", before)


def test_the_time_of_receipt_decides_and_a_repeat_keeps_it(asking):
    seat, start = asking.join("ann"), timezone.now()
    with later(days=8):
        hand_ins.hand_in(seat, [upload("last", "report.pdf")], now=start + timedelta(hours=1))
        hand_ins.hand_in(seat, [upload("overtaken", "report.pdf")], now=start)

        assert send(asking, "ann", "last") == []

    assert (report_of(asking, "ann"), len(stored(asking))) == ("last", 2)


def test_extensions_count_and_the_deadline_may_follow_the_reveal(asking):
    asking.join("ann", "bob")
    now = timezone.now()
    until = now + timedelta(days=9)
    repairs.extend_deadline(
        asking.staff, asking.seat("ann").team.pk, until=until, reason="Ill", now=now
    )
    with later(days=8):
        assert send(asking, "ann", "extended")
    with later(days=10):
        work()
        assert asking.competition.revealed_at
        told = [matter.text for matter in attention.items(asking.staff, now=timezone.now())]
        assert "Teams whose hand-in is overdue: 2." in told
        lifecycle.edit(asking.staff, hand_in_until=now + timedelta(days=14), now=timezone.now())
        assert send(asking, "bob", "after the reveal")
    with later(days=15):
        address = f"{API}hand-ins/{asking.seat('bob').team.pk}/"
        api(asking.staff.user).post(address, {"files": upload("by mail", "report.pdf")})
        assert report_of(asking, "bob") == "by mail"
    assert asking.competition.events.filter(text="For “bob”, put in report.pdf.").exists()


def test_closing_early_leaves_the_hand_ins_due_as_announced_and_says_so(asking):
    announced = own_status(asking.join("ann"), now=timezone.now()).deadline
    page = browser(asking.staff.user).get("/c/contest/manage/").text
    assert "Closing now leaves the hand-ins due on" in page

    asking.reveal()

    assert own_status(asking.seat("ann"), now=timezone.now()).deadline == announced
    assert send(asking, "ann", "in time")


def test_only_the_last_versions_take_room(asking):
    asking.join("ann")
    for number in range(7):
        send(asking, "ann", f"version {number}")
    work()

    assert (report_of(asking, "ann"), len(stored(asking))) == ("version 6", 5)


def test_the_zip_has_safe_names_the_missing_and_what_is_no_longer_asked_for(asking):
    assert list(collected(asking)) == ["manifest.csv"]
    team = teams.rename(asking.join("ann"), "../=A: b")
    send(asking, "ann", "text")
    send(asking, "ann", "code", "code.zip")
    lifecycle.edit(asking.staff, hand_in_files="Report.pdf, main.py", now=timezone.now())

    packed = collected(asking)

    assert {row["name"]: row["status"] for row in rows(packed.pop("manifest.csv"))} == {
        "report.pdf": "handed in",
        "code.zip": "no longer asked for",
        "main.py": "missing",
    }
    folder = f"team-{team.pk}-a-b"
    assert packed == {f"{folder}/report.pdf": b"text", f"{folder}/code.zip": b"code"}
    for names in ("../a.py", "*.py", "NUL.txt", "a.py, A.py"):
        with pytest.raises(Refused):
            lifecycle.edit(asking.staff, hand_in_files=names, now=timezone.now())


def test_a_damaged_file_is_named_to_staff_and_mended_by_the_same_bytes(asking):
    asking.join("ann")
    (file,) = send(asking, "ann", "text")
    files.store().save(file.path, ContentFile(b"txet"))

    assert b"report.pdf: the server's copy is damaged" in collected(asking)["MISSING.txt"]
    assert recovery.look_again(asking.staff) == 1
    assert lost_files.still_needed(asking.staff)[0].name == "report.pdf of “ann”"
    with later(days=8):
        send(asking, "ann", "text")

    assert (report_of(asking, "ann"), lost_files.still_needed(asking.staff)) == ("text", [])


def test_a_merge_brings_files_along_and_a_leaver_takes_none(asking):
    asking.join("ann", "bob")
    send(asking, "bob", "bob's")
    asking.merge("ann", "bob")
    teams.leave(asking.seat("bob"), now=timezone.now())

    assert (report_of(asking, "ann"), report_of(asking, "bob")) == ("bob's", None)


def test_a_roster_previews_what_it_does_to_files_and_can_be_undone(asking):
    def reports():
        return [report_of(asking, f"student{n}") for n in (1, 2, 3, 4)]

    first, swapped = (class_list(1, 2, 3, 4, teams=letters) for letters in ("AABB", "CDCD"))
    apply(asking, first)
    enrol(asking, 1, 2, 3, 4)
    send(asking, "student1", "A")
    send(asking, "student4", "B")

    assert "report.pdf: another version counts" in repr(preview(asking, swapped))
    with pytest.raises(Refused):
        apply(asking, swapped)
    apply(asking, swapped, allow_losses=True)
    assert reports() == ["A", "B", "A", "B"]
    apply(asking, class_list(1, 2, 3, 4, teams="EEEE"), allow_losses=True)
    assert reports() == ["B"] * 4
    apply(asking, first, allow_losses=True)
    assert reports() == ["A", "A", "B", "B"]


def test_an_impostors_file_stops_counting(asking):
    apply(asking, class_list(1, 2, teams="AA"))
    enrol(asking, 1, 2)
    send(asking, "student1", "real")
    send(asking, "student2", "forged")

    enrolment.reissue(asking.staff, entry(asking, 2).pk, release=True)

    assert report_of(asking, "student1") == "real"


def test_exports_and_deletions_include_hand_ins(asking):
    asking.join("ann", "bob", "eve")
    asking.merge("ann", "bob")
    (ours,), (hers,) = send(asking, "bob", "ours"), send(asking, "eve", "hers")

    exported = unzipped(export.account_archive(person("eve")).chunks(files.record_loss))
    assert hers.sha256 in exported.pop("account.json").decode()
    assert list(exported.values()) == [b"hers"]
    for name in ("bob", "eve"):
        erasure.delete_own_account(person(name), confirm=name)
    work()
    assert (report_of(asking, "ann"), stored(asking)) == ("ours", {ours.path})

    deletion.delete_competition(asking.staff, confirm="contest")
    work()
    assert not HandIn.objects.exists()
    assert not files.store().exists(ours.path)
