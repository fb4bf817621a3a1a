"""The gate: decides whether a file that staff attach may be released to teams.

A file is *refused* if it contains answers, *released* if all that it contains is recognised as
harmless, and otherwise *held* until staff vouch for it. Start with `verdicts.judge`.

`members` unpacks a file, and `contents` reads each innermost file as a `FilePart` and finds its
tables. These are compared with `pairing.Hidden`, the test rows: `answers` searches tables for
labels, `rows` recognises train and test rows, and `quotes`, `runs` and `listed_answers` search
texts.
"""

from scoring.leaks.gate.contents import FilePart, FoundTable, contents
from scoring.leaks.gate.pairing import Hidden
from scoring.leaks.gate.verdicts import Verdict, judge

__all__ = ["FilePart", "FoundTable", "Hidden", "Verdict", "contents", "judge"]
