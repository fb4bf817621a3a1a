"""What pages say about the runner and the packages for programs."""

from django import template

from competition.models import Competition, Environment
from competition.models.operations import Runner
from competition.programs.rules import availability, environments

register = template.Library()


@register.simple_tag
def packages_of(competition: Competition) -> environments.Packages:
    return environments.packages(competition)


@register.simple_tag
def environment_of(competition: Competition) -> Environment | None:
    return availability.environment(competition)


@register.simple_tag
def why_not_from_list(competition: Competition) -> str:
    return environments.why_not_from_list(competition)


@register.simple_tag
def program_runner() -> Runner | None:
    return availability.runner()
