"""The results that a user gets, and how searched sentences are put back into their text's layout."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple, Self

import regex

from lightning_upsa.search.proposers.pool import NOTHING_SAFE, Hypothesis
from lightning_upsa.text.alignment import changed_spans
from lightning_upsa.text.corrections import Correction, apply_corrections
from lightning_upsa.text.layout import Piece

_BLANK = regex.compile(r"\n[ \t>]*\r?(?=\n)")


class Rival(NamedTuple):
    """A candidate that was turned down."""

    text: str
    proposer: str
    reason: str  # why it is not the result


class Edit(NamedTuple):
    """One change, from `old` at `start:stop` in the input to `new` at `new_start:new_stop` in the output."""

    start: int
    stop: int
    new_start: int
    new_stop: int
    old: str
    new: str
    proposer: str
    type: str | None = None  # the kind of mistake, in a correction
    confidence: float | None = None  # the chance that the correction is needed


class Result(str):
    """A rewritten text. It is a string, with more attributes."""

    score: float | None
    """The objective's value, for comparing results of one input. None if the text was not searched."""
    changed: bool
    """False if the input came back as it was. Case and punctuation count as a change only in a correction."""
    confidence: float | None
    """The chance that a reader accepts every changed sentence. None with no critic, or no change."""
    edits: tuple[Edit, ...]
    rivals: tuple[Rival, ...]
    """The candidates that the constraints or the critic turned down."""
    skipped: str | None
    """Why a sentence was left as it was, though it may need a change. None if the task was done, or was not needed."""
    method: str | None
    """The method that made it, as the setting `method` names it."""

    def __new__(
        cls,
        text: str,
        score: float | None = None,
        changed: bool = False,
        confidence: float | None = None,
        edits: Iterable[Sequence[Any]] = (),
        rivals: Iterable[Sequence[str]] = (),
        skipped: str | None = None,
        method: str | None = None,
    ) -> Self:
        result = super().__new__(cls, text)
        result.score, result.changed, result.confidence, result.skipped = score, changed, confidence, skipped
        result.edits, result.rivals = tuple(starmap(Edit, edits)), tuple(map(Rival._make, rivals))
        result.method = method
        return result


class Choice(NamedTuple):
    """One result for one sentence."""

    hypothesis: Hypothesis
    changed: bool
    rivals: Sequence[Rival]
    skipped: str | None = None


def restore_layout(
    text: str, pieces: Sequence[Piece], options: Sequence[Sequence[Choice]], method: str, least: float = 0
) -> list[Result]:
    """Return a text's results. The i-th has each sentence's i-th, or its last if it has fewer."""
    ranks = range(max(map(len, options), default=1))
    sure = (_revert_least_confident(pieces, [found[: rank + 1][-1] for found in options], least) for rank in ranks)
    return list(dict.fromkeys(_join_sentences(text, pieces, choices, method) for choices in sure))


def _revert_least_confident(pieces: Sequence[Piece], choices: list[Choice], least: float) -> list[Choice]:
    """Return the choices with the least confident undone, so that their joint confidence reaches `least`."""
    chances, whole = [choice.hypothesis.confidence or 1 for choice in choices], 1.0
    for at in sorted(range(len(choices)), key=lambda at: -chances[at]):
        if (whole := whole * chances[at]) < least:
            choices[at] = Choice(Hypothesis(pieces[at].text, "input"), False, choices[at].rivals, NOTHING_SAFE)
    return choices


def _join_sentences(text: str, pieces: Sequence[Piece], choices: Sequence[Choice], method: str) -> Result:
    """Return the text with each piece replaced by its choice, and with their edits and scores combined."""
    whole, at, growth, edits = [], 0, 0, list[Edit]()
    parts = [choice.hypothesis for choice in choices]
    for piece, part in zip(pieces, parts, strict=True):
        corrections = [*map(piece.place, part.corrections)]
        if corrections and len(_BLANK.findall(apply_corrections(piece.typed, corrections))) > len(
            _BLANK.findall(piece.typed)
        ):
            corrections = []  # an emptied line would end the paragraph, so the words are wrapped anew
        whole += [
            text[at : piece.start],
            new := apply_corrections(piece.typed, corrections) if corrections else piece.fit(part.text),
        ]
        piece_edits = (
            _corrections(piece.typed, corrections, part.proposer)
            if corrections
            else _edits(piece.typed, new, part.proposer)
        )
        edits += [_shift_edit(edit, piece.start, piece.start + growth) for edit in piece_edits]
        at, growth = piece.stop, growth + len(new) - len(piece.typed)
    scores = [part.score for part in parts if part.score is not None]
    chances = [part.confidence for part in parts if part.confidence is not None]
    return Result(
        "".join(whole) + text[at:],
        sum(scores) if scores else None,
        any(choice.changed for choice in choices),
        math.prod(chances) if chances else None,
        edits,
        [rival for choice in choices for rival in choice.rivals],
        next(filter(None, (choice.skipped for choice in choices)), None),
        method,
    )


def _edits(old: str, new: str, proposer: str) -> Iterator[Edit]:
    for (a, b), (c, d) in changed_spans(old, new):
        yield Edit(a, b, c, d, old[a:b], new[c:d], proposer)


def _corrections(old: str, corrections: Sequence[Correction], proposer: str) -> Iterator[Edit]:
    growth = 0
    for start, stop, new, kind, confidence in corrections:
        at = start + growth
        yield Edit(start, stop, at, at + len(new), old[start:stop], new, proposer, kind, confidence)
        growth += len(new) - (stop - start)


def _shift_edit(edit: Edit, old: int, new: int) -> Edit:
    return Edit(edit.start + old, edit.stop + old, edit.new_start + new, edit.new_stop + new, *edit[4:])


def by_line(text: str, results: Sequence[Result]) -> Iterator[list[Result]]:
    """Yield the results for each line of a text. They have its line breaks, since they are in its layout."""
    starts = [0] * (1 + len(results))
    for lines in zip(*(whole.split("\n") for whole in (text, *results)), strict=True):
        yield [_line(lines[0], lines[at], of, starts[0], starts[at]) for at, of in enumerate(results, 1)]
        starts = [start + len(line) + 1 for start, line in zip(starts, lines, strict=True)]


def _line(old: str, new: str, of: Result, start: int, new_start: int) -> Result:
    """Return one line of the result `of`. The line begins at `start` in the input, and `new_start` in the output."""

    def typed(edit: Edit) -> Edit:
        whole = min(of.edits, key=lambda one: max(one.start - start - edit.start, start + edit.start - one.stop, 0))
        return edit._replace(type=whole.type, confidence=whole.confidence)

    edits: Iterable[Edit] = [_shift_edit(e, -start, -new_start) for e in of.edits if 0 <= e.start - start <= len(old)]
    if any("\n" in edit.old + edit.new for edit in of.edits):
        edits = map(typed, _edits(old, new, of.edits[0].proposer))
    changed = of.changed and new != old
    rivals = () if start else of.rivals
    return Result(new, of.score, changed, of.confidence if changed else None, edits, rivals, of.skipped, of.method)
