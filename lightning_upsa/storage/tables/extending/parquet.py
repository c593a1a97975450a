"""Add rows to a Parquet file, keeping its schema and the metadata of pandas or Hugging Face."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from lightning_upsa.config.limits import ExpansionLimit
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import atomic
from lightning_upsa.storage.tables.parquet import parse_parquet
from lightning_upsa.storage.tables.table import check_filled

from .base import Extensible, NewRow


class ParquetFile(Extensible):
    """A Parquet file, whose new rows follow their sources."""

    suffixes = (".parquet",)

    def __init__(self, file: IO[bytes], room: ExpansionLimit, name: str) -> None:
        import pyarrow.parquet as pq

        columns, rows = parse_parquet(file, room, name)
        check_filled(columns, len(rows), name)
        stored = pq.ParquetFile(file)
        self.rows, self.table = list(rows), stored.read(use_threads=False)
        self.compression = stored.metadata.row_group(0).column(0).compression.replace("UNCOMPRESSED", "NONE")
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # another program wrote it
            self.classes = class_names(json.loads(self.table.schema.metadata[b"huggingface"])["info"]["features"])

    def write(self, path: Path, new: Sequence[NewRow], extra: Sequence[str]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        count, sources = len(self.rows), [one.source for one in new]
        try:
            added = self.table.take(pa.array(sources, pa.int64()))
            for at, field in enumerate(self.table.schema):
                if any(one.record.get(field.name) is not self.rows[one.source][field.name] for one in new):
                    cells = [one.record.get(field.name) for one in new]
                    added = added.set_column(at, field, pa.array(cells, field.type))
            table = pa.concat_tables([self.table, added])
            for at, name in enumerate(extra):
                table = table.append_column(name, pa.array([None] * count + [one.extra[at] for one in new]))
            owners = [*range(count), *sources]
            with atomic(path) as scratch:
                order = sorted(range(len(owners)), key=owners.__getitem__)
                pq.write_table(table.take(order), scratch, compression=self.compression.removesuffix("_RAW"))
        except pa.ArrowException:
            raise UpsaError(f"{path} cannot hold the new rows in the input's types: give --output a .jsonl") from None


def class_names(features: dict[str, Any]) -> dict[str, list[str]]:
    """Return the names of each `ClassLabel` column, or list of them, from Hugging Face's features as JSON."""
    inner = {key: one[0] if isinstance(one, list) else one.get("feature", one) for key, one in features.items()}
    return {
        key: one["names"] for key, one in inner.items() if isinstance(one, dict) and one.get("_type") == "ClassLabel"
    }
