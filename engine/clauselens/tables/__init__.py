"""From a file to a typed table, and from a table to what is trained on."""

from clauselens.schema import TargetKind as Task  # its released name
from clauselens.tables.checks.target import guess_task, labels
from clauselens.tables.conforming import read_by_schema, read_chunks, read_records, schema_of
from clauselens.tables.description import Column, Description, describe
from clauselens.tables.formats.containers import Source
from clauselens.tables.notes import Note, Remedy, TableWarning
from clauselens.tables.options import Limits, ReadOptions
from clauselens.tables.problem import Problem, prepare
from clauselens.tables.reading import Reading, read, read_table
from clauselens.tables.splits import Split
from clauselens.tables.writing import to_csv

__all__ = [
    "Column",
    "Description",
    "Limits",
    "Note",
    "Problem",
    "ReadOptions",
    "Reading",
    "Remedy",
    "Source",
    "Split",
    "TableWarning",
    "Task",
    "describe",
    "guess_task",
    "labels",
    "prepare",
    "read",
    "read_by_schema",
    "read_chunks",
    "read_records",
    "read_table",
    "schema_of",
    "to_csv",
]
