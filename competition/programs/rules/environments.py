"""Which packages a competition's programs have, and how their installation stands."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.db.models import Q, QuerySet
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from competition.models import RUN_JOBS, Competition, Environment, Job, Phase, package_list
from competition.models.competitions import Takes
from competition.programs.rules import availability

# Notebooks count on IPython, Jinja and nbformat. The others are what `scoring` imports.
BASE_REQUIREMENTS = (
    "charset-normalizer>=3.4",
    "ipython>=9.5",
    "isal>=1.7",
    "jinja2>=3.1.5",
    "msgspec>=0.19",
    "mutagen>=1.47",
    "nbformat>=5.10",
    "numpy>=2",
    "openpyxl>=3.1",
    "pandas>=2.2",
    "pillow>=10.3",
    "pyarrow>=20",
    "pydantic>=2.9",
    "pypdf>=6",
    "pyyaml>=6",
    "rapidfuzz>=3.9",
    "sacrebleu>=2.4,<3",
)
# After the reveal, programs are still sent for practice.
KEPT_FOR_PRACTICE = timedelta(days=30)
MOST_HIGHLIGHTED = 12


class Stage(StrEnum):
    INSTALLING = "installing"
    FAILED = "failed"
    READY = "ready"


@dataclass(frozen=True)
class Packages:
    """What a competition's programs can import."""

    python: str
    # By name. Empty until the list has been installed once.
    versions: dict[str, str]
    # False if programs use a Python of the server's, so that the list has no effect.
    from_list: bool
    stage: Stage
    # The packages of `versions` that a student looks for first.
    highlighted: list[str]

    @property
    def listed(self) -> list[str]:
        return sorted(map(" ".join, self.versions.items()), key=str.lower)


def requirements(competition: Competition) -> list[str]:
    """The competition's list with the base packages, in a fixed order and spelling."""
    return sorted({*BASE_REQUIREMENTS, *map(str, package_list.parse(competition.packages))})


def names(required: list[str]) -> set[str]:
    return {Requirement(text).name for text in required}


def keeps_server_python(competition: Competition) -> bool:
    """Whether a competition is older than package lists, and has not been given one since."""
    return not (competition.packages or Environment.objects.filter(competition=competition))


def stage(environment: Environment | None) -> Stage:
    if environment and environment.problems:
        return Stage.FAILED
    return Stage.INSTALLING if environment and not environment.versions else Stage.READY


def packages(competition: Competition) -> Packages:
    runner, environment = availability.runner(), availability.environment(competition)
    servers = runner.packages if runner and competition.takes_programs else {}
    versions = environment.versions if environment else servers
    asked = [one.name for one in package_list.parse(competition.packages)] if environment else []
    highlighted = dict.fromkeys([*asked, "numpy", "pandas"])
    return Packages(
        python=runner.python if runner else "",
        versions=versions,
        from_list=environment is not None,
        stage=stage(environment),
        highlighted=[name for name in highlighted if name in versions][:MOST_HIGHLIGHTED],
    )


def has_package(competition: Competition, name: str) -> bool:
    """Whether programs can import it or, before the installation, whether the list names it."""
    environment = availability.environment(competition)
    if environment and not environment.versions:
        return name in names(environment.requirements)
    return canonicalize_name(name) in map(canonicalize_name, packages(competition).versions)


def to_keep_installed(*, now: datetime) -> QuerySet[Environment]:
    """The environments that every machine for programs must have."""
    since = now - KEPT_FOR_PRACTICE
    lately = Job.objects.filter(Q(finished_at=None) | Q(finished_at__gt=since), kind__in=RUN_JOBS)
    return Environment.objects.filter(
        Q(competition__revealed_at=None)
        | Q(competition__revealed_at__gt=since)
        | Q(competition__in=lately.values("competition")),
        competition__takes=Takes.CODE,
    ).exclude(competition__phase=Phase.DELETED)


def why_not_from_list(competition: Competition) -> str:
    """For staff: why programs get a Python of the server's. Empty if the list decides."""
    runner = availability.runner()
    if runner and not runner.problem and not runner.builds:
        return (
            "On this server, programs use the Python that its administrator has chosen "
            "(SHAKEUP_RUNNER_PYTHON), so a list of packages has no effect."
        )
    if competition.takes_programs and keeps_server_python(competition):
        return "Programs use the server's own Python, until a list of packages replaces it."
    return ""
