"""Faults for the critic to learn: where a labelled one lies, and new ones that are made from good pairs."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

import regex

from lightning_upsa.storage.runs.lessons import Lesson
from lightning_upsa.text.alignment import changes
from lightning_upsa.text.english.words import AUXILIARIES, FUNCTION_WORDS, PREPOSITIONS, is_negation, readings

Fault = Callable[[list[str], list[str], list[str], Random], list[str] | None]
"""Takes the words of an output, its source and another sentence. Returns the output with a fault, or None."""


def fault_spans(source: str, output: str, mended: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Return the characters of the source's words that mending put back, and of the output's words that it touched.

    If it only added words of its own, the output's words beside them count as touched.
    """
    given, old, new = ([*regex.finditer(r"\w+|\S", text)] for text in (source, output, mended or output))
    was, became = (tuple(word[0].lower() for word in own) for own in (old, new))
    lost, touched = [], []
    for gone, added in changes(was, became):
        missing = {became[at] for at in added} - set(was)
        lost += (back := [word.span() for word in given if word[0].lower() in missing])
        around = 0 if gone or back else 1
        touched += [word.span() for word in old[max(gone.start - around, 0) : gone.stop + around]]
    return lost, touched


def faults(lessons: Sequence[Lesson], count: int, seed: int) -> Iterator[Lesson]:
    """Yield up to `count` wrong paraphrases and simplifications, each made from another of the good `lessons`."""
    rng, usable = Random(seed), [one for one in lessons if one.task in ("paraphrase", "simplify")]
    for lesson in rng.sample(usable, min(count, len(usable))):
        body = lesson.output.rstrip(".?!")
        other = rng.choice(usable).source.rstrip(".?!").split()
        for fault in rng.sample(FAULTS, len(FAULTS)):
            if new := fault(body.split(), lesson.source.rstrip(".?!").split(), other, rng):
                output = " ".join(new) + lesson.output[len(body) :]
                yield lesson._replace(output=output, label="wrong", mended=lesson.output)
                break


def _phrases(words: list[str]) -> list[range]:
    """Return the places of the short phrases that a preposition opens and a noun ends."""
    found = []
    for start in (at for at, word in enumerate(words) if at > 2 and word in PREPOSITIONS - {"to", "of"}):
        ends = (at for at in range(start + 2, len(words)) if words[at] in FUNCTION_WORDS)
        stop = next(ends, len(words))
        found += [range(start, stop)] * (1 < stop - start < 5 and _is_noun(words[stop - 1]))
    return found


def _is_noun(word: str) -> bool:
    """Return whether a content word is capitalised, or can only be a noun."""
    parts = {part for part, _ in readings(word)}
    return word.isalpha() and word.lower() not in FUNCTION_WORDS and (word.istitle() or parts == {"NOUN"})


def _drop(words: list[str], source: list[str], other: list[str], rng: Random) -> list[str] | None:
    """Return the words without a prepositional phrase whose noun is in the source."""
    if not (phrases := [own for own in _phrases(words) if words[own[-1]] in source]):
        return None
    gone = rng.choice(phrases)
    return words[: gone.start] + words[gone.stop :]


def _add(words: list[str], source: list[str], other: list[str], rng: Random) -> list[str] | None:
    """Return the words with a prepositional phrase of another sentence at their end."""
    phrases = [own for own in _phrases(other) if other[own[-1]] not in source and other[own[-1]].islower()]
    return words + [other[at] for at in rng.choice(phrases)] if phrases else None


def _swap(words: list[str], source: list[str], other: list[str], rng: Random) -> list[str] | None:
    """Return the words with two of the source's nouns exchanged."""
    nouns = [
        at for at, word in enumerate(words) if word in source and _is_noun(word) and (at or not readings(word.lower()))
    ]
    pairs = [
        (a, b)
        for a in nouns
        for b in nouns
        if b > a + 1 and words[a] != words[b] and words[a].istitle() == words[b].istitle()
        if not {"and", "or"} & {*words[a:b]}  # the items of a list may change places
    ]
    if not pairs:
        return None
    a, b = rng.choice(pairs)
    return [words[{a: b, b: a}.get(at, at)] for at in range(len(words))]


def _negate(words: list[str], source: list[str], other: list[str], rng: Random) -> list[str] | None:
    """Return the words with a negation taken out or put in."""
    if "not" in words or "unless" in words:
        return [word.replace("unless", "if") for word in words if word != "not" or "unless" in words]
    places = [at for at, word in enumerate(words) if at > 1 and word in AUXILIARIES - {"have", "has", "had", "do"}]
    if not places or any(map(is_negation, words)) or rng.random() < 0.7:  # an added "not" is too easy to be common
        return None
    at = rng.choice(places) + 1
    return [*words[:at], "not", *words[at:]]


FAULTS: list[Fault] = [_drop, _add, _swap, _negate]
