"""Read the files that people have, and write files that they can open safely."""

from .benchmark import Benchmark, read_benchmark
from .decoding import one_line, read_lines
from .reading import Reading
from .spool import Spool, chunks
from .table import Table, read_table
from .writing import check_output, write_records

__all__ = [
    "Benchmark",
    "Reading",
    "Spool",
    "Table",
    "check_output",
    "chunks",
    "one_line",
    "read_benchmark",
    "read_lines",
    "read_table",
    "write_records",
]
