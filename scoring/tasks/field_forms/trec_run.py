from scoring.formats.files import Files
from scoring.tables import Table
from scoring.tasks.field_forms.released import TestSet


def read(files: Files, test: TestSet) -> Table | None:
    return None
