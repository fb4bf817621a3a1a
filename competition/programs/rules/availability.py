"""Whether this server can run programs, and if not, why."""

from datetime import datetime

from competition.core.rules import runs
from competition.models import Competition, Environment, Heartbeat
from competition.models.operations import Runner

NO_RUNNER = "No worker for programs is running. Start `shakeup-server worker runs`."
STARVED = (
    "The server was too busy or out of memory each time that it ran this program. The staff have "
    "been told, and can have it run again. Meanwhile it keeps its attempt and its time of receipt."
)


def runner() -> Runner | None:
    """The machine that last passed the sandbox's probe or, if none has, last failed it."""
    return Runner.objects.order_by("problem", "-probed_at").first()


def environment(competition: Competition) -> Environment | None:
    """The environment that a competition's programs run in. None for a Python of the server's."""
    found = competition.takes_programs and runner()
    builds = found and found.builds
    return Environment.objects.filter(competition=competition).first() if builds else None


def packages_failure(competition: Competition) -> str:
    """For staff: why a competition's packages could not be installed. Empty if they could."""
    found = environment(competition)
    if not (found and found.problems):
        return ""
    return f"The packages for programs could not be installed. {' '.join(found.problems)}"


def unavailable() -> str:
    """Why programs cannot be run, with the remedy. Empty if they can."""
    found = runner()
    problem = found.problem if found else NO_RUNNER
    return problem and f"This server cannot run programs. {problem}"


def stalled(competition: Competition, *, now: datetime) -> str:
    """For staff: why a competition's waiting programs cannot start. Empty if they can."""
    if not runs.waiting(competition).exists():
        return ""
    is_served = Heartbeat.objects.alive(now=now).filter(role=Heartbeat.Role.RUNS).exists()
    return unavailable() or (packages_failure(competition) if is_served else NO_RUNNER)
