"""The size of a plain install without bytecode, beside release 0.2.0, and its largest parts.

Run: python -m benchmarks.install

It follows each version's requirements through the packages that are installed here.
"""

import tomllib
from collections import Counter
from importlib.metadata import distribution

from packaging.requirements import Requirement

from benchmarks.versions import both, compare

LARGEST = 15


def needed(lines, extras, found):
    """Add the packages that these requirements lead to, each with the extras asked of it."""
    for wanted in map(Requirement, lines):
        if wanted.marker and not any(wanted.marker.evaluate({"extra": e}) for e in ("", *extras)):
            continue
        package = distribution(wanted.name)
        if (entry := (package.name, frozenset(wanted.extras))) not in found:
            found.add(entry)
            needed(package.requires or [], wanted.extras, found)
    return found


def megabytes(paths):
    return (
        sum(path.stat().st_size for path in paths if path.is_file() and path.suffix != ".pyc") / 1e6
    )


def sizes(version):
    project = tomllib.loads((version.root / "pyproject.toml").read_text())["project"]
    names = {name for name, _ in needed(project["dependencies"], (), set())}
    found = Counter({n: megabytes(file.locate() for file in distribution(n).files) for n in names})
    for folder in ("competition", "scoring", "templates"):
        found["shakeup-server"] += megabytes((version.root / folder).rglob("*"))
    return found


if __name__ == "__main__":
    before, now = map(sizes, both())
    compare("The install", before.total(), now.total(), "MB")
    print(", ".join(f"{name} {size:.0f}" for name, size in now.most_common(LARGEST)))
