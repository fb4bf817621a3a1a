"""A draft's findings, such as a leak, and which of them block its launch."""

from collections.abc import Collection

from competition.core.rules import copies
from competition.errors import Conflict
from competition.models import Competition, Phase
from scoring.leaks.findings import BLOCKING, Finding


def for_draft(competition: Competition) -> list[Finding]:
    of_family = copies.findings(competition) if competition.phase == Phase.DRAFT else ()
    found = [*of_family, *competition.split.totals.findings]
    return sorted(found, key=lambda finding: finding.kind not in BLOCKING)


def blocking(competition: Competition) -> list[Finding]:
    return [found for found in for_draft(competition) if found.kind in BLOCKING]


def require_accepted(competition: Competition, accept: Collection[str]) -> None:
    if standing := [found for found in blocking(competition) if found.kind not in accept]:
        told = " ".join(f"{found.text} {found.remedy}" for found in standing)
        kinds = ", ".join(dict.fromkeys(found.kind for found in standing))
        raise Conflict(
            f"It is not launched. {told}",
            field="accept",
            for_scripts=f"To launch all the same, accept: {kinds}.",
        )
