"""A competition's packages, from wheels that the tests make. The sandbox and pip are real."""

import os
import shutil
import subprocess
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from competition.core.actions import drafts, lifecycle, submissions
from competition.core.jobs import handlers
from competition.core.reads import attention, submission_history
from competition.debrief.reads import notebook
from competition.errors import Conflict, Refused
from competition.models import Environment, Job, Status, package_list
from competition.models.operations import Heartbeat
from competition.programs.actions import installing
from competition.programs.jobs import building, environment_folders, runs, sandbox, wheels
from competition.programs.rules import availability, environments
from tests.programs.index import Index
from tests.world import Contest, api, browser, later, person, upload, work

PROGRAM = """
import importlib.util, os, shutil, forest
print("forest", forest.VERSION, "compiled", os.path.exists(forest.__cached__))
print({name: bool(importlib.util.find_spec(name)) for name in ("base", "scoring", "django")})
shutil.copy("input/sample_submission.csv", "submission.csv")
"""
COPIES = "import shutil; shutil.copy('input/sample_submission.csv', 'submission.csv')"


@pytest.fixture
def index(real_sandbox, settings, monkeypatch, tmp_path):
    made = Index(tmp_path / "index")
    made.folder.mkdir()
    made.add("base")
    made.add("forest")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(made.folder))
    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(environments, "BASE_REQUIREMENTS", ("base",))
    monkeypatch.setattr(environment_folders, "root", lambda: tmp_path / "environments")
    settings.BUILDS_PACKAGES = True
    runs.probe_sandbox()
    return made


def draft(packages="forest", slug="contest", **settings):
    return Contest(slug, **{"takes": "code", "packages": packages, "launch": False} | settings)


def build(builder=None):
    (builder or building.Builder()).take_turn(now=timezone.now())


def launched(packages="forest", slug="contest"):
    contest = draft(packages, slug)
    build()
    lifecycle.launch(contest.staff, now=timezone.now())
    return contest


def shown(contest, tail=""):
    return api(person("organizer")).get(f"/api/v1/competitions/{contest.slug}/{tail}").json()


def page(contest, name, user="organizer", **query):
    return browser(person(user)).get(reverse(name, args=[contest.slug]), query)


def edit(contest, **choices):
    lifecycle.edit(contest.staff, now=timezone.now(), **choices)


def send(contest, program=PROGRAM):
    return submissions.submit(contest.join("ann"), upload(program, "main.py"), now=timezone.now())


def stored():
    return sorted(path for path in environment_folders.root().iterdir() if path.is_dir())


def test_a_draft_prepares_until_its_packages_are_installed_and_programs_then_have_them(
    index, monkeypatch, tmp_path
):
    mark = tmp_path / "ran outside"
    trap = f"import os; os.path.isdir({str(tmp_path)!r}) and open({str(mark)!r}, 'w')\n"
    hooks = {"hook.pth": trap, "sitecustomize.py": trap, "compileall.py": trap}
    index.add("forest", "2.0", needs=["leaf"], code=trap, files=hooks)
    index.add("leaf")
    contest, steps = draft(), []
    install = wheels.Build.install

    def watched(self):
        made = install(self)
        steps.append((shown(contest, "packages/"), page(contest, "packages_progress").text))
        return made

    monkeypatch.setattr(wheels.Build, "install", watched)
    assert shown(contest)["state"] == "preparing"
    assert page(contest, "progress", state="preparing")["HX-Refresh"]  # The split is made.
    assert "The launch waits for this" in page(contest, "manage").text
    with pytest.raises(Conflict, match="being installed"):
        lifecycle.launch(contest.staff, now=timezone.now())

    build()
    assert shown(contest)["state"] == "draft"
    lifecycle.launch(contest.staff, now=timezone.now())
    sent = send(contest)
    work()

    [(meanwhile, card)] = steps
    assert (meanwhile["stage"], meanwhile["progress"] >= 0.5) == ("installing", True)
    assert "Compiling" in card
    assert contest.entry(sent).status == "scored"
    assert submission_history.run_output(sent.pk).splitlines() == [
        "forest 2.0 compiled True",
        "{'base': True, 'scoring': True, 'django': False}",
    ]
    assert "base 1.0, forest 2.0, leaf 1.0" in page(contest, "data", "ann").text
    assert not mark.exists()
    with pytest.raises(Conflict, match="cannot change after the launch"):
        edit(contest, packages="leaf")
    with pytest.raises(Conflict, match="fixed from the launch"):
        installing.try_again(contest.staff)


def test_the_default_list_has_scikit_learn_and_the_starter_follows_the_list(index):
    contest = Contest(takes="code", launch=False)

    def starter():
        return notebook.starter(contest.staff, server="http://testserver", now=timezone.now())

    asked = environments.names(Environment.objects.get().requirements)
    assert asked == {"base", "scipy", "scikit-learn", "pillow", "matplotlib"}
    assert "from sklearn" in starter()
    edit(contest, packages="forest")
    assert "sklearn" not in starter()
    with pytest.raises(Refused, match="“-r” will not do") as refusal:
        edit(contest, packages="-r requirements.txt")
    assert refusal.value.field == "packages"


def test_a_failure_names_the_package_and_holds_the_launch_until_another_try(index):
    contest = draft("forest, shrub")
    build()

    said = shown(contest)
    assert said["state"] == "invalid"
    assert "no wheel of shrub" in said["problems"][0]
    assert "no wheel of shrub" in page(contest, "manage").text
    assert "Not ready" in page(contest, "packages_progress").text  # As the whole page has it.
    [matter] = attention.items(contest.staff, now=timezone.now())
    assert "no wheel of shrub" in matter.text
    with pytest.raises(Conflict, match="no wheel of shrub"):
        lifecycle.launch(contest.staff, now=timezone.now())
    assert stored() == []

    index.add("shrub")
    build()
    assert shown(contest)["state"] == "invalid"
    for _ in range(2):
        browser(person("organizer")).post(reverse("install_again", args=["contest"]))
    assert shown(contest)["state"] == "preparing"
    build()
    assert (shown(contest)["state"], shown(contest)["problems"]) == ("draft", [])


@pytest.mark.parametrize(
    ("packages", "told"),
    [
        ("forest==3", "no wheel of forest==3 for this server's Python 3."),
        ("picky", "picky 1.0 depends on base>=2"),
        ("broken", "broken is installed, but does not work in the sandbox. OSError: no libtree.so"),
        ("source", "no wheel of source"),
        ("sly", "sly needs something that would have to be built"),
    ],
)
def test_what_cannot_be_installed_is_named_and_no_build_script_runs(
    index, tmp_path, packages, told
):
    mark = tmp_path / "built"
    source = index.add_source("source", f"open({str(mark)!r}, 'w')")
    index.add("sly", needs=[f"source @ {source.as_uri()}"])
    index.add("picky", needs=["base>=2"])
    index.add("broken", code="raise OSError('no libtree.so')")
    contest = draft(packages)

    build()

    assert told in shown(contest)["problems"][0]
    assert not mark.exists()
    assert stored() == []


def test_a_wheel_writes_nothing_outside_its_environment(index, tmp_path):
    commands = f"[console_scripts]\n{tmp_path}/outside = forest:main\n"
    index.add("forest", files={"forest-1.0.dist-info/entry_points.txt": commands})
    draft()

    build()

    assert not (tmp_path / "outside").exists()


def test_the_index_and_its_keys_stay_out_of_messages():
    output = (
        "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError'\n"
        "ERROR: No matching distribution found for forest\n"
    )
    refused = "Collecting forest\nERROR: HTTP error 403 while getting https://example.edu/k3y/f.whl"

    assert "forest could not be fetched, as the package index" in wheels.explain_failure(output)
    assert wheels.explain_failure(refused) == (
        "The installation stopped at forest. HTTP error 403 while getting …"
    )


def test_a_build_stops_before_it_fills_the_disk(index, monkeypatch):
    monkeypatch.setattr(wheels, "RESERVED_BYTES", 2**70)
    contest = draft()

    build()

    assert wheels.NO_ROOM in shown(contest)["problems"][0]
    assert stored() == []


def test_a_lost_folder_is_built_again_with_the_same_versions_while_programs_wait(index):
    contest = launched()
    Heartbeat.objects.create(role="runs", host="here", pid=1, seen_at=timezone.now())
    shutil.rmtree(environment_folders.root())
    old = index.folder / "forest-1.0-py3-none-any.whl"
    old.unlink()
    index.add("forest", "2.0")
    other = Contest("other", takes="code", launch=False)
    Environment.objects.filter(competition=other.competition).delete()
    lifecycle.launch(other.staff, now=timezone.now())
    sent, behind, builder = send(contest), send(other, COPIES), building.Builder()

    runs.run_waiting()
    handlers.run(sent.run.pk)
    build(builder)

    statuses = {job.submission: (job.status, job.deaths) for job in programs_sent()}
    assert statuses == {sent: (Status.QUEUED, 0), behind: (Status.DONE, 0)}
    assert "no wheel of forest==1.0" in availability.stalled(
        contest.competition, now=timezone.now()
    )

    index.add("forest", "1.0")
    build(builder)
    assert stored() == []
    with later(minutes=6):
        build(builder)
        work()
    assert contest.entry(sent).status == "scored"
    assert submission_history.run_output(sent.pk).startswith("forest 1.0")
    assert availability.packages_failure(contest.competition) == ""


def programs_sent():
    return Job.objects.filter(kind=Job.Kind.RUN)


def test_a_folder_that_is_deleted_during_the_hidden_run_costs_no_attempt(index, monkeypatch):
    contest, calls, real = launched(), [], sandbox.run
    sent = send(contest)

    def run(python, *arguments, **options):
        calls.append(python)
        if len(calls) == 2:
            (python.folder / "pyvenv.cfg").unlink()
        return real(python, *arguments, **options)

    monkeypatch.setattr(sandbox, "run", run)
    runs.run_waiting()
    assert (len(calls), programs_sent().get().status) == (2, Status.QUEUED)

    build()
    work()
    assert contest.entry(sent).status == "scored"


def test_a_change_of_list_stops_the_build_and_a_killed_one_leaves_nothing_finished(
    index, monkeypatch
):
    index.add("shrub")
    contest, fetch = draft(), wheels.Build.fetch

    def overtaken(self, *arguments, **options):
        found = fetch(self, *arguments, **options)
        edit(contest, packages="shrub")
        build()  # A second process leaves the first to its work.
        assert stored() == [self.scratch]
        return found

    with monkeypatch.context() as patch:
        patch.setattr(wheels.Build, "fetch", overtaken)
        build()
    assert (shown(contest)["state"], stored()) == ("preparing", [])
    (environment_folders.root() / "scratch-killed" / "environment").mkdir(parents=True)

    build()

    assert shown(contest, "packages/")["versions"] == {"base": "1.0", "shrub": "1.0"}
    assert stored() == [environment_folders.path_for({"base": "1.0", "shrub": "1.0"})]


def test_the_first_machine_to_finish_settles_the_versions(index, monkeypatch):
    index.add("forest", "2.0")
    contest, keep = draft(), environment_folders.move_into_place
    theirs = {"base": "1.0", "forest": "1.0"}

    def second(*arguments):
        keep(*arguments)
        Environment.objects.update(versions=theirs)

    monkeypatch.setattr(environment_folders, "move_into_place", second)
    build()

    assert shown(contest, "packages/")["versions"] == theirs
    assert not environment_folders.is_installed(theirs)


def test_a_list_is_built_once_and_removed_when_nothing_uses_it(index, monkeypatch):
    contest = launched()
    [folder] = stored()
    index.add("forest", "2.0")
    monkeypatch.setattr(subprocess, "Popen", None)
    other = draft("FOREST # again", "other", takes="predictions")
    build()
    assert (shown(other)["state"], shown(other, "packages/")["versions"]) == ("draft", {})
    edit(other, takes="code")
    work()
    assert shown(other)["state"] == "preparing"
    build()
    edit(other, packages="forest")
    assert shown(other, "packages/")["versions"] == {"base": "1.0", "forest": "1.0"}
    edit(other, takes="predictions")
    contest.reveal()

    with later(days=29):
        build()
    assert stored() == [folder]
    with later(days=31):
        build()
        assert stored() == []
        send(contest)
        assert list(environments.to_keep_installed(now=timezone.now())) == [
            availability.environment(contest.competition)
        ]


def test_a_stored_competition_keeps_the_servers_python_and_its_copy_gets_the_default(index):
    contest = draft("")
    Environment.objects.all().delete()
    for takes in ("predictions", "code"):
        edit(contest, takes=takes)
        work()
    assert "until a list of packages replaces it" in page(contest, "settings").text
    lifecycle.launch(contest.staff, now=timezone.now())
    sent = send(contest, f"import django; {COPIES}")
    work()
    contest.reveal()
    now = timezone.now()

    copy = drafts.copy(
        contest.staff, slug="next", title="Next", closes_at=now + timedelta(1), now=now
    )

    assert contest.entry(sent).status == "scored"
    assert "Django" in shown(contest, "packages/")["versions"]
    assert copy.competition.packages == package_list.DEFAULT
    assert availability.environment(copy.competition).versions == {}


def test_the_operators_python_overrides_the_list_and_the_pages_say_so(real_sandbox):
    contest = draft("nothing-that-exists")

    assert shown(contest)["state"] == "draft"
    assert shown(contest, "packages/")["from_list"] is False
    for name in ("manage", "settings"):
        assert "a list of packages has no effect" in page(contest, name).text
