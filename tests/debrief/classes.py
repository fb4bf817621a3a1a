"""Made-up results of a class, for the sentences and the charts."""

from datetime import UTC, datetime, timedelta

from competition.debrief.rules.facts import Facts, Finisher, ScoredSubmission
from scoring.gap import Gaps

START = datetime(2030, 3, 1, tzinfo=UTC)
NOTHING_TO_SAY = Gaps([], None, None, 0)


def facts(teams, *, higher_is_better=True, chance=NOTHING_TO_SAY):
    """`teams` maps each name to its (public, private) scores, which arrive in that order."""
    sign = 1 if higher_is_better else -1
    sent, best = [], {}
    for name, scores in teams.items():
        for public, private in scores:
            at = START + timedelta(hours=len(sent))
            is_best = name not in best and sign * public == max(sign * p for p, _ in scores)
            sent.append(ScoredSubmission(name, at, public, private, withheld=False, final=is_best))
            if is_best:
                best[name] = sent[-1]

    def rank(name, part):
        own = sign * getattr(best[name], part)
        return 1 + sum(sign * getattr(other, part) > own for other in best.values())

    finishers = [
        Finisher(pk, name, rank(name, "public"), rank(name, "private"), len(scores), best[name])
        for pk, (name, scores) in enumerate(teams.items())
    ]
    finishers.sort(key=lambda team: team.private_rank)
    closes_at = sent[-1].received_at + timedelta(hours=1)
    return Facts(higher_is_better, closes_at, finishers, sent, chance, dealt_at_random=True)
