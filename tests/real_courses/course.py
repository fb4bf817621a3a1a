from django.utils import timezone

from competition.core.actions import lifecycle
from competition.models import Debrief
from tests.tabs import Tab, values
from tests.world import Contest, browser, person, upload, work


class Course(Contest):
    """Made on the pages, and launched. Its student is Ada. `held` are the files to vouch for."""

    def __init__(self, data, *, held=(), **choices):
        self.slug, self.organizer = "course", "organizer"
        self.pages = browser(person("organizer", organizer=True))
        self.form = Tab(self.pages, self.pages.post("/new/", {"table": upload(data)}).url)
        self.guess = values(self.form.page).get("metric")
        sent = self.form.send("metric", title="Course", **choices)
        assert sent.status_code == 302, sent.context["plan"].errors or sent.context["form"].errors
        work()
        assert not self.competition.problems
        waiting = self.competition.files.filter(status="held").order_by("pk")
        assert [file.name for file in waiting] == list(held)
        for name in held:
            Tab(self.pages, "/c/course/manage/").send("release", release=name, reason="Ours")
        lifecycle.launch(self.staff, now=timezone.now())
        self.join("ada", "bob")

    def hand_in(self, content, name="ada", *, called="file.csv"):
        browser(person(name)).post("/c/course/submissions/", {"file": upload(content, called)})
        work()
        return next(score for _, team, score in self.board() if team == name)

    def download(self, name):
        return browser(person("ada")).get(f"/c/course/files/{name}").getvalue()

    def public(self, table):
        key = self.solution()
        ids = list(self.competition.revision.task.id_columns)
        return key[key.Usage == "Public"].merge(table, on=ids, suffixes=("", "_said"))

    def page(self, name=""):
        return " ".join(Tab(self.pages, f"/c/course/{name}").page.get_text(" ").split())

    def ends_with_a_debrief(self):
        self.hand_in(self.released("sample_submission.csv"), "bob")
        self.reveal(debrief=True)
        assert self.board("private")[0][1] == "ada"
        assert Debrief.objects.exists()
        assert browser(person("ada")).get("/c/course/debrief/").status_code == 200
