"""Labelled examples, whatever file they came from, and the transfer of their spans to a rewrite."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, combinations, pairwise
from typing import Any

import regex

from lightning_upsa.storage.tables.formulas import formula_start
from lightning_upsa.text.english.words import DETERMINERS, PREPOSITIONS

_WORD = regex.compile(r"\w+")
_SAME_CUE = {"into": "to", "onto": "to", "towards": "to", "toward": "to"}
_OPPOSITES = [{"from", "to"}, {"before", "after"}, {"with", "without"}, {"above", "below"}, {"over", "under"}]
REACH = 3  # the words before a span in which its direction is looked for
_MARKUP = regex.compile(r"[\[\]{}\t\r\n]")  # would be syntax in some format


class Malformed(Exception):
    """An annotation is invalid. The reader of its format adds the line to the message."""

    def __init__(self, message: str, place: int = 0) -> None:
        super().__init__(message)
        self.place = place  # which token, or which record


@dataclass(frozen=True)
class Span:
    """An annotated range of an example's characters, such as an entity or a slot."""

    start: int
    stop: int
    kind: str
    value: str | None = None  # what the text stands for, as JSON, if the file says so
    role: str = ""  # its role and group, such as "from"


def role_of(entity: Mapping[Any, Any]) -> str:
    """Return the role and group that an annotation names."""
    role, group = (entity.get(key) for key in ("role", "group"))
    return ", ".join([str(role)] * (role not in (None, "")) + [f"group {group}"] * (group not in (None, "")))


@dataclass(frozen=True)
class Example:
    """A text with its label, its spans, and the terms that a rewrite must keep."""

    text: str
    label: str = ""
    spans: tuple[Span, ...] = ()  # a rewrite has them in the same order, wherever they stand in its text
    keep: tuple[str, ...] = ()
    rejected: bool = False  # by its annotator, so it is kept but nothing is learned from it

    @property
    def usable(self) -> bool:
        """Return whether it has a text and was not rejected."""
        return bool(self.text.strip()) and not self.rejected

    def of(self, span: Span) -> str:
        """Return the text of a span."""
        return self.text[span.start : span.stop]

    @property
    def key(self) -> str:
        """Return a key that duplicates share: case, spacing and punctuation make no new example."""
        return "".join(_WORD.findall(self.text.casefold())) or self.text.strip()

    def segments(self) -> Iterator[tuple[int, int, bool]]:
        """Yield the start and stop of each segment between the spans' edges, and whether a span covers it."""
        covered = {at for span in self.spans for at in range(span.start, span.stop)}
        cuts = sorted({0, len(self.text), *(at for span in self.spans for at in (span.start, span.stop))})
        return ((start, stop, start in covered) for start, stop in pairwise(cuts))

    def map_segments(self, new: Callable[[int, int, bool], str]) -> "Example":
        """Return the example with `new(start, stop, covered)` as each segment's text, and its spans moved to match."""
        parts = [(start, new(start, stop, covered)) for start, stop, covered in self.segments()]
        places = [0, *accumulate(len(text) for _, text in parts)]
        moved = dict(zip([*(start for start, _ in parts), len(self.text)], places, strict=True))
        spans = tuple(replace(span, start=moved[span.start], stop=moved[span.stop]) for span in self.spans)
        return replace(self, text="".join(text for _, text in parts), spans=spans)


@dataclass(frozen=True)
class Added:
    """A new row, with the critic's confidence in it."""

    source: int  # the index of its original
    example: Example
    confidence: float


def transfer_spans(old: Example, text: str) -> Example | None:
    """Return a rewrite with the example's spans, or None if one is lost, is ambiguous, or may have changed its role."""
    return new if (new := locate_spans(old, text)) and _keeps_roles(old, new) else None


def is_new_formula(old: Example, new: Example) -> bool:
    """Return whether a spreadsheet would run the new text, unless the old one began in the same way."""
    return formula_start(new.text) not in ("", formula_start(old.text))


def locate_spans(old: Example, text: str) -> Example | None:
    """Return a rewrite with the example's spans, or None if one is lost or repeated, or markup was added.

    Unlike `transfer_spans` it does not check roles, so it suits a text that a person vouches for.
    """
    if {*_MARKUP.findall(text)} - {*old.text}:
        return None
    spans = []
    for span in old.spans:
        was, now = (_mentions(old, span, within) for within in (old.text, text))
        if len(was) != len(now):
            return None
        start = now[was.index(span.start)]
        spans.append(replace(span, start=start, stop=start + span.stop - span.start))
    return replace(old, text=text, spans=tuple(spans))


def mention_edges(example: Example, span: Span) -> list[bool]:
    """Return whether a span starts, and whether it stops, outside a word. Any mention of it must do the same."""
    return [not regex.fullmatch(r"\w\w", example.text[max(at - 1, 0) : at + 1]) for at in (span.start, span.stop)]


def _mentions(example: Example, span: Span, text: str) -> list[int]:
    """Return where a text has a span's value."""
    left, right = (r"(?!(?<=\w)\w)" * edge for edge in mention_edges(example, span))
    found = regex.finditer(left + regex.escape(example.of(span)) + right, text, overlapped=True)
    return [match.start() for match in found]


def _neighbours(text: str, span: Span) -> set[tuple[str, str]]:
    """Return the words just before and just after a span, each with its side."""
    before, after = (_WORD.findall(part.casefold()) for part in (text[: span.start], text[span.stop :]))
    return {*(("before", word) for word in before[-1:]), *(("after", word) for word in after[:1])}


def _cue(text: str, span: Span) -> str:
    """Return the word that governs a span, as "to" does in "to my savings"."""
    words = [word for word in _WORD.findall(text[: span.start].casefold()) if word not in DETERMINERS]
    return _SAME_CUE.get(words[-1], words[-1]) if words else ""


def _direction(example: Example, span: Span) -> str:
    """Return the "from" or "to" that leads to a span, also across a few words, as in "from my old joint account"."""
    start = max((other.stop for other in example.spans if other.stop <= span.start), default=0)
    words = [word for word in _WORD.findall(example.text[start : span.start].casefold()) if word not in DETERMINERS]
    near = (_SAME_CUE.get(word, word) for word in reversed(words[-REACH:]))
    return next((word for word in near if word in ("from", "to")), "")


def _keeps_place(old: Example, was: Span, new: Example, now: Span) -> bool:
    """Return whether the words around one span still give it the same role."""
    # Of several mentions, the order alone does not show which is which.
    if len(_mentions(old, was, old.text)) > 1 and not _neighbours(old.text, was) & _neighbours(new.text, now):
        return False
    cues, ways = {_cue(old.text, was), _cue(new.text, now)}, {_direction(old, was), _direction(new, now)}
    if cues in _OPPOSITES or ways in _OPPOSITES:
        return False
    rivalled = was.role or any(other.kind == was.kind and not _overlap(other, was) for other in old.spans)
    turned = (len(ways) > 1 and "from" in ways) or (len(cues) > 1 and cues & (PREPOSITIONS if was.role else {"to"}))
    return not (rivalled and turned)


def _keeps_roles(old: Example, new: Example) -> bool:
    """Return whether each span, and each pair of spans, seems to have the same roles in the rewrite."""
    spans = [
        (was, now, _cue(old.text, was), _cue(new.text, now)) for was, now in zip(old.spans, new.spans, strict=True)
    ]
    if not all(_keeps_place(old, was, new, now) for was, now, *_ in spans):
        return False
    for (a, new_a, cue_a, new_cue_a), (b, new_b, cue_b, new_cue_b) in combinations(spans, 2):
        if _overlap(a, b) != _overlap(new_a, new_b):
            return False
        same_order, held = (a.start < b.start) == (new_a.start < new_b.start), (cue_a == new_cue_a, cue_b == new_cue_b)
        if not same_order and {"from", "to"} & ({new_cue_a} - {cue_a} | {new_cue_b} - {cue_b}):
            return False
        if a.kind == b.kind or (a.role and b.role) or {cue_a, cue_b} in _OPPOSITES:  # only their places tell them apart
            cues = [cue in PREPOSITIONS for cue in (cue_a, cue_b)]
            if any(cue and not kept for cue, kept in zip(cues, held, strict=True)) or not (same_order or all(cues)):
                return False
        elif not same_order and cue_a != cue_b and (new_cue_a, new_cue_b) == (cue_b, cue_a):
            return False
    return True


def _overlap(a: Span, b: Span) -> bool:
    return a.start < b.stop and b.start < a.stop
