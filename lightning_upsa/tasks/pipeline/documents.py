"""Rewrite the prose of a document block by block, and keep all else byte for byte."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

import regex

from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.documents import blocks
from lightning_upsa.storage.documents.files import Document
from lightning_upsa.storage.documents.passages import PLACEHOLDER, Passage
from lightning_upsa.storage.documents.spans import Malformed
from lightning_upsa.storage.documents.structure import apply_edits, keep_safe_changes
from lightning_upsa.tasks.base import Task
from lightning_upsa.tasks.correct import Correct
from lightning_upsa.tasks.pipeline.results import Edit, Result
from lightning_upsa.text.alignment import changes
from lightning_upsa.text.corrections import Correction
from lightning_upsa.text.tokens import STOP, is_word

log = logging.getLogger(__name__)

BREAKS_MARKUP = "the result would change its markup"
_PART = regex.compile(rf" ?(?:{PLACEHOLDER.pattern}|\w+(?:['’]\w+)*|\X)")
_ENDED = regex.compile(rf"""(?r){STOP.pattern}["”’')\]]*""")
_LONG_LIST = 40  # words


class Prose:
    """The passages of a document that a task works on. Links point at headings, so those are only ever corrected."""

    def __init__(self, document: Document, task: type[Task]) -> None:
        self.document, self.task = document, task
        try:
            self.blocks = blocks(document.text, document.format)
        except Malformed as error:
            raise UpsaError(f"{document.name} {error}") from None
        found = (Passage(document.text, b, task.locks_elements) for b in self.blocks if task.corrects or not b.heading)
        self.passages = [passage for passage in found if _is_prose(passage.text)]
        self.texts = [passage.text for passage in self.passages]

    def findings(self, results: Sequence[Result]) -> Iterator[Edit]:
        """Yield the corrections at their places in the document, whether or not its markup lets them be made."""
        for passage, edits in self._corrections(results):
            for edit in edits:
                start = passage.start(edit.start)
                yield edit._replace(start=start, stop=passage.stop(edit.stop) if edit.old else start)

    def skipped(self, results: Sequence[Result]) -> Iterator[tuple[int, str]]:
        """Yield where each passage starts that was not done, and why."""
        return ((p.start(0), r.skipped) for p, r in zip(self.passages, results, strict=True) if r.skipped)

    def splice(self, results: Sequence[Result]) -> Result:
        """Return the whole document, with each of its `texts` replaced by its result where the markup allows."""
        text, wanted, refused = self.document.text, dict[tuple[Correction, ...], str](), list[int]()
        for passage, corrections, proposer in self._changes(results):
            placed = [passage.to_document_edit(correction) for correction in corrections] if corrections else [None]
            if None in placed:
                refused.append(passage.start(corrections[0].start if corrections else 0))
            else:
                wanted[tuple(filter(None, placed))] = proposer
        applied = keep_safe_changes(text, self.document.format, self.blocks, list(wanted), self.task.condenses)
        for at in sorted([*refused, *(change[0].start for change in wanted.keys() - {*map(tuple, applied)})]):
            line, column = place(text, at)
            log.warning(
                "%s:%d:%d: left as it was, since %s. Edit it yourself.", self.document.name, line, column, BREAKS_MARKUP
            )
        edits, growth = list[Edit](), 0
        for correction, by in sorted(((m, wanted[tuple(c)]) for c in applied for m in c), key=lambda pair: pair[0][:2]):
            start, stop, new = correction[:3]
            places = start, stop, start + growth, start + growth + len(new)
            edits.append(Edit(*places, text[start:stop], new, by, correction.kind or None, correction.confidence))
            growth += len(new) - (stop - start)
        skipped = next((result.skipped for result in results if result.skipped), None)
        rivals = [rival for result in results for rival in result.rivals]
        score = sum(result.score or 0 for result in results)
        method = results[0].method if results else None
        return Result(apply_edits(text, chain(*applied)), score, bool(edits), None, edits, rivals, skipped, method)

    def _changes(self, results: Sequence[Result]) -> Iterator[tuple[Passage, list[Correction], str]]:
        """Yield the edits that stand or fall together. There are none for a result that has lost a locked span."""
        if self.task.corrects:
            for passage, edits in self._corrections(results):
                yield from ((passage, [_as_correction(edit)], edit.proposer) for edit in edits)
            return
        for passage, result in zip(self.passages, results, strict=True):
            if result != passage.text:
                whole = is_word(PLACEHOLDER.sub("", result)) and passage.keeps_locks(result, self.task.condenses)
                corrections = _sentence_edits(passage.text, result) if whole else []
                yield passage, corrections, result.edits[0].proposer if result.edits else "input"

    def _corrections(self, results: Sequence[Result]) -> Iterator[tuple[Passage, list[Edit]]]:
        """Yield each passage with those of its corrections that suit its place in the document."""
        opens, done = True, 0  # a cue, or the text after a formula or a footnote, may go on with a sentence
        for passage, result in zip(self.passages, results, strict=True):
            ended, before = bool(_ENDED.match(passage.text)), self.document.text[done : passage.start(0)]
            opens &= not done or "\n" in before or "\r" in before
            edits = [edit for edit in result.edits if not passage.touches_word(_as_correction(edit))]
            # A heading, an item or a cell needs no full stop, and no capital.
            edits = [edit for edit in edits if edit.start < len(passage.text) or is_word(edit.new)]
            yield passage, [e for e in edits if e.start or e.old.lower() != e.new.lower() or (opens and ended)]
            opens, done = ended or passage.heading, passage.stop(len(passage.text))


def place(text: str, at: int) -> tuple[int, int]:
    """Return the line and the column of a character, counted from 1."""
    before = text[:at].replace("\r\n", "\n").replace("\r", "\n")
    return before.count("\n") + 1, len(before) - before.rfind("\n")


def plain_words(document: Document) -> Iterable[str]:
    """Return each paragraph as a reader sees it, with its code but without its tags."""
    prose = Prose(document, Correct)
    return (passage.display_text() for passage in prose.passages if not passage.heading)


def _is_prose(text: str) -> bool:
    """Return whether it has words, and is no long list of names."""
    words = regex.findall(r"\p{L}+", text)
    return bool(words) and (
        len(words) < _LONG_LIST or text.isupper() or 4 * sum(map(str.istitle, words)) < 3 * len(words)
    )


def _as_correction(edit: Edit) -> Correction:
    return Correction(edit.start, edit.stop, edit.new, edit.type or "", edit.confidence)


def _sentence_edits(old: str, new: str) -> list[Correction]:
    """Return one edit for each sentence that changed, so that the others keep their line breaks."""
    parts = [tuple(_PART.findall(text)) for text in (old, new)]
    ends, found = [[0, *accumulate(map(len, own))] for own in parts], list[tuple[int, int, int, int]]()
    for places in changes(*parts):
        (a, b), (c, d) = ((own[at.start], own[at.stop]) for own, at in zip(ends, places, strict=True))
        if found and not regex.search(r"[.?!] ", old[found[-1][1] : a + 1]):
            a, _, c, _ = found.pop()
        found.append((a, b, c, d))
    skips = (old[a:b][:1] == new[c:d][:1] == " " for a, b, c, d in found)
    return [Correction(a + skip, b, new[c + skip : d]) for (a, b, c, d), skip in zip(found, skips, strict=True)]
