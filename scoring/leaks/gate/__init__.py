"""The check of a file before anybody may download it: all of it is accounted for, or it is held."""

from scoring.leaks.gate.contents import Content, Part, contents
from scoring.leaks.gate.pairing import Hidden
from scoring.leaks.gate.verdicts import Verdict, judge

__all__ = ["Content", "Hidden", "Part", "Verdict", "contents", "judge"]
