"""Read YAML, checking its size and depth before any of it is built."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lightning_upsa.config.limits import DEEPEST, TOO_DEEP
from lightning_upsa.errors import UpsaError

LARGEST = 1_000_000  # bytes in a file of settings
REPEATED = 100_000  # the characters that aliases may add, beyond as many as are written


@dataclass
class _Node:
    size: float  # in characters, with its aliases expanded
    height: int = 0
    anchor: str | None = None


def read_yaml(path: Path) -> Any:
    """Return the contents of a YAML file. One that is too large for settings is refused."""
    with path.open("rb") as file:
        text = file.read(LARGEST + 1)
    if len(text) > LARGEST:
        raise UpsaError(f"{path} has over {LARGEST:,} bytes, too many for settings: check the path")
    return parse_yaml(text, str(path))


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """Return the value that some YAML stands for. `origin` names it in an error."""
    try:
        check_events(yaml.parse(text, yaml.SafeLoader), origin)
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # the last three for a bad date or tag
        raise UpsaError(f"{origin} is not valid YAML; correct it: {' '.join(str(error).split())[:400]}") from None


def check_events(events: Iterable[Any], origin: str) -> None:
    """Refuse a document that is too deep, or too large once expanded. The events are PyYAML's or ruamel.yaml's."""
    inside, named, repeated = [_Node(0)], dict[str | None, _Node](), 0.0
    for event in events:
        kind, node = type(event).__name__, _Node(0)
        if kind in ("MappingStartEvent", "SequenceStartEvent"):
            inside.append(_Node(1, 1, event.anchor))
            named[event.anchor] = _Node(float("inf"))  # an alias within it would never end
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            node = inside.pop()
            named[node.anchor] = node
        elif kind == "ScalarEvent":
            node = named[event.anchor] = _Node(1 + len(event.value))
        elif kind == "AliasEvent":
            node = named.get(event.anchor, node)  # the loader reports an unknown one
            if (repeated := repeated + node.size) > REPEATED + event.end_mark.index:
                raise UpsaError(f"{origin} has aliases that add over {REPEATED:,} characters: write the values out")
        if len(inside) - 1 + node.height > DEEPEST:
            raise UpsaError(f"{origin} {TOO_DEEP}")
        if node.size:
            inside[-1].size += node.size
            inside[-1].height = max(inside[-1].height, node.height + 1)
