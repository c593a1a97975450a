"""What an edit changed, word by word."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

from lightning_upsa.text.tokens import Sentence, tokenize

Words = tuple[str, ...]


@dataclass(frozen=True)
class Piece:
    """Text that stayed, and then a change. A replacement both removes and adds."""

    kept: str
    removed: str = ""
    added: str = ""


def diff(before: str, after: str) -> list[Piece]:
    """The kept and added text spell `after`. A change of case alone, as when a word becomes the first, is no edit."""
    old, new = tokenize(before), tokenize(after)
    pieces, done = [], 0
    for removed, added in _changes(old.words, new.words):
        start, stop = _span(new, added)
        pieces.append(Piece(after[done:start], before[slice(*_span(old, removed))], after[start:stop]))
        done = stop
    return [*pieces, Piece(after[done:])]


def _changes(old: Words, new: Words) -> Iterator[tuple[range, range]]:
    # The shared ends go first: among repeated words, difflib alone can show one edit as several.
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], autojunk=False)
    for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if kind != "equal":
            yield range(head + old_start, head + old_stop), range(head + new_start, head + new_stop)


def _shared(old: Words, new: Words) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _span(sentence: Sentence, words: range) -> tuple[int, int]:
    """The characters of some words. No words stand at the end of the word before."""
    stop = sentence.tokens[words.stop - 1].stop if words.stop else 0
    return sentence.tokens[words.start].start if words else stop, stop
