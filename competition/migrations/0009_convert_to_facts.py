"""Earlier versions overwrote the history of teams, so what they left becomes the opening facts.

Every student keeps their points. In a running competition a job then applies today's rule of
lateness, and lists whom that concerns.
"""

from collections import defaultdict
from datetime import UTC, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

from scoring import metrics
from scoring.tables.errors import InvalidFile

STUDENT = 1


def convert(apps: Any, editor: Any) -> None:
    def rows(model: str) -> Any:
        # A backup migrates a second database, so the default one is not always meant.
        return apps.get_model("competition", model).objects.using(editor.connection.alias)

    now = timezone.now()
    for model in ("Submission", "HandIn"):
        places = rows("Participant").filter(competition=OuterRef("competition"))
        sender = Subquery(places.filter(user=OuterRef("author")).values("pk"))
        rows(model).update(sent_in=F("team"), sender=sender)
    rows("HandIn").filter(by_staff=True).update(sender=None)
    rows("Submission").filter(late=True).update(taken_as="practice")
    rows("Submission").filter(in_late_window=True).update(taken_as="late")
    for entry in rows("RosterEntry").filter(before_match__isnull=False).only("before_match"):
        former = rows("RosterEntry").filter(pk=entry.before_match["entry"]).values("pk").first()
        changes = {"matched_at": now, "replaces": former and former["pk"]}
        rows("RosterEntry").filter(pk=entry.pk).update(**changes)
    for competition in rows("Competition").exclude(phase="deleted").order_by("pk"):
        Conversion(rows, competition, now).run()


class Conversion:
    def __init__(self, rows: Any, competition: Any, now: datetime) -> None:
        self.rows, self.competition, self.now = rows, competition, now
        self.teams = {team.pk: team for team in self.own("Team").filter(is_staff=False)}
        self.entries = list(
            rows("RosterEntry")
            .filter(course=competition.course_id)
            .defer("token", "spent_token")
            .order_by("pk")
        )
        self.entry_of = {entry.user_id: entry for entry in self.entries if entry.user_id}
        places = self.own("Participant").filter(Q(role=STUDENT) | Q(former_team__isnull=False))
        self.students = list(places.order_by("pk"))
        self.members = defaultdict(list)
        for place in self.students:
            self.members[place.former_team_id or place.team_id].append(place)
        self.parts = competition.grading.get("parts", [competition.grading])
        self.moves: list[Any] = []
        self.decisions: list[Any] = []
        # By participant, and of no participant.
        self.openings: dict[int, dict[str, Any]] = defaultdict(dict)
        self.rivals: list[dict[str, Any]] = []
        self.revived: dict[int, int] = {}

    def own(self, model: str) -> Any:
        return self.rows(model).filter(competition=self.competition.pk)

    def make(self, model: str, **fields: Any) -> Any:
        return self.rows(model).model(competition_id=self.competition.pk, **fields)

    def move(self, place: Any, kind: str, team: int | None = None, at: Any = None) -> None:
        fields = {"kind": kind, "team_id": team, "edition": 0, "at": at or place.joined_at}
        self.moves.append(self.make("Move", participant_id=place.pk, **fields))

    def decide(self, kind: str, value: Any, **fields: Any) -> None:
        stamp = {"edition": 0, "at": self.now, **fields}
        self.decisions.append(self.make("Decision", kind=kind, value=value, **stamp))

    def run(self) -> None:
        roster_teams = self.keep_roster_version()
        self.part_ids = self.number_parts()
        for team in self.teams.values():
            self.place_team(team)
        self.give_marks(roster_teams)
        self.open_checkpoints()
        self.give_overrides()
        self.restore_deleted_students()
        self.keep_timings()
        self.copy_history()
        revision = self.competition.revision_id
        openings = [{"participant_id": pk, **fields} for pk, fields in self.openings.items()]
        self.rows("Move").bulk_create(self.moves)
        self.rows("Decision").bulk_create(self.decisions)
        self.rows("Opening").bulk_create(
            self.make("Opening", **{"revision_id": revision, **fields})
            for fields in (*openings, *self.rivals)
        )

    def keep_roster_version(self) -> dict[int, str]:
        """Return each entry's team here."""
        latest = {entry.pk: entry.team_name for entry in self.entries}
        teams = latest | dict(self.own("KeptTeam").values_list("entry", "name"))
        if teams != latest:
            named = {str(pk): name for pk, name in teams.items() if name}
            self.rows("RosterVersion").bulk_create([self.make("RosterVersion", teams=named)])
        return teams

    def number_parts(self) -> dict[str, int]:
        """A stored part's id is its place. Marks of a removed one wait under its name."""
        ids = {
            " ".join(part.get("name", "").split()) or "Mark": place
            for place, part in enumerate(self.parts, start=1)
            if part.get("kind") == "marked"
        }
        names = set(self.own("Mark").values_list("part", flat=True))
        for grade in self.own("KeptGrade").values_list("grade", flat=True):
            names.update(grade["work"]["marks"])
        former = {n: pk for pk, n in enumerate(sorted(names - ids.keys()), len(self.parts) + 1)}
        if former:
            grading = self.competition.grading | {"former": former, "last_id": max(former.values())}
            self.rows("Competition").filter(pk=self.competition.pk).update(grading=grading)
        return ids | former

    def place_team(self, team: Any) -> None:
        members, seen = self.members[team.pk], sorted(team.carried.values_list("pk", flat=True))
        merged_at = None
        if team.merged_on and not team.roster_name:
            zone = ZoneInfo(self.competition.time_zone)
            merged_at = datetime.combine(team.merged_on, time.min, zone)
        for place in members:
            if own_team := team.roster_name and place.belongings.get("own_team"):
                self.move(place, "joined", self.chosen_team(own_team, place))
            self.move(place, "listed" if team.roster_name else "joined", team.pk)
            if merged_at:
                self.move(place, "merged", team.pk, at=merged_at)
            self.admit(place)
            if seen:
                self.openings[place.pk]["seen"] = seen
        self.give_terms(team, members)
        if team.granted:
            self.decide("attempts", team.granted, team_id=team.pk)
        if merged_at or seen:
            self.rows("Team").filter(pk=team.pk).update(merged_at=merged_at, seen_elsewhere=seen)

    def chosen_team(self, team_id: int, place: Any) -> int:
        """The one that a roster took the student from, which may have been deleted then."""
        if team_id in self.teams and not self.teams[team_id].roster_name:
            return team_id
        if team_id not in self.revived:
            team = self.make("Team", name=place.belongings.get("own_team_name", ""), retired=True)
            team.save(using=self.rows("Team").db)
            self.revived[team_id] = team.pk
        return self.revived[team_id]

    def admit(self, place: Any) -> None:
        entry, active = self.entry_of.get(place.user_id), place.active
        if place.former_team_id:
            self.move(place, "to_staff")
            is_spared = self.competition.revealed_at and not self.competition.course.hidden
            active = place.formerly_active and (entry is None or is_spared)
            active = active or (entry is not None and not entry.dropped)
        if (
            entry
            and entry.before_match
            and place.competition_id not in entry.before_match["active_in"]
        ):
            self.move(place, "dropped")  # An undone match shuts the account out again.
            self.move(place, "restored", at=self.now)
        if not active:
            self.move(place, "dropped", at=self.now)

    def give_terms(self, team: Any, members: list[Any]) -> None:
        """Each keeps what they brought, unless the team has gained or lost since."""
        competing = [one for one in members if one.active and not one.former_team_id] or members
        brought = [one.belongings for one in competing]
        ends = [
            datetime.fromisoformat(b["extended_until"]) for b in brought if "extended_until" in b
        ]
        same_end = max(ends, default=None) == team.extended_until
        same_standing = any(one.get("disqualified") for one in brought) == team.disqualified
        common_end = team.extended_until and team.extended_until.isoformat()
        for place in members:
            if end := place.belongings.get("extended_until") if same_end else common_end:
                self.decide("extension", end, participant_id=place.pk)
            if place.belongings.get("disqualified") if same_standing else team.disqualified:
                self.decide("disqualified", True, participant_id=place.pk)

    def give_marks(self, roster_teams: dict[int, str]) -> None:
        """A team's mark went before one that a student had brought."""
        self.by_team: dict[int, dict[str, Any]] = defaultdict(dict)
        self.by_user: dict[int, dict[str, Any]] = defaultdict(dict)
        for mark in self.own("Mark").order_by("marked_at", "pk"):
            self.by_team[mark.team_id][mark.part] = mark
            for user in mark.members:
                self.by_user[user][mark.part] = mark
        for place in self.students:
            self.give(self.marks_of(place), participant_id=place.pk)
        joined = {place.user_id for place in self.students}
        listed = {_folded(t.roster_name): pk for pk, t in self.teams.items() if t.roster_name}
        for entry in self.entries if self.competition.teams_fixed else ():
            team = listed.get(_folded(roster_teams[entry.pk]))
            if team and not (entry.dropped or entry.user_id in joined or self.is_kept(entry)):
                self.give(self.by_team[team], entry_id=entry.pk)

    def is_kept(self, entry: Any) -> bool:
        return bool(self.own("KeptGrade").filter(entry=entry.pk).exists())

    def marks_of(self, place: Any) -> dict[str, Any]:
        return self.by_user[place.user_id] | self.by_team[place.former_team_id or place.team_id]

    def give(self, marks: dict[str, Any], **whom: int) -> None:
        for name, mark in marks.items():
            given = {"actor_id": mark.marked_by_id, "at": mark.marked_at, **whom}
            self.give_mark(name, mark.points, mark.comment, **given)

    def give_mark(self, name: str, points: float, comment: str, **fields: Any) -> None:
        self.decide("mark", points, subject=str(self.part_ids[name]), **fields)
        if comment:
            self.decide("comment", comment, subject=str(self.part_ids[name]), **fields)

    def give_overrides(self) -> None:
        """One for a line of the roster went before one for its account."""
        places = {place.user_id: place.pk for place in self.students}
        for row in sorted(self.own("Override").order_by("pk"), key=lambda row: bool(row.entry_id)):
            whom = {"participant_id": None if row.entry_id else places.get(row.user_id)}
            entry = row.entry_id or getattr(self.entry_of.get(row.user_id), "pk", None)
            whom = whom if whom["participant_id"] else {"entry_id": entry}
            if any(whom.values()):
                by = {"actor_id": row.set_by_id, "at": row.set_at, "reason": row.reason}
                self.decide("override", row.points, **whom, **by)

    def competes(self, place: Any) -> bool:
        is_student = place.active and not place.former_team_id
        return is_student and not self.teams[place.team_id].disqualified

    def open_checkpoints(self) -> None:
        """Those after which a team has changed. The others follow from the facts as they are."""
        for at in {datetime.fromisoformat(part["at"]) for part in self.parts if part.get("at")}:
            if not (found := self.board_at(at)):
                continue
            (teams, scores), source = found, at.astimezone(UTC).isoformat()
            unclaimed = dict(scores)
            for place in self.students:
                team = teams.get(place.user_id, place.former_team_id or place.team_id)
                opened = self.openings[place.pk].setdefault("checkpoints", {})
                opened[source] = [team, *scores.get(team, (None, None))]
                if self.competes(place):
                    unclaimed.pop(team, None)
            self.rivals += [{"checkpoints": {source: [t, *best]}} for t, best in unclaimed.items()]

    def board_at(self, at: datetime) -> tuple[dict[int, int], dict[int, Any]] | None:
        """Each user's team then, and each team's best score with its submission."""
        revision = self.competition.revision_id
        snapshots = list(self.own("TeamSnapshot").filter(taken_at__gt=at).order_by("-pk"))
        if not snapshots:
            return None
        by_staff = self.own("Submission").filter(withdrawn=True, taken_back_at=None)
        struck = {str(pk) for pk in by_staff.values_list("pk", flat=True)}
        teams: dict[int, int] = {}
        team_then, shown = {}, {}
        for snapshot in snapshots:
            teams |= dict.fromkeys(snapshot.members, snapshot.team_id)
            stands = snapshot.revision_id == revision and not struck & {*snapshot.scores}
            for key, score in snapshot.scores.items():
                team_then[int(key)] = snapshot.team_id
                if score is not None and stands:
                    shown[int(key)] = score
        evaluations = self.rows("Evaluation").filter(
            Q(submission__withdrawn=False) | Q(submission__taken_back_at__gt=at),
            revision=revision,
            status__in=("queued", "running", "done"),
            submission__team__in={one.team_id for one in self.students if self.competes(one)},
            submission__late=False,
            submission__received_at__lte=at,
        )
        sign, scores = self.direction(), {}  # type: ignore[var-annotated]
        for pk, team, stored in evaluations.values_list(
            "submission", "submission__team", "public_score"
        ):
            if (score := shown.get(pk, stored)) is None:
                return None  # It has no result yet that could be kept.
            then = team_then.get(pk, team)
            if then not in scores or sign * score > sign * scores[then][0]:
                scores[then] = score, pk
        return teams, scores

    def direction(self) -> int:
        revision = self.competition.revision
        try:
            higher = metrics.get(revision.task_json["metric_name"]).higher_is_better
        except InvalidFile:  # Its plug-in is gone, but the board still shows its order.
            lines = self.rows("Standing").filter(revision=revision.pk)
            higher = lines.exclude(sort_key=F("score")).exists()
        return 1 if higher else -1

    def restore_deleted_students(self) -> None:
        """The roster kept their grades. They are in their team again or, if that went, a new one."""
        usernames = dict(self.own("Participant").values_list("pk", "user__username"))

        def by_name(place: Any) -> tuple[bool, str]:
            entry = self.entry_of.get(place.user_id)
            return entry is None, (entry.name if entry else usernames[place.pk]).casefold()

        present = (one for one in self.students if one.active and not one.former_team_id)
        mates = {place.team_id: place for place in sorted(present, key=by_name)}
        stand_ins: dict[int, int] = {}
        for kept in self.own("KeptGrade").select_related("entry").order_by("pk"):
            grade, old = kept.grade, kept.grade["team_id"]
            if old not in mates and old not in stand_ins:
                stand_ins[old] = self.stand_in(grade)
            team = old if old in mates else stand_ins[old]
            active = not kept.entry.dropped or bool(grade.get("stays"))
            place = self.make("Participant", entry_id=kept.entry_id, team_id=team, active=active)
            place.save(using=self.rows("Participant").db)
            is_listed = old in mates and self.teams[old].roster_name
            self.move(place, "listed" if is_listed else "joined", team)
            if not active:
                self.move(place, "dropped")
            if old in mates:
                self.follow(place, mates[old], grade)
            else:
                self.keep(place, grade)

    def stand_in(self, grade: dict[str, Any]) -> int:
        taken = {name.lower() for name in self.own("Team").values_list("name", flat=True)}
        names = (grade["team"], *(f"Team {number}" for number in range(1, len(taken) + 2)))
        name = next(name for name in names if name and name.lower() not in taken)
        team = self.make("Team", name=name, disqualified=grade["status"] == "disqualified")
        team.save(using=self.rows("Team").db)
        return int(team.pk)

    def deleted_team(self, grade: dict[str, Any]) -> dict[str, Any]:
        is_current = grade["revision"] == self.competition.revision_id
        kept = ("team", "submissions", "own_submissions", "work", "public", "private")
        team = {"key": grade["team_id"] if is_current else None, **{k: grade[k] for k in kept}}
        return {"revision_id": grade["revision"], "deleted_team": team}

    def follow(self, place: Any, mate: Any, grade: dict[str, Any]) -> None:
        self.give(self.marks_of(mate), participant_id=place.pk)
        if "checkpoints" in self.openings.get(mate.pk, ()):
            self.openings[place.pk]["checkpoints"] = self.openings[mate.pk]["checkpoints"]
        if self.teams[mate.team_id].disqualified:
            self.decide("disqualified", True, participant_id=place.pk)
            if place.active:  # What was kept went on counting for others' ranks.
                self.rivals.append(self.deleted_team(grade))

    def keep(self, place: Any, grade: dict[str, Any]) -> None:
        self.openings[place.pk] |= self.deleted_team(grade)
        for name, (points, comment) in grade["work"]["marks"].items():
            self.give_mark(name, points, comment, participant_id=place.pk)
        if grade["status"] == "disqualified":
            self.decide("disqualified", True, participant_id=place.pk)
        if grade["revision"] != self.competition.revision_id and grade["points"] is not None:
            reason = (
                "The team's files went with its last account, so a rescore could not reach them."
            )
            self.decide("override", grade["points"], participant_id=place.pk, reason=reason)
            self.decisions.insert(
                0, self.decisions.pop()
            )  # An organizer's override goes before it.

    def keep_timings(self) -> None:
        closes_at, differing = self.competition.closes_at, []
        sent = self.own("Submission").filter(team__is_staff=False).exclude(taken_as="practice")
        for pk, team, received_at, late in sent.values_list("pk", "team", "received_at", "late"):
            until = self.teams[team].extended_until if self.members[team] else None
            if late != (received_at >= max(closes_at, until or closes_at)):
                differing.append(pk)
        self.rows("Submission").filter(pk__in=differing).update(timing_kept=True)
        if differing and not self.competition.revealed_at:
            self.rows("Job").bulk_create([self.make("Job", kind="upgrade", due_at=self.now)])

    def copy_history(self) -> None:
        """It gets a row for each student, and the repairs that the audit log had for it."""
        students = {place.user_id for place in self.students if not place.former_team_id}
        copies = []
        for change in self.own("PointsChange").filter(students__isnull=False).order_by("pk"):
            shared = {n: getattr(change, n) for n in ("text", "actor_id", "created_at")}
            copies += [self.make("PointsChange", student=key, **shared) for key in change.students]
        self.own("PointsChange").filter(students__isnull=False).delete()
        for event in self.own("AuditEvent").exclude(correction="").order_by("pk"):
            by = (
                {"unnamed": "a student"}
                if event.actor_id in students
                else {"actor_id": event.actor_id}
            )
            when = {"created_at": event.created_at}
            copies.append(self.make("PointsChange", text=event.correction, **when, **by))
        self.rows("PointsChange").bulk_create(copies)


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


class Migration(migrations.Migration):
    dependencies = [("competition", "0008_add_facts")]

    operations = [migrations.RunPython(convert)]
