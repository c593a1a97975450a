"""Vary an example with no model, by swapping in other entities of the same type or by adding typos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import regex

from lightning_upsa.augment.examples import Example, Span
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.words import article

KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
NEIGHBOURS = {key: row[max(at - 1, 0) : at + 2].replace(key, "") for row in KEYBOARD_ROWS for at, key in enumerate(row)}
VALUES_TRIED = 30  # the values that are tried for a span, however many its type has
TYPO_RATE, DROP_RATE = 0.1, 0.5  # the chance of a slip in each further word, and of losing the case, or the punctuation


class EntitySwapper:
    """Replaces entities with others of the same type from the data set."""

    def __init__(self, examples: Sequence[Example]) -> None:
        values = defaultdict[tuple[str, str | None], dict[str, str | None]](dict)
        for example in examples:
            for span in example.spans:
                for label in (example.label, None):
                    values[span.kind, label].setdefault(example.of(span), span.value)
        self.values = {key: list(own.items()) for key, own in values.items()}

    def __call__(self, example: Example, rng: Random) -> Example:
        """Return the example with other values in its spans, apart from those that overlap a span or a kept term.

        Values come from the example's own label where it has others, since a type's values differ between labels.
        """
        kept, chosen, used = _kept_spans(example), dict[tuple[int, int], tuple[str, str | None]](), set[str]()
        for span in example.spans:
            place, old = (span.start, span.stop), example.of(span)
            others = [(one.start, one.stop) for one in (*example.spans, *kept) if one is not span]
            if any(start < span.stop and span.start < stop for start, stop in others):
                continue
            for label in (example.label, None):
                values = self.values.get((span.kind, label), [])
                drawn = rng.sample(values, min(len(values), VALUES_TRIED))
                free = [x for x in drawn if x[0].casefold() not in {old.casefold(), *used}]
                if free := [x for x in free if x[0] not in map(example.of, example.spans)]:
                    chosen[place] = free[0]
                    used.add(chosen[place][0].casefold())
                    break
        following = {start: text for (start, _), (text, _) in chosen.items()}

        def part(start: int, stop: int, covered: bool) -> str:
            text = chosen[start, stop][0] if (start, stop) in chosen else example.text[start:stop]
            if not covered and following.get(stop, "0")[0].isalpha():
                return regex.sub(r"(?<=\b[Aa])n?(?= $)", article(following[stop].lower())[1:], text)
            return text

        new = example.map_segments(part)
        meant = (chosen.get((span.start, span.stop), (None, span.value))[1] for span in example.spans)
        return replace(new, spans=tuple(replace(s, value=v) for s, v in zip(new.spans, meant, strict=True)))


def add_typos(example: Example, rng: Random) -> Example:
    """Return the example with at least one typo, if it has a word for one. Spans and kept terms are spared.

    It may also lose its capitals or its punctuation.
    """
    guarded = replace(example, spans=(*example.spans, *_kept_spans(example)))
    free = [(start, stop) for start, stop, covered in guarded.segments() if not covered]
    words = [m.start() for a, b in free for m in regex.finditer(r"[A-Za-z]{3,}", example.text, pos=a, endpos=b)]
    slipped = {*rng.sample(words, min(len(words), 1)), *(word for word in words if rng.random() < TYPO_RATE)}
    uncased, unmarked = rng.random() < DROP_RATE, rng.random() < DROP_RATE

    def part(start: int, stop: int, covered: bool) -> str:
        if covered:
            return example.text[start:stop]
        text = example.text[start:stop]
        text = regex.sub(
            r"[A-Za-z]{3,}", lambda m: _misspell(m[0], rng) if start + m.start() in slipped else m[0], text
        )
        if unmarked:  # one that parts two words, or stands in a number, stays
            text = regex.sub(r"[.,?!;:]+(?= )" + r"|[.,?!;:]+$" * (stop == len(example.text)), "", text)
        return text.lower() if uncased else text

    new = guarded.map_segments(part)
    return replace(new, spans=new.spans[: len(example.spans)])


def _misspell(word: str, rng: Random) -> str:
    """Return the word with one inner letter dropped, doubled, transposed or replaced by a neighbouring key."""
    at = rng.randrange(1, len(word) - 1)
    left, key, right = word[:at], word[at], word[at + 1 :]
    slips = [right, key + key + right, right[0] + key + right[1:], rng.choice(NEIGHBOURS[key.lower()]) + right]
    return left + rng.choice([slip for slip in slips if slip != key + right])


def _kept_spans(example: Example) -> list[Span]:
    """Return a span for each mention of a term that the example must keep."""
    return [
        Span(match.start(), match.end(), "")
        for term in term_patterns(example.keep)
        for match in term.finditer(example.text)
    ]
