"""The R object in an upload: an .rds file, alone or as the only file of an archive."""

from scoring.formats.files import Files
from scoring.formats.single import SingleFile
from scoring.tables.errors import refusing_damage
from scoring.tables.r_frames import Frame, frame_of
from scoring.tables.r_objects import DAMAGED, is_r_data, read_object
from scoring.tables.table import Limits


def r_frame(files: Files, limits: Limits) -> Frame | None:
    """Its data frame, matrix or vector; None if the upload is not one file of R's."""
    if isinstance(files, SingleFile):
        if not is_r_data(files.start(0)):
            return None
        with refusing_damage(DAMAGED):
            return frame_of(read_object(files.stream(0), limits), limits)
    if len(files.paths) != 1 or not files.ending_in(".rds", ".rda", ".rdata"):
        return None
    with files.unpacked(0) as path:
        return r_frame(SingleFile(path, max_bytes=files.max_bytes, encoding=None), limits)
