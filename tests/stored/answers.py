"""Comparing an earlier version's answers with today's. Each allowance is an upgrade step."""

# An upgrade makes the debrief again, with today's intervals and words.
REMADE = {"score_low", "score_high", "rank_low", "rank_high", "near_winner", "sentence", "reading"}
# Holds have taken the place of these words, and of the statuses below.
HOLDS = {"provisional", "points_from"}
AWAITED = ("waits for a lost file", "waits for a program")
# Attached files that could not be read are checked again, which has a test of its own.
UNREADABLE = "vocabulary.npy"


def differences(call, then, now):
    """Each as a line that says where it is. Later versions may answer with more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        if call.endswith("attachments/"):
            then, now = (_only(answer, lambda f: f["name"] != UNREADABLE) for answer in (then, now))
        elif call.endswith("teams/"):
            then, now = _teams(then), _teams(now)
        elif "changes" in then:
            then, now = (answer | {"changes": _history(answer)} for answer in (then, now))
        if scheme := then.get("scheme"):  # A single part's fields are now only in `parts`.
            then = then | {"scheme": {"parts": scheme.get("parts", [scheme])}}
    return list(_differences(call, then, now))


def _differences(where, then, now):
    if isinstance(then, dict) and isinstance(now, dict):
        for key in sorted(then.keys() - REMADE - HOLDS - _free_to_change(then, now)):
            yield from _differences(f"{where} {key}", then[key], now.get(key, "missing"))
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from _differences(f"{where} {place}", *pair)
    elif then != now and not str(then).startswith("http://testserver/"):
        yield f"{where}: {then!r} became {now!r}"


def _only(page, suits):
    return {"results": list(filter(suits, page["results"]))}


def _teams(page):
    """Deleted accounts are in teams again. A team's terms are those of its students."""
    teams = []
    for team in page["results"]:
        members = [member for member in team["members"] if member["user_id"]]
        if members or team["submissions"]:
            terms = {} if members else {"disqualified": False, "extended_until": None}
            teams.append(team | terms | {"members": members})
    return {"results": teams}


def _history(answer):
    """Equal lines of one moment are shown once."""
    return sorted({(line["at"], line["by"], line["text"]) for line in answer["changes"]})


def _free_to_change(then, now):
    """The fields of a student's row that may differ."""
    if "status" not in then or not {"entry_id", "on_roster"} & then.keys():
        return set()
    parts = {"explanation", "late_penalty", *(key for key in then if key.startswith("points: "))}
    if then["status"] in AWAITED:
        assert now["holds"] or then["points"] not in (None, ""), now
        empty = {"points"} if then["points"] in (None, "") else set()
        return {"status", "mark_missing", *empty, *parts}
    if now["status"] == "disqualified" and then["status"] in ("account deleted", "no submission"):
        return {"status", "team_id"} if "points" not in then else set()  # The roster says so too.
    if (then["status"], now["status"]) == ("no submission", "no scored submission"):
        return {"status"}  # The team has a file that waits, or that the server failed on.
    if then.get("user_id") or then.get("username") or then["status"] == "not joined":
        return set()
    # A deleted account has a team again, is held for a missing mark, and can be dropped.
    free = {"team_id", "submissions", "mark_missing"}
    if then["status"] == "dropped":
        free |= {"team", "own_submissions"}
    return free
