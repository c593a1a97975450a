"""Compare a text with its rewrite, word by word."""

from dataclasses import dataclass

from lightning_upsa.text.alignment import changes
from lightning_upsa.text.tokens import Sentence, tokenize


@dataclass(frozen=True)
class Piece:
    """Text that stayed, and then a change. A replacement both removes and adds."""

    kept: str
    removed: str = ""
    added: str = ""


def diff(before: str, after: str) -> list[Piece]:
    """Return the pieces of a word diff, whose kept and added text together spell `after`.

    A change of case alone, as when a word becomes the first, is no edit.
    """
    old, new = tokenize(before), tokenize(after)
    pieces, done = [], 0
    for removed, added in changes(old.words, new.words):
        start, stop = _span(new, added)
        pieces.append(Piece(after[done:start], before[slice(*_span(old, removed))], after[start:stop]))
        done = stop
    return [*pieces, Piece(after[done:])]


def _span(sentence: Sentence, words: range) -> tuple[int, int]:
    """Return the start and stop of some words in characters. An empty range lies at the end of the word before."""
    stop = sentence.tokens[words.stop - 1].stop if words.stop else 0
    return sentence.tokens[words.start].start if words else stop, stop
