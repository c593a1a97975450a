"""Convert lists, DataFrames and Datasets to records and back, without importing pandas or datasets."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables.columns import Row
from lightning_upsa.storage.tables.extending.parquet import class_names

Back = Callable[[list[Any]], Any]


class Unpacked(NamedTuple):
    """A table's records, and the function that turns records into such a table again."""

    records: list[Any]
    back: Back  # makes a table of the same kind from such records
    classes: dict[str, list[str]] | None = None  # the names that a column's numbers stand for


def unpack_table(data: Any) -> Unpacked:
    """Return the records of a list, a DataFrame or a Dataset."""
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return Unpacked(*_from_frame(data))
    if hasattr(data, "features") and hasattr(data, "to_list"):
        return Unpacked(data.to_list(), lambda grown: _dataset(data, grown), class_names(data.features.to_dict()))
    if isinstance(data, str | Mapping) or not hasattr(data, "__iter__"):
        raise UpsaError(f"a {type(data).__name__} cannot be augmented: give a list, a DataFrame or a Dataset")
    return Unpacked(*_from_list(list(data)))


def _from_list(rows: list[Any]) -> tuple[list[Any], Back]:
    """Return the records of a list of texts, pairs or dicts, and the function that converts them back."""
    if rows and all(isinstance(row, str) for row in rows):
        return [{"text": row} for row in rows], lambda grown: [row["text"] for row in grown]
    if rows and all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
        if all(isinstance(row[1], dict) for row in rows):
            return [[text, _to_builtin(about)] for text, about in rows], lambda grown: [*map(tuple, grown)]
        records = [{"text": text, "label": label} for text, label in rows]
        return records, lambda grown: [(row["text"], row["label"]) for row in grown]
    return [*map(_to_builtin, rows)], list


def _to_builtin(value: Any) -> Any:
    """Return the value as plain dicts, lists and scalars, with no NumPy types."""
    if isinstance(value, Mapping):
        return {str(key): _to_builtin(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_to_builtin, value)]
    return _to_builtin(value.tolist()) if type(value).__module__ == "numpy" else value


def _from_frame(data: Any) -> tuple[list[Row], Back]:
    """Return the records of a DataFrame, and the function that converts them back to its column types."""

    def back(grown: list[Row]) -> Any:
        frame = type(data)(grown).rename(columns={str(name): name for name in data.columns})
        for name, kind in data.dtypes.items():
            lacks = kind == "category" and not frame[name].dropna().isin(kind.categories).all()
            gaps = str(kind).startswith("int") and frame[name].isna().any()  # a new row left it empty
            frame[name] = frame[name].astype("category" if lacks else "Int64" if gaps else kind)
        return frame

    return _to_builtin(data.astype(object).where(data.notna(), None).to_dict("records")), back


def _dataset(like: Any, rows: list[Row]) -> Any:
    """Return a Dataset with the features of another, and with the added columns."""
    more = type(like).from_dict({key: [row[key] for row in rows] for key in rows[0] if key not in like.features})
    return type(like).from_list(rows, features=type(like.features)(like.features | more.features))
