"""The synonyms of the tables, inflected, and where in a sentence each may stand."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from lightning_upsa.english import words as english
from lightning_upsa.english.words import CLOSE, FUNCTION_WORDS, OPEN, article, framed, inflect, readings, stem, word_set
from lightning_upsa.text.tokens import Words, is_word

SURE, LOOSE = "synonyms.txt", "loose-synonyms.txt"
LONGEST = 4  # words in an entry
_FORMS = {"VERB": ("", "s", "ing", "ed", "en"), "NOUN": ("", "s")}
_PARTICLES = word_set("up out off down away back over rid through around along")
_PRONOUNS = word_set("it me him us them you")
_OBJECTS = english.DETERMINERS | _PRONOUNS | word_set("something anything more")
_BEFORE_PLAIN_VERB = word_set("to i you we they can could will would should must may might please 'll don't didn't")
_BEFORE_PLAIN_VERB |= word_set("doesn't can't cannot won't couldn't not people")
_BEFORE_PARTICIPLE = word_set("is are was were be been being has have had 've get got getting hasn't haven't wasn't")
_GRADING = word_set("very so too more most less really quite how is are was were be been 's 'm am it")


def with_synonyms(words: Words, source: Words) -> Iterator[Words]:
    """Yield the sentence with one of the source's own words swapped, by the sure table first."""
    return (new for name in (SURE, LOOSE) for old, new in _swaps(words, name) if set(old) <= set(source))


def _swaps(words: Words, name: str) -> Iterator[tuple[Words, Words]]:
    """Each phrase that has a synonym, and the sentence with that in its place."""
    text, table, at = framed(words), _table(name), 1
    fixed = _fixed_places(text)
    while at < len(text) - 1:
        size = next((size for size in range(LONGEST, 0, -1) if text[at : at + size] in table), 0)
        old, stop = text[at : at + size], at + size
        if size and not fixed.intersection(range(at, stop)):
            fitting = {use: news for use, news in table[old].items() if _fits(text, at, stop, *use, name != SURE)}
            for part, new in dict.fromkeys((part, new) for (part, _), news in fitting.items() for new in news):
                # Where the context leaves the form open, as between "began" and "begun", only a shared target is sure.
                fits = all(new in news for (other, _), news in fitting.items() if other == part or name == SURE)
                if fits and not (new[-1] in _PARTICLES and text[stop] in _PRONOUNS):
                    before = (article(new[0]),) if text[at - 1] in ("a", "an") else text[at - 1 : at]
                    yield old, (*text[: at - 1], *before, *new, *text[stop:])[1:-1]
        at += max(size, 1)


@cache
def _lines(name: str = SURE) -> list[tuple[str, list[Words], list[Words]]]:
    """The part of speech, the entries that may be replaced, and those that only replace."""
    lines = []
    for line in english.table_lines(name):
        part, _, rest = line.partition(" ")
        mutual, only = ([tuple(entry.split("_")) for entry in side.split()] for side in rest.partition(">")[::2])
        lines.append((part, mutual, only))
    return lines


@cache
def _table(name: str) -> dict[Words, dict[tuple[str, str], list[Words]]]:
    table: dict[Words, dict[tuple[str, str], list[Words]]] = defaultdict(dict)
    for part, mutual, only in _lines(name):
        kind = part.replace("OBJECT", "VERB")
        for form in _FORMS.get(kind, ("",)) if part != "FIXED" else ():
            forms = {entry: _inflected(entry, kind, form) for entry in mutual + only}
            for entry in mutual:
                if (old := forms[entry]) and not (form == "s" and old == entry):
                    table[old][part, form] = [new for new in forms.values() if new and new != old]
    return dict(table)


def _inflected(entry: Words, part: str, form: str) -> Words | None:
    at = 0 if part == "VERB" else len(entry) - 1
    word = inflect(entry[at], part, form)
    return (*entry[:at], word, *entry[at + 1 :]) if word else None


@cache
def _fixed() -> frozenset[Words]:
    entries = (entry for part, entries, _ in _lines() if part == "FIXED" for entry in entries)
    return frozenset(tuple(stem(word)[0] for word in entry) for entry in entries)


def _fixed_places(text: Words) -> set[int]:
    stems = tuple(stem(word)[0] for word in text)
    spans = (range(at, at + size) for at in range(len(text)) for size in range(2, LONGEST + 2))
    return {at for span in spans if stems[span.start : span.stop] in _fixed() for at in span}


def _fits(text: Words, at: int, stop: int, part: str, form: str, loose: bool) -> bool:
    """Whether the words around a phrase agree with a part of speech. Unless `loose`, an ambiguous word needs a sign."""
    before, after, word = text[at - 1], text[stop], text[at]
    if part == "WORD":
        return True
    rivals = {other for other, _ in readings(word)} - {part.replace("OBJECT", "VERB")} if stop == at + 1 else set()
    rivals = set() if loose else rivals
    if before == OPEN and after == CLOSE:
        return False
    if part in ("VERB", "OBJECT"):
        if after in _PARTICLES or before in english.DETERMINERS or (part == "OBJECT" and not _opens_object(text, stop)):
            return False
        if form != "ing" and before != "to" and before in english.PREPOSITIONS:
            return False
        if form == "en":
            return before not in english.SUBJECTS
        if form == "ed":
            return before not in _BEFORE_PARTICIPLE
        signed = before in _BEFORE_PLAIN_VERB if not form else form == "ing" and before in _BEFORE_PARTICIPLE
        return not rivals or signed or after in _OBJECTS
    if part == "NOUN":
        signed = (
            before in english.DETERMINERS or (before != "to" and before in english.PREPOSITIONS) or _only(before, "ADJ")
        )
        # The first word of a compound, as in "film school", is often part of a term.
        return (not rivals or signed or after == "of") and not (_is_nominal(after) and not _is_verb(after))
    if part == "ADJ":
        return not rivals or before in _GRADING or (before in english.DETERMINERS and _is_nominal(after))
    return not rivals or not (_is_nominal(after) or before in english.DETERMINERS or before in _GRADING)


def _only(word: str, part: str) -> bool:
    return word not in FUNCTION_WORDS and {other for other, _ in readings(word)} == {part}


def _is_nominal(word: str) -> bool:
    unknown = not readings(word) and is_word(word) and word not in (OPEN, CLOSE) and "'" not in word
    return word not in FUNCTION_WORDS and (unknown or any(part == "NOUN" for part, _ in readings(word)))


def _is_verb(word: str) -> bool:
    return any(part == "VERB" and form in ("ing", "ed", "en") for part, form in readings(word))


def _opens_object(text: Words, at: int) -> bool:
    """A noun phrase follows, and no second complement, as there is in "get my card replaced" and "make it work"."""
    if not (
        text[at] in _OBJECTS or (_is_nominal(text[at]) and not _is_verb(text[at]) and not _can_be(text[at], "ADJ"))
    ):
        return False
    rest = text[at + 1 : at + 4]
    pronoun = text[at] in _PRONOUNS
    return not (pronoun and rest[0] not in (CLOSE, *english.PREPOSITIONS)) and not any(
        word in _PARTICLES or word == "to" or _is_verb(word) for word in rest
    )


def _can_be(word: str, part: str) -> bool:
    return (part, "") in readings(word)
