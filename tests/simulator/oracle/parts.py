"""docs/reference/grading.md, "Parts": the points that one part gives for one score."""

from decimal import ROUND_HALF_UP, Decimal

ZERO = Decimal(0)


def number(value):
    return Decimal(str(value or 0))


def cents(value):
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


class Part:
    """A part of the scheme, beside the board and the baselines that it goes by."""

    def __init__(self, fields, facts, teams):
        self.fields, self.kind, self.teams = fields, fields["kind"], teams
        self.id, self.checkpoint = fields["id"], fields.get("at")
        self.points, self.base = number(fields.get("points")), number(fields.get("base_points"))
        self.board = fields.get("board") or "private"
        if self.checkpoint or not facts.revealed:
            self.board = "public"
        scores = [team.on_time.scores.get(self.board) for team in set(teams.values())]
        self.ranked = [score for score in scores if score is not None]

        baselines = [file for file in facts.baselines if not file.withdrawn()]
        self.named = {file.name: self.baseline_score(file) for file in reversed(baselines)}
        if self.kind == "steps":
            self.given = [score for score, _ in fields["steps"]]
        elif self.kind == "linear":
            self.given = [fields["zero_score"], fields["full_score"]]
        else:
            self.given = fields.get("baselines") or [] if self.kind == "baselines" else []
        self.bars = [self.resolve(given) for given in self.given]
        if self.kind == "baselines" and fields["baselines"] is None:
            self.given = [file.name for file in baselines]
            self.bars = [self.baseline_score(file) for file in baselines]

        pairs = zip(self.given, self.bars, strict=True)
        self.lacks_baseline = any(bar is None and given != "best" for given, bar in pairs)
        self.uses_scores = self.kind != "marked" or self.base > 0
        self.late_earns_all = not self.checkpoint and self.kind not in ("marked", "rank")
        self.goes_by_rivals = self.kind == "rank" or "best" in self.given

    def baseline_score(self, file):
        if file.state != "scored":
            return None
        mean = (file.public + file.private) / 2
        return {"public": file.public, "private": file.private, "mean": mean}[self.board]

    def resolve(self, given):
        """A number, a baseline's name or `best` as a score. None if it does not count."""
        if not isinstance(given, str):
            return number(given)
        if given != "best":
            return self.named.get(given)
        others = [self.resolve(other) for other in self.given if other != "best"]
        best = max(self.ranked, default=None)
        if best is None or any(other is not None and other >= best for other in others):
            return None
        return best

    def give(self, score, mark=None):
        points = min(mark or ZERO, self.points) if self.kind == "marked" else ZERO
        if score is not None:
            points += self.base + getattr(self, f"by_{self.kind}")(score)
        return cents(points)

    def by_marked(self, score):
        return ZERO

    def by_any_score(self, score):
        return ZERO

    def by_baselines(self, score):
        bars = [bar for bar in self.bars if bar is not None]
        ties = bool(self.fields.get("ties"))
        return self.points * sum(score > bar or (ties and score == bar) for bar in bars)

    def by_linear(self, score):
        zero, full = self.bars
        if zero is None or full is None or score <= zero or full <= zero:
            return ZERO
        return self.points if score >= full else self.points * (score - zero) / (full - zero)

    def by_rank(self, score):
        ahead, places = sum(other > score for other in self.ranked), len(self.ranked) - 1
        fall = self.points - number(self.fields.get("last_points"))
        return self.points - fall * ahead / places if ahead else self.points

    def by_steps(self, score):
        pairs = zip(self.bars, self.fields["steps"], strict=True)
        steps = sorted((bar, number(points)) for bar, (_, points) in pairs if bar is not None)
        reached = [step for step in steps if step[0] <= score]
        points = max((points for _, points in reached), default=ZERO)
        if self.fields.get("interpolate") and 0 < len(reached) < len(steps):
            (low, start), (high, end) = reached[-1], steps[len(reached)]
            return max(points, start + (end - start) * (score - low) / (high - low))
        return points
