"""Read and extend Rasa's NLU YAML. ruamel.yaml only finds the examples: new ones go in as lines, so the rest stays."""

import json
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lightning_upsa.augment.examples import Added, Example, Malformed, Span, role_of
from lightning_upsa.config.limits import TOO_DEEP, is_too_deep
from lightning_upsa.config.yamls import check_events
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables import Reading
from lightning_upsa.storage.tables.decoding import open_binary
from lightning_upsa.storage.tables.extending import TextFile

_ANNOTATION = re.compile(
    r"\[(?P<text>[^\[\]]+)\](?P<note>\((?P<kind>[^:()\[\]]+)(?::(?P<value>[^)]+))?\)|\{[^{}]*\}|\[\s*\{[^\]]*\])"
)
_BROKEN = re.compile(r'\]\s*\{|\][(\[]|\[[^\]]*$|^[^\[]*\]|\{\s*"entity"')
_ANCHOR = re.compile(r"(?<=[:-]) +&[\w-]+(?=\s)")  # a copy may not define it again
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_ADVICE = 'write [text](type) or [text]{"entity": "type"}'


class Place(NamedTuple):
    """Where an example's new rows go in the file, and the text around each."""

    line: int  # the example's last line
    lead: str  # what stands before a new example
    margin: str | None = ""  # what begins its further lines, or None if it is quoted and in no block
    tail: str = ""  # what follows it, such as its metadata


class Rasa:
    """A file of Rasa's NLU data, as a `LabelledFile`."""

    suffixes = (".yml", ".yaml")

    def __init__(self, path: Path, reading: Reading) -> None:
        from ruamel.yaml import YAML, YAMLError

        with open_binary(path) as file:
            self.path, self.file = path, TextFile(file, reading, str(path))
        self.examples, self.places, self.notes = list[Example](), list[Place](), list[list[str]]()
        try:
            check_events(YAML().parse(self.file.text), str(path))
            root = YAML().compose(self.file.text)
        except YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            raise UpsaError(f"{path}: line {line} is not valid YAML: check its indentation and quotes") from None
        if not (items := _field(root, "nlu")) or items.id != "sequence":
            raise UpsaError(f"{path} has no nlu list: give Rasa's training data, with intents and examples")
        for item in items.value:
            if (intent := _field(item, "intent")) and (examples := _field(item, "examples")):
                for number, marked, place in self._lines(examples):
                    try:
                        example, notes = parse_example(marked, str(intent.value))
                    except Malformed as error:
                        raise UpsaError(f"{path}: line {number + 1} {error}") from None
                    self.examples.append(example)
                    self.places.append(place)
                    self.notes.append(notes)

    def typed(self, example: Example) -> Example:
        return example

    def fits(self, example: Example) -> bool:
        return self.file.fits(example.text) and not _UNPRINTABLE.search(example.text)

    def write(self, path: Path, added: Sequence[Added]) -> None:
        insertions = []
        for new in added:
            line, lead, margin, tail = self.places[new.source]
            text = format_example(new.example, self.examples[new.source], self.notes[new.source])
            text = json.dumps(text, ensure_ascii=False) if margin is None else text.replace("\n", f"\n{margin}")
            insertions.append(self.file.below(line, re.split(r"\r\n?|\n", lead + text + tail)))
        self.file.write(path, insertions)

    def _item(self, item: Any, text: Any, column: int) -> Place:
        """Return the place of an item of a list, whose new examples copy all of it but the text."""
        source, last = self.file.text, self._last(item)
        while last > self._last(text) and self.file.lines[last].strip()[:1] in ("", "#"):
            last -= 1
        start, stop, margin = text.start_mark.index, text.end_mark.index, None
        if text.style in ("|", ">") and (body := re.compile(r"[\r\n]( +)(?=\S)").search(source, start, stop)):
            start, stop, margin = body.end(), self.file.end(self._last(text)), body[1]
        dash = (" " * column + "- ").ljust(item.start_mark.column)
        lead, tail = source[item.start_mark.index : start], source[stop : self.file.end(last)]
        return Place(last, dash + _ANCHOR.sub("", lead), margin, _ANCHOR.sub("", tail))

    def _lines(self, examples: Any) -> Iterator[tuple[int, str, Place]]:
        """Yield each example's line, its text with the annotations, and where its new ones go."""
        lines, start = self.file.lines, self._line(examples.start_mark)
        if examples.id == "sequence" and not examples.flow_style:  # examples with metadata
            for item in examples.value:
                if not (text := _field(item, "text") or item).id == "scalar":
                    raise UpsaError(f"{self.path}: line {self._line(item.start_mark) + 1} has no text: add `text:`")
                yield (
                    self._line(text.start_mark),
                    text.value.strip(),
                    self._item(item, text, examples.start_mark.column),
                )
        elif examples.id == "scalar" and examples.style == "|":
            for at in range(start + 1, self._last(examples) + 1):
                if match := re.fullmatch(r"(\s*)-\s*(.*?)\s*", lines[at], re.DOTALL):
                    yield at, match[2], Place(at, f"{match[1]}- ")
                elif lines[at].strip() and not lines[at].lstrip().startswith("#"):
                    raise UpsaError(f"{self.path}: line {at + 1} is no example: begin it with '- '")
        elif examples.value:
            raise UpsaError(f"{self.path}: line {start + 1} must read `examples: |`, with an example on each line")

    def _line(self, mark: Any) -> int:
        """Return a mark's line. Its own count has more line breaks, such as U+2028."""
        return min(bisect(self.file.starts, mark.index), len(self.file.lines)) - 1

    def _last(self, node: Any) -> int:
        """Return the last line that holds any of a node."""
        at, lines = self._line(node.end_mark), self.file.lines
        at -= not self.file.text[self.file.starts[at] : node.end_mark.index].strip()
        while not lines[at].strip():
            at -= 1
        return at


def _field(node: Any, name: str) -> Any:
    """Return the node under a key of a YAML mapping, or None."""
    pairs = node.value if node and node.id == "mapping" else []
    return next((value for key, value in pairs if key.value == name), None)


def parse_example(marked: str, label: str) -> tuple[Example, list[str]]:
    """Return the example that a text in Rasa's markup stands for, and each span's annotation as it was written."""
    text, spans, notes, done = "", [], [], 0
    if _BROKEN.search(_ANNOTATION.sub("", marked)):
        raise Malformed(f"has an annotation that is not closed: {_ADVICE}")
    for match in _ANNOTATION.finditer(marked):
        text += marked[done : match.start()]
        entities = [{"entity": match["kind"], "value": match["value"]}] if match["kind"] else _entities(match["note"])
        first, role = entities[0], ", ".join(filter(None, map(role_of, entities)))
        value = None if first.get("value") is None else json.dumps(first["value"])
        spans.append(Span(len(text), len(text) + len(match["text"]), first["entity"], value, role))
        notes.append(match["note"])
        text, done = text + match["text"], match.end()
    return Example(text + marked[done:], label, tuple(spans)), notes


def _entities(note: str) -> list[dict[str, Any]]:
    """Return the entities of an annotation that is written as JSON."""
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


def format_example(example: Example, source: Example, notes: Sequence[str]) -> str:
    """Return an example's text in Rasa's markup, given its source and that one's annotations as written."""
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
