"""Edits that borrow a neighbour's wording, where it has the same two content words in a row."""

from collections.abc import Iterable, Iterator

from lightning_upsa.english.gist import Slot, gist
from lightning_upsa.text.tokens import Words


def borrowed(words: Words, neighbours: Iterable[Words]) -> Iterator[Words]:
    slots = gist(words).slots
    places = {key: at for at, key in enumerate(_contexts(slots))}
    found = {
        (places[key], slot): None
        for other in neighbours
        for key, slot in zip(_contexts(gist(other).slots), gist(other).slots, strict=True)
        if key in places and slot != slots[places[key]]
    }
    for at, slot in found:
        yield tuple(word for part in (*slots[:at], slot, *slots[at + 1 :]) for word in (*part.gap, part.word) if word)


def _contexts(slots: tuple[Slot, ...]) -> Iterator[tuple[str, str]]:
    concepts = [slot.concept for slot in slots]
    return zip(["", *concepts], concepts, strict=False)
