"""Compare a draft with its source, to find changes that can be made singly and lost words that can be put back."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from lightning_upsa.text.alignment import NEW, changes, origins
from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.surface import opens_name
from lightning_upsa.text.tokens import Sentence, Words, is_word

Content = Callable[[Words], Iterable[str]]
"""Maps some words to their content, such as their stems, so that inflection makes no difference."""


class Change(NamedTuple):
    """A replacement of the words from `start` up to `stop` by `text`."""

    start: int  # in the source's words
    stop: int
    text: str  # with the space before it

    def touches(self, other: "Change") -> bool:
        """Return whether the two overlap or are adjacent."""
        return self.start <= other.stop and other.start <= self.stop


def changes_of(source: Sentence, draft: Sentence, content: Content) -> frozenset[Change]:
    """Return the separate changes that turn the source into the draft.

    What cannot stand alone is joined: the two ends of a move, a new opening and its capital, "a" and its noun.
    """

    def says(sentence: Sentence, places: range) -> set[str]:
        return set(content(sentence.words[places.start : places.stop]))

    found = list[tuple[range, range]]()
    for old, new in changes(source.words, draft.words):
        if old.start == 0 and old.stop < len(source.words) and not (old and new):
            old, new = range(old.stop + 1), range(new.stop + 1)
        if old.start and source.words[old.start - 1] in ("a", "an"):
            old, new = range(old.start - 1, old.stop), range(new.start - 1, new.stop)
        for at, (was, became) in enumerate(found):
            if was.stop >= old.start or says(source, old) & says(draft, became) or says(draft, new) & says(source, was):
                old, new = range(was.start, old.stop), range(became.start, new.stop)
                del found[at:]
                break
        found.append((old, new))
    ends = [0, *(token.stop for token in draft.tokens)]
    return frozenset(Change(old.start, old.stop, draft.text[ends[new.start] : ends[new.stop]]) for old, new in found)


def apply_changes(source: Sentence, made: Iterable[Change]) -> str:
    """Return the source's text with the changes made."""
    text = source.text
    for change in sorted(made, reverse=True):
        start, stop = (source.tokens[at - 1].stop if at else 0 for at in change[:2])
        text = text[:start] + change.text + text[stop:]
    return text


def restorations(source: Sentence, draft: Sentence, content: Content) -> Iterator[str]:
    """Yield the draft with all of the source's lost phrases put back, and then with each alone. Its order stays."""
    places = origins(source.words, draft.words)
    said, put = set(content(draft.words)), list[Change]()
    for lost in _runs([at not in places and is_word(word) for at, word in enumerate(source.words)]):
        if set(content(source.words[lost.start : lost.stop])) - said and (at := _place(source, draft, places, lost)):
            change = _put_back(source, draft, lost, at[0])
            put += [change] * (not any(map(change.touches, put)))
    yield from (apply_changes(draft, made) for made in [put] * (len(put) > 1) + [[one] for one in put])


def _runs(flags: list[bool]) -> Iterator[range]:
    """Yield the range of each run of true flags."""
    for flagged, places in groupby(range(len(flags)), flags.__getitem__):
        own = list(places)
        yield from [range(own[0], own[-1] + 1)] * flagged


def _place(source: Sentence, draft: Sentence, places: list[int], lost: range) -> list[range]:
    """Return where a lost phrase belongs, likeliest first: on new words beside its old neighbour, or just beside it."""
    new = list(_runs([at == NEW and is_word(word) for at, word in zip(places, draft.words, strict=True)]))
    found = []
    if lost.start and lost.start - 1 in places and is_word(source.words[lost.start - 1]):
        at = places.index(lost.start - 1) + 1
        found.append(next((run for run in new if run.start == at), range(at, at)))
    if lost.stop in places and is_word(source.words[lost.stop]):
        at = places.index(lost.stop)
        found.append(next((run for run in new if run.stop == at), range(at, at)))
    return sorted((run for run in found if run or run.start), key=lambda run: not run)


def _put_back(source: Sentence, draft: Sentence, lost: range, at: range) -> Change:
    """Return the change that puts the source's `lost` words in place of the draft's words `at`."""
    text = source.text[source.tokens[lost.start].start : source.tokens[lost.stop - 1].stop]
    if not at.start:
        return Change(0, at.stop, text[0].upper() + text[1:] if draft.text[0].isupper() else text)
    ordinary = source.words[0] in STOPWORDS or not opens_name(source)
    if not lost.start and ordinary and source.words[0] != "i" and source.tokens[0].text.istitle():
        text = text[0].lower() + text[1:]
    return Change(at.start, at.stop, " " * (text[0] not in "'’") + text)
