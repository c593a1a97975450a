"""Python's tables, to records and back: lists, DataFrames and Datasets, with neither library imported."""

from collections.abc import Callable, Mapping
from typing import Any

from lightning_upsa.errors import UpsaError
from lightning_upsa.files.columns import Row

Back = Callable[[list[Any]], Any]


def unpacked(data: Any) -> tuple[list[Any], Back]:
    """The records, and what makes a table of the same kind from such records."""
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_frame(data)
    if hasattr(data, "features") and hasattr(data, "to_list"):
        return _from_dataset(data)
    if isinstance(data, str | Mapping) or not hasattr(data, "__iter__"):
        raise UpsaError(f"a {type(data).__name__} cannot be augmented: give a list, a DataFrame or a Dataset")
    rows = list(data)
    if rows and all(isinstance(row, str) for row in rows):
        return [{"text": row} for row in rows], lambda grown: [row["text"] for row in grown]
    if rows and all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
        if all(isinstance(row[1], dict) for row in rows):
            return [[text, _plain(about)] for text, about in rows], lambda grown: [*map(tuple, grown)]
        records = [{"text": text, "label": label} for text, label in rows]
        return records, lambda grown: [(row["text"], row["label"]) for row in grown]
    return [*map(_plain, rows)], list


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return _plain(value.tolist()) if type(value).__module__ == "numpy" else value


def _from_frame(data: Any) -> tuple[list[Row], Back]:
    def back(grown: list[Row]) -> Any:
        frame = type(data)(grown).rename(columns={str(name): name for name in data.columns})
        for name, kind in data.dtypes.items():
            lacks = kind == "category" and not frame[name].dropna().isin(kind.categories).all()
            frame[name] = frame[name].astype("category" if lacks else kind)
        return frame

    return _plain(data.astype(object).where(data.notna(), None).to_dict("records")), back


def _from_dataset(data: Any) -> tuple[list[Row], Back]:
    """Class numbers become their names, since the writer reads a label and a tag says where a span begins."""
    inner = {column: getattr(feature, "feature", feature) for column, feature in data.features.items()}
    classes = {column: feature.names for column, feature in inner.items() if hasattr(feature, "names")}

    def translated(row: Row, one: Callable[[list[str], Any], Any]) -> Row:
        def each(names: list[str], cell: Any) -> Any:
            return [one(names, item) for item in cell] if isinstance(cell, list) else one(names, cell)

        return row | {column: each(names, row[column]) for column, names in classes.items()}

    def back(grown: list[Row]) -> Any:
        rows = [translated(row, number) for row in grown]
        more = type(data).from_dict({key: [row[key] for row in rows] for key in rows[0] if key not in data.features})
        return type(data).from_list(rows, features=type(data.features)(data.features | more.features))

    def name(names: list[str], number: int | None) -> str | None:
        return None if number is None else "" if number < 0 else names[number]

    def number(names: list[str], name: str | None) -> Any:
        return names.index(name) if name in names else -1 if name == "" else name

    return [translated(row, name) for row in data.to_list()], back
