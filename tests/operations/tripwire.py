"""A metric plug-in with which a drill catches a real worker in the middle of its work."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from scoring.metrics import Accepts, Metric

POISON = 666


def _pass(place):
    wire = Path(os.environ["TRIPWIRE"])
    with suppress(FileNotFoundError):
        if wire.read_text() == place:
            wire.rename(wire.with_name(f"caught-{os.getpid()}"))
            time.sleep(600)


def _mean_absolute_error(truth, predicted, params):
    if predicted[0] == POISON:
        os.kill(os.getpid(), signal.SIGKILL)
    _pass(f"{predicted[0]:g}")
    return abs(truth - predicted).mean()


METRIC = Metric(
    "tripwire",
    "Tripwire",
    "The mean error.",
    False,
    Accepts.NUMBER,
    score=_mean_absolute_error,
    undefined=lambda truth: _pass("split"),
)


def install(folder):
    """Return the variables with which a server finds the plug-in."""
    info = folder / "tripwire-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tripwire\nVersion: 1")
    (info / "entry_points.txt").write_text("[shakeup.metrics]\ntripwire = tripwire:METRIC")
    (folder / "tripwire.py").write_text(Path(__file__).read_text())
    return {"PYTHONPATH": str(folder), "TRIPWIRE": str(folder / "wire")}


def arm(server, *, at):
    """Catch the next worker that is at a "split", or that scores the constant prediction `at`."""
    wire = Path(server.env["TRIPWIRE"])
    wire.with_name("draft").write_text(str(at))
    wire.with_name("draft").rename(wire)


def caught(server):
    """The id of the process that is held, if one is."""
    for trace in Path(server.env["TRIPWIRE"]).parent.glob("caught-*"):
        trace.unlink()
        return int(trace.name.removeprefix("caught-"))
    return None
