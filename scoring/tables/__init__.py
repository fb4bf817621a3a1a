"""Reads tables as people save them (CSV, JSON, Parquet, xlsx, rds, npy; plain or packed).

Every cell is read as text, and every row keeps its line number for messages. Start with
`reading.read_table`, which returns a `table.Table`. `cells` interprets the text, and `writing`
writes the one CSV format that is released and stored.
"""

from scoring.tables.reading import FilePath, preview, read_table
from scoring.tables.table import MAX_SUBMISSION_BYTES, MAX_TABLE_BYTES, Table
from scoring.tables.writing import read_written, write_csv

__all__ = [
    "MAX_SUBMISSION_BYTES",
    "MAX_TABLE_BYTES",
    "FilePath",
    "Table",
    "preview",
    "read_table",
    "read_written",
    "write_csv",
]
