"""Rasa's NLU YAML. ruamel.yaml finds the examples, and new ones go in as lines, so nothing else can change."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lightning_upsa.augment.examples import Added, Example, Malformed, Span
from lightning_upsa.augment.formats.lines import Lines
from lightning_upsa.config.limits import TOO_DEEP, is_too_deep
from lightning_upsa.config.yamls import check_events
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import Reading

_ANNOTATION = re.compile(
    r"\[(?P<text>[^\[\]]+)\](?P<note>\((?P<kind>[^:()\[\]]+)(?::(?P<value>[^)]+))?\)|\{[^{}]*\}|\[\s*\{[^\]]*\])"
)
_BROKEN = re.compile(r'\]\s*\{|\][(\[]|\[[^\]]*$|^[^\[]*\]|\{\s*"entity"')
_ADVICE = 'write [text](type) or [text]{"entity": "type"}'


class Place(NamedTuple):
    line: int  # the last of the example's
    lead: str  # what stands before a new example
    quoted: bool  # whether that is a YAML value, and no line of a block


class Rasa:
    suffixes = (".yml", ".yaml")

    def __init__(self, path: Path, reading: Reading) -> None:
        from ruamel.yaml import YAML, YAMLError

        self.path, self.file = path, Lines(path, reading)
        self.examples, self.places, self.notes = list[Example](), list[Place](), list[list[str]]()
        try:
            check_events(YAML().parse(text := "".join(self.file.lines)), str(path))
            root = YAML().compose(text)
        except YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            raise UpsaError(f"{path}: line {line} is not valid YAML: check its indentation and quotes") from None
        if not (items := _field(root, "nlu")) or items.id != "sequence":
            raise UpsaError(f"{path} has no nlu list: give Rasa's training data, with intents and examples")
        for item in items.value:
            if (intent := _field(item, "intent")) and (examples := _field(item, "examples")):
                for number, marked, place in self._lines(examples):
                    try:
                        example, notes = parsed(marked, str(intent.value))
                    except Malformed as error:
                        raise UpsaError(f"{path}: line {number + 1} {error}") from None
                    self.examples.append(example)
                    self.places.append(place)
                    self.notes.append(notes)

    def typed(self, example: Example) -> Example:
        return example

    def write(self, path: Path, added: Sequence[Added]) -> None:
        insertions = []
        for new in added:
            line, lead, quoted = self.places[new.source]
            text = marked_up(new.example, self.examples[new.source], self.notes[new.source])
            insertions.append((line, [lead + (json.dumps(text, ensure_ascii=False) if quoted else text)]))
        self.file.write(path, insertions)

    def _lines(self, examples: Any) -> Iterator[tuple[int, str, Place]]:
        """Each example's line, its text with the annotations, and where its new ones go."""
        lines, start = self.file.lines, examples.start_mark
        if examples.id == "sequence" and not examples.flow_style:  # examples with metadata
            for item in examples.value:
                if not (text := _field(item, "text") or item).id == "scalar":
                    raise UpsaError(f"{self.path}: line {item.start_mark.line + 1} has no text: add `text:`")
                lead = " " * start.column + ("- " if text is item else "- text: ")
                yield text.start_mark.line, text.value.strip(), Place(self._last(item), lead, True)
        elif examples.id == "scalar" and examples.style == "|":
            for at in range(start.line + 1, self._last(examples) + 1):
                if match := re.fullmatch(r"(\s*)-\s*(.*?)\s*", lines[at], re.DOTALL):
                    yield at, match[2], Place(at, f"{match[1]}- ", False)
                elif lines[at].strip() and not lines[at].lstrip().startswith("#"):
                    raise UpsaError(f"{self.path}: line {at + 1} is no example: begin it with '- '")
        elif examples.value:
            raise UpsaError(f"{self.path}: line {start.line + 1} must read `examples: |`, with an example on each line")

    def _last(self, node: Any) -> int:
        """The last line that holds any of a node."""
        end, lines = node.end_mark, self.file.lines
        at = min(end.line, len(lines) - 1)
        at -= at == end.line and not lines[at][: end.column].strip()
        while not lines[at].strip():
            at -= 1
        return at


def _field(node: Any, name: str) -> Any:
    pairs = node.value if node and node.id == "mapping" else []
    return next((value for key, value in pairs if key.value == name), None)


def parsed(marked: str, label: str) -> tuple[Example, list[str]]:
    """The example, and each span's annotation as it was written."""
    text, spans, notes, done = "", [], [], 0
    if _BROKEN.search(_ANNOTATION.sub("", marked)):
        raise Malformed(f"has an annotation that is not closed: {_ADVICE}")
    for match in _ANNOTATION.finditer(marked):
        text += marked[done : match.start()]
        first = {"entity": match["kind"], "value": match["value"]} if match["kind"] else _entities(match["note"])[0]
        value = None if first.get("value") is None else json.dumps(first["value"])
        spans.append(Span(len(text), len(text) + len(match["text"]), first["entity"], value))
        notes.append(match["note"])
        text, done = text + match["text"], match.end()
    return Example(text + marked[done:], label, tuple(spans)), notes


def _entities(note: str) -> list[dict[str, Any]]:
    try:
        found = json.loads(note if note[0] == "[" else f"[{note}]")
        if is_too_deep(found):
            raise RecursionError
    except RecursionError:
        raise Malformed(f"has an annotation that {TOO_DEEP}") from None
    except ValueError:
        raise Malformed(f"has the annotation {note}, which is not JSON: {_ADVICE}") from None
    if not all(isinstance(one, dict) and isinstance(one.get("entity"), str) for one in found):
        raise Malformed(f"has the annotation {note}, which names no entity: {_ADVICE}")
    return found


def marked_up(example: Example, source: Example, notes: Sequence[str]) -> str:
    text = example.text
    for span, was, note in sorted(zip(example.spans, source.spans, notes, strict=True), key=lambda x: -x[0].start):
        if span.value != was.value:  # it was swapped, and takes its own value but the role of its place
            entities = [{"entity": was.kind}] if note[0] == "(" else _entities(note)
            for one in entities:
                one.pop("value", None)
                one |= {} if span.value is None else {"value": json.loads(span.value)}
            note = json.dumps(entities if note[0] == "[" else entities[0], ensure_ascii=False)
        text = f"{text[: span.start]}[{example.of(span)}]{note}{text[span.stop :]}"
    return text
