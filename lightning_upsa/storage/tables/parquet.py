"""Read a Parquet file within a size limit, since it may store a value once for any number of cells."""

from collections.abc import Iterator
from typing import IO, Any

from lightning_upsa.config.limits import CELL, DEEPEST, TOO_DEEP, ExpansionLimit
from lightning_upsa.errors import UpsaError

from .columns import Row
from .spool import Spool


def parse_parquet(file: IO[bytes], room: ExpansionLimit, name: str) -> tuple[list[str], Spool[Row]]:
    """Return the columns and the rows of a Parquet file."""
    parts = _parts(file, room, name)
    return next(parts), Spool(parts)  # out here, a full disk is not taken for a damaged file


def _parts(file: IO[bytes], room: ExpansionLimit, name: str) -> Iterator[Any]:
    """Yield the names of the columns, and then each row."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file)
        if any(column.max_definition_level > DEEPEST for column in table.schema):
            raise UpsaError(f"{name} {TOO_DEEP}.")
        yield table.schema_arrow.names
        groups = [*map(table.metadata.row_group, range(table.num_row_groups))]
        room.check(sum(group.total_byte_size for group in groups))
        room.check(CELL * sum(group.column(at).num_values for group in groups for at in range(group.num_columns)))
        room.check(sum(_listed_sizes(file, table, groups)))
        # Any row may be as large as its whole group.
        largest, size = max((group.total_byte_size for group in groups), default=0), 0
        for batch in table.iter_batches(min(room.most // max(largest, 1), 1024), use_threads=False):
            columns = (one.dictionary_decode() if pa.types.is_dictionary(one.type) else one for one in batch.columns)
            room.check(size := size + sum(column.nbytes for column in columns))
            yield from batch.to_pylist()
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise UpsaError(f"{name} is damaged or is not Parquet: export it again.") from None


def _listed_sizes(file: IO[bytes], table: Any, groups: list[Any]) -> Iterator[int]:
    """Yield the sizes in bytes of the strings inside lists, without expanding them.

    One row may hold any number of them, so no batch is small enough to be safe.
    """
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    for at, column in enumerate(table.schema):
        delta = any("DELTA" in encoding for group in groups for encoding in group.column(at).encodings)
        if column.max_repetition_level and column.physical_type == "BYTE_ARRAY" and not delta:
            indexed = pq.ParquetFile(file, read_dictionary=[column.path])
            for batch in indexed.iter_batches(columns=[column.path], use_threads=False):
                array = batch.column(0)
                while array.type.num_fields:
                    array = array.field(0) if pa.types.is_struct(array.type) else array.values
                if pa.types.is_dictionary(array.type):
                    yield pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
