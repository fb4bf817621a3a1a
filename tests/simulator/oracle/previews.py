"""docs/reference/roster.md, "Regrouping": how a student's row may change when teams do."""


def due(student, deadline):
    return max(deadline, student.extension or deadline)


def differs(before, after, deadline):
    """Whether the preview of a roster would name this student."""
    names = ("can_count", "hand_ins", "finals", "scores", "disqualified", "points")
    changed = any(getattr(before, name) != getattr(after, name) for name in names)
    return changed or due(before, deadline) != due(after, deadline)


def loses(before, after, deadline):
    """Whether this student loses a file or an extension, or their disqualification changes."""
    gone = before.can_count - after.can_count or before.hand_ins.items() - after.hand_ins.items()
    shorter = due(after, deadline) < due(before, deadline)
    return bool(gone or shorter or before.disqualified != after.disqualified)
