"""1,000 grades through a platform that fails one call in five, with the worker killed on the way.

python -m benchmarks.lti_grades
"""

import os
import random
import subprocess
import sys
import time

import django

STUDENTS = 1000
WORKER = """
import time, django
django.setup()
from tests.world import work
while True:
    work()
    time.sleep(0.2)
"""


def prepare(platform):
    """A revealed competition in a linked course, in which everybody has different points."""
    from django.utils import timezone

    from competition.core.actions import ledger
    from competition.courses.actions import courses
    from competition.grading.actions import scheme_edits, waivers
    from competition.grading.reads import gradebook
    from competition.grading.rules.schemes import Kind, Scheme
    from competition.lti.actions import sending
    from competition.models import Decision, change_causes
    from competition.models.lti import Platform
    from tests.lti.platform import member
    from tests.world import Contest, later, person, work

    platform.members = [member(n) for n in range(STUDENTS)]
    course = courses.create(person("organizer", organizer=True), slug="ml", title="ML").course
    urls = {"members_url": f"{platform.url}/members"}
    urls["line_items_url"] = f"{platform.url}/items?type_id=7"
    link = Platform.objects.get().links.create(course=course, context_id="1", title="ML", **urls)
    contest = Contest(course="ml")
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.ANY_SCORE, base_points=100))
    contest.reveal()
    with later(minutes=1):
        work()
    subjects = dict(link.students.values_list("entry", "subject"))
    wanted = {subject: n / 10 for n, subject in enumerate(subjects.values())}
    with ledger.writing(contest.competition, change_causes.by_server("Overridden.")) as write:
        write.decide(
            waivers.decision_about(
                one, Decision.Kind.OVERRIDE, value=wanted[subjects[one.entry_id]]
            )
            for one in (grade.student for grade in gradebook.for_staff(contest.staff).grades)
        )
    sending.start_sending(contest.staff, 0, now=timezone.now())
    return wanted


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command

    from competition.models.lti import Delivery
    from tests.lti.visits import registered

    call_command("migrate", verbosity=0)
    rng, failures = random.Random(0), []
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "competition.config.settings"}
    env["SHAKEUP_LEASE_SECONDS"] = "5"

    def interfere(request):
        if rng.random() < 0.2:
            failures.append(rng.choices([500, 502, 503, 429], [10, 10, 10, 1])[0])
            return failures[-1], {}
        return None

    with registered() as platform:
        wanted = prepare(platform)
        platform.interfere, platform.requests, start = interfere, [], time.monotonic()
        sent = Delivery.objects.filter(state="sent")
        for enough in (STUDENTS // 3, STUDENTS):
            with subprocess.Popen([sys.executable, "-c", WORKER], env=env) as worker:
                while sent.count() < enough and time.monotonic() - start < 300:
                    time.sleep(0.2)
                worker.kill()
        got = platform.grades("contest")
        print(
            f"{sum(got.get(who) == points for who, points in wanted.items())} of {STUDENTS} right "
            f"after {time.monotonic() - start:.0f} s; {len(failures)} of "
            f"{len(platform.requests)} calls failed, {failures.count(429)} of them with 429."
        )


if __name__ == "__main__":
    main()
