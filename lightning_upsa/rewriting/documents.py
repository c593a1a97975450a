"""The prose of a Markdown or HTML document is rewritten block by block, and all else stays byte for byte."""

import logging
from collections.abc import Iterable, Sequence

from lightning_upsa.config.tasks import Task
from lightning_upsa.files.documents import Document
from lightning_upsa.proposers.pool import Hypothesis
from lightning_upsa.rewriting.results import Choice, Result, restored
from lightning_upsa.text.layout import Piece, piece_of
from lightning_upsa.text.markup import Markup, prose, shape, unpaired
from lightning_upsa.text.mends import Mend, mended
from lightning_upsa.text.tokens import is_word

log = logging.getLogger(__name__)


def blocks(document: Document, task: Task) -> list[Piece]:
    """Links point at headings, so those are only ever corrected."""
    found = prose(document.text, document.markup)
    return [piece_of(document.text, start, stop) for start, stop, heading in found if task == "correct" or not heading]


def spliced(document: Document, task: Task, pieces: Sequence[Piece], results: Iterable[Sequence[Result]]) -> Result:
    """The whole document, with the best result for each of its `blocks`."""
    placed, options, harmed = list[Piece](), list[list[Choice]](), list[str]()
    for piece, (result, *_) in zip(pieces, results, strict=True):
        one = _hypothesis(piece.text, result, task, document.markup)
        was, now = (shape(text, document.markup) for text in (piece.text, one.text))
        skipped = result.skipped
        if now - was or (was - now and task != "summarize") or unpaired(was - now):
            one, skipped = Hypothesis(piece.text, "input", result.score), "the result would change its markup"
            harmed.append(piece.text)
        shrinks = task == "summarize" and one.text != piece.text  # and would leave empty lines behind
        placed.append(piece.unwrapped() if shrinks else piece)
        options.append([Choice(one, one.text != piece.text, result.rivals, skipped)])
    if harmed:
        log.warning("Left %d blocks unchanged to keep their markup, such as %r.", len(harmed), harmed[0][:40])
    return restored(document.text, placed, options)[0]


def _hypothesis(source: str, result: Result, task: Task, markup: Markup) -> Hypothesis:
    proposer = result.edits[0].proposer if result.edits else "input"
    if task != "correct":
        return Hypothesis(result, proposer, result.score, confidence=result.confidence)
    # A heading, an item or a cell needs no full stop.
    edits = [edit for edit in result.edits if edit.start < len(source) or is_word(edit.new)]
    mends = [Mend(edit.start, edit.stop, edit.new, edit.type or "", edit.confidence) for edit in edits]
    was = shape(source, markup)
    mends = [mend for mend in mends if shape(mended(source, [mend]), markup) == was]
    return Hypothesis(mended(source, mends), proposer, result.score, confidence=result.confidence, mends=mends)
