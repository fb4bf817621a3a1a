"""Tells teams in which forms, besides a table, a task's predictions can be sent."""

from scoring.metrics import Accepts
from scoring.tasks.task import Task

_IN_ORDER = "an .npy or .rds in the order of sample_submission.csv"
_OBJECT = "one JSON object from each id to its prediction"
_OF_KIND = {
    Accepts.BOXES: (
        "COCO’s results JSON, in pixels",
        "a zip of YOLO texts, each named after its id, with the confidence last. In both, a class "
        "has its number from classes.csv, if that is among the files",
    ),
    Accepts.MASK: ("a zip of mask pictures, each named after its id, with the values of train’s",),
    Accepts.TAGS: ("a CoNLL file in the order of the test rows, with your tag last on each line",),
    Accepts.RANKING: ("a TREC run",),
    Accepts.TEXT: (_OBJECT,),
    Accepts.RAW_TEXT: (_OBJECT,),
    **dict.fromkeys(
        (Accepts.CLASS, Accepts.SCORE, Accepts.PROBABILITY, Accepts.NUMBER), (_IN_ORDER,)
    ),
}


def usual_forms(task: Task) -> tuple[str, ...]:
    """The forms that are usual for this kind of task, and that can say all that it asks for."""
    accepts = task.metric.accepts
    if task.key and accepts in (Accepts.BOXES, Accepts.MASK, Accepts.TEXT, Accepts.RAW_TEXT):
        return ()
    if task.targets[1:] and accepts in (Accepts.TAGS, Accepts.TEXT, Accepts.RAW_TEXT):
        return ()
    if accepts is Accepts.MASK and task.pixel_order not in ("row", "column"):
        return ()
    return _OF_KIND.get(accepts, ())
