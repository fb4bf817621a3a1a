"""Drawing the debrief's charts. Only workers import this, and with it matplotlib."""

import io
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import matplotlib
import noto_cjk_sans_jp_regular as cjk
import numpy as np
from django.contrib.humanize.templatetags.humanize import ordinal
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from competition.debrief.rules.facts import Facts, Finisher
from competition.debrief.rules.lessons import Lesson
from scoring.gap import Gap
from scoring.tables.messages import counted

PUBLIC, PRIVATE = "#3949c8", "#c77400"
INK, MUTED, FAINT, ROSE, FELL = "#191d2b", "#575f74", "#c3c9d8", "#116b3c", "#b3212c"
MOST_NAMED = 20
# More dots than this are embedded in an SVG as one picture.
MOST_VECTOR_DOTS = 2000
# For the Chinese, Japanese and Korean letters that matplotlib's own font lacks.
font_manager.fontManager.addfont(str(cjk.FONT_PATH))
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "shakeup",
    "font.family": ["DejaVu Sans", "Noto Sans CJK JP", "sans-serif"],
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ebf2",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Canvas:
    inches: tuple[float, float]
    font_size: float
    name_length: int
    ticks: int

    def name(self, team: str) -> str:
        plain = "".join(letter if letter.isprintable() else " " for letter in team)
        widths = (2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in plain)
        fitting = sum(width <= self.name_length for width in accumulate(widths))
        if fitting == len(plain):
            return plain
        # Names often differ only in their ending, as "Machine learning team 7" does.
        tail = fitting // 3
        return f"{plain[: fitting - tail - 1]}…{plain[-tail:]}"


WIDE = Canvas(inches=(12, 5.8), font_size=14, name_length=24, ticks=7)
NARROW = Canvas(inches=(3.6, 4.5), font_size=10, name_length=11, ticks=4)


def images(lesson: Lesson, facts: Facts) -> Iterator[tuple[str, bytes]]:
    """The chart's files, each with its name: for a projector, and laid out again for a phone."""
    for canvas, endings in ((WIDE, (".svg", ".png")), (NARROW, ("-narrow.svg",))):
        style = {**STYLE, "font.size": canvas.font_size}
        with matplotlib.rc_context(style), warnings.catch_warnings():
            # The browser supplies an SVG's letters. The PNG shows a box where both fonts lack one.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=canvas.inches, layout="constrained")
            CHARTS[lesson.name](figure.add_subplot(), facts, canvas)
            drawn = [
                (lesson.name + ending, _image_bytes(figure, ending[-3:])) for ending in endings
            ]
        yield from drawn


def _image_bytes(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=160)
    return file.getvalue()


def _axis_limits(values: Sequence[float], *, wild: float = 30) -> tuple[float, float]:
    """Limits for an axis, leaving out values that lie `wild` times the usual spread away."""
    low, high = np.quantile(values, 0.1, method="higher"), np.quantile(values, 0.9, method="lower")
    reach = wild * (high - low) if high > low and len(values) > 5 else np.inf
    kept = [value for value in values if low - reach <= value <= high + reach]
    margin = 0.07 * (max(kept) - min(kept)) or 0.05 * abs(kept[0]) or 0.05
    return min(kept) - margin, max(kept) + margin


def _note_outside(axes: Axes, points: Sequence[Sequence[float]], span: tuple[float, float]) -> None:
    if outside := sum(min(point) < span[0] or max(point) > span[1] for point in points):
        note = f"{counted(outside, 'far-off point')} not shown"
        axes.set_title(note, loc="right", fontsize="small", color=MUTED)


def _legend(axes: Axes) -> None:
    axes.figure.legend(loc="outside upper center", ncols=2, columnspacing=1, handletextpad=0.4)


def _dot_style(count: int, canvas: Canvas) -> dict[str, Any]:
    return {
        "s": canvas.font_size**2 * float(np.clip(4 / count**0.5, 0.06, 0.6)),
        "alpha": 0.85 if count < 500 else 0.4,
        "linewidths": 0,
        "rasterized": count > MOST_VECTOR_DOTS,
    }


def _direction_text(facts: Facts) -> str:
    return f"{'higher' if facts.higher_is_better else 'lower'} is better"


def _shake_up(axes: Axes, facts: Facts, canvas: Canvas) -> None:
    named = _teams_to_name(facts.teams)
    last = max(len(facts.teams), *(team.public_rank for team in facts.teams))
    line = max(last / MOST_NAMED, (last - 1) / (MOST_NAMED - 1))
    ends: dict[int, list[float]] = {team.id: [] for team in named}
    for side, colour in enumerate((PUBLIC, PRIVATE)):
        order = sorted(((t.public_rank, t.private_rank)[side], t.name, t.id) for t in named)
        heights = _label_heights([rank for rank, _, _ in order], step=line, last=last)
        axes.scatter([side] * len(order), heights, color=colour, zorder=4, clip_on=False)
        for (rank, name, team_id), height in zip(order, heights, strict=True):
            ends[team_id].append(height)
            words = (str(ordinal(rank)), _with_direction_marks(canvas.name(name)))
            label = " · ".join(words if side else reversed(words))
            _label(axes, label, (side, height), left=not side)
    for team in facts.teams:
        gained = team.public_rank - team.private_rank
        if team.id in ends:
            colour = ROSE if gained > 0 else FELL if gained else MUTED
            axes.plot([0, 1], ends[team.id], color=colour, linewidth=2.2, zorder=3)
        else:
            axes.plot([0, 1], [team.public_rank, team.private_rank], color=FAINT, linewidth=0.7)
    margin = max(line, 0.5)
    axes.set(xlim=(0, 1), ylim=(last + margin, 1 - margin), yticks=[])
    axes.spines[:].set_visible(False)
    axes.set_xticks([0, 1], ["Public", "Private"])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    public, private = axes.get_xticklabels()
    public.set(color=PUBLIC, fontweight="bold", horizontalalignment="right")
    private.set(color=PRIVATE, fontweight="bold", horizontalalignment="left")


def _with_direction_marks(name: str) -> str:
    """Keep a right-to-left name from reordering the digits of the rank beside it."""
    from_right = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return f"\N{LEFT-TO-RIGHT MARK}{name}\N{LEFT-TO-RIGHT MARK}" if from_right else name


def _label(axes: Axes, text: str, at: tuple[float, float], *, left: bool, lift: int = 0) -> None:
    axes.annotate(
        text,
        at,
        xytext=(-7 if left else 7, lift),
        textcoords="offset points",
        ha="right" if left else "left",
        va="center",
        size="small",
    )


def _teams_to_name(teams: list[Finisher]) -> list[Finisher]:
    """Every team of a small class. In a large one, the top of each board and the largest moves."""
    if len(teams) <= MOST_NAMED:
        return teams
    by_public = sorted(teams, key=lambda team: team.public_rank)
    by_move = sorted(teams, key=lambda team: team.public_rank - team.private_rank)
    return list(dict.fromkeys([*teams[:3], *by_public[:3], *by_move[:2], *by_move[-2:]]))


def _label_heights(ranks: Sequence[int], *, step: float, last: int) -> list[float]:
    """A height for each label, near its rank but clear of its neighbours."""
    heights: list[float] = []
    for place, rank in enumerate(ranks):
        with_room_below = min(rank, last - step * (len(ranks) - 1 - place))
        heights.append(max(with_room_below, heights[-1] + step if heights else 1))
    return heights


def _scores(axes: Axes, facts: Facts, canvas: Canvas) -> None:
    points = [(sent.public, sent.private) for sent in facts.submissions]
    span = _axis_limits([score for point in points for score in point], wild=5)
    axes.plot(span, span, color=MUTED, linestyle="--", linewidth=1)
    for final, colour, label in ((False, "#8b93a7", "Other submissions"), (True, INK, "Finals")):
        if group := [(s.public, s.private) for s in facts.submissions if s.final == final]:
            x, y = np.transpose(group)
            axes.scatter(x, y, color=colour, label=label, **_dot_style(len(group), canvas))
    axes.set(xlim=span, ylim=span)
    axes.set_xlabel(f"Public score ({_direction_text(facts)})", color=PUBLIC)
    axes.set_ylabel("Private score", color=PRIVATE)
    axes.locator_params(nbins=canvas.ticks)
    axes.grid()
    _note_outside(axes, points, span)
    _legend(axes)


def _timeline(axes: Axes, facts: Facts, canvas: Canvas) -> None:
    records, zone = facts.records, facts.closes_at.tzinfo
    end = max(facts.closes_at, facts.submissions[-1].received_at)
    times = dates.date2num([*(sent.received_at for sent in records), end])  # type: ignore[no-untyped-call]
    points = [(sent.public, sent.private) for sent in records]
    for values, colour, label, marker in zip(
        np.transpose(points),
        (PUBLIC, PRIVATE),
        ("Best public", "Its private score"),
        "os",
        strict=True,
    ):
        marks: dict[str, Any] = {"marker": marker, "markevery": slice(len(records))}
        axes.step(
            times, [*values, values[-1]], where="post", c=colour, lw=2.5, label=label, **marks
        )
    span = _axis_limits([score for point in points for score in point])
    margin = max(0.02 * (times[-1] - times[0]), 1 / (24 * 60))
    axes.set(xlim=(times[0] - margin, times[-1] + margin), ylim=span)
    axes.set(xlabel=f"Time ({zone})", ylabel=f"Score ({_direction_text(facts)})")
    locator = dates.AutoDateLocator(zone, minticks=2, maxticks=canvas.ticks + 2)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    axes.grid(axis="y")
    _note_outside(axes, points, span)
    _legend(axes)


def _effort(axes: Axes, facts: Facts, canvas: Canvas) -> None:
    entries = [team.entries for team in facts.teams]
    gaps = [facts.gap(team.best_public) for team in facts.teams]
    span = _axis_limits(gaps)
    span = min(span[0], -0.1 * abs(span[1])), max(span[1], 0.1 * abs(span[0]))
    axes.axhline(0, color=MUTED, linestyle="--", linewidth=1)
    axes.scatter(entries, gaps, color=INK, **_dot_style(len(gaps), canvas))
    shown = [point for point in zip(gaps, entries, facts.teams, strict=True) if point[0] <= span[1]]
    gap, count, team = max(shown, key=lambda point: point[:2])
    _label(axes, canvas.name(team.name), (count, gap), left=count > max(entries) / 2, lift=9)
    axes.set(xlim=(0, max(entries) * 1.05 + 0.5), ylim=span)
    axes.set(xlabel="Submissions", ylabel="Gap (above 0: flattered)")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(canvas.ticks, integer=True))
    axes.grid()
    _note_outside(axes, [[gap] for gap in gaps], span)


def _chance(axes: Axes, facts: Facts, canvas: Canvas) -> None:
    mean = facts.chance.mean
    if mean is None:
        axes.text(0.5, 0.5, "Chance could not be measured", ha="center", color=MUTED)
        axes.set_axis_off()
        return
    names = {team.id: canvas.name(team.name) for team in facts.teams}
    teams = sorted(facts.chance.teams, key=lambda team: -team.own_gap.observed)
    teams = teams if len(teams) > 1 else []
    top = -max(1.4, len(teams) / 8)
    _bars(axes, [top], [mean], width=canvas.font_size)
    axes.hlines([], [], [], color=FAINT, linewidth=canvas.font_size, label="95% by chance")
    axes.scatter([], [], color=INK, label="Real gap")
    ticks = {top: "Class mean" if teams else names[int(facts.chance.teams[0].team)]}
    if teams:
        width = min(canvas.font_size, 28 * canvas.inches[1] / len(teams))
        _bars(axes, range(1, len(teams) + 1), [team.own_gap for team in teams], width=width)
        axes.axhline((top + 1) / 2, color=FAINT, linewidth=1)
    if 0 < len(teams) <= MOST_NAMED:
        ticks[(top + 1) / 2] = "Own gaps:"
        ticks |= {row: names[int(team.team)] for row, team in enumerate(teams, start=1)}
    elif teams:
        ticks[len(teams) / 2] = f"Own gaps of\n{len(teams):,} teams"
    axes.set_yticks(list(ticks), list(ticks.values()), size="small", color=INK)
    axes.tick_params(axis="y", length=0)
    axes.axvline(0, color=MUTED, linestyle="--", linewidth=1)
    gaps = [mean, *(team.own_gap for team in teams)]
    span = _axis_limits(
        [end for gap in gaps for end in (gap.observed, gap.chance_low, gap.chance_high)]
    )
    axes.set(xlim=span, ylim=(len(teams) - top, 2 * top) if teams else (0, 2 * top))
    axes.set_xlabel("Gap (above 0: flattered)")
    axes.locator_params(axis="x", nbins=canvas.ticks)
    _note_outside(axes, [[gap.observed] for gap in gaps], span)
    _legend(axes)


def _bars(axes: Axes, rows: Sequence[float], gaps: Sequence[Gap], *, width: float) -> None:
    lows, highs = [gap.chance_low for gap in gaps], [gap.chance_high for gap in gaps]
    axes.hlines(rows, lows, highs, color=FAINT, linewidth=max(width, 1))
    colours = [FELL if gap.flattered else INK for gap in gaps]
    size = max(3.5, 0.7 * width) ** 2
    axes.scatter([gap.observed for gap in gaps], rows, size, colours, lw=0, zorder=3)


CHARTS: dict[str, Callable[[Axes, Facts, Canvas], None]] = {
    "shake-up": _shake_up,
    "scores": _scores,
    "timeline": _timeline,
    "effort": _effort,
    "chance": _chance,
}
