"""Classify corrections, refuse the unsafe ones, and suggest those that need no writer."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import OSA

from lightning_upsa.config.tasks import Dialect
from lightning_upsa.text.corrections import Correction, apply_corrections, single_corrections, units
from lightning_upsa.text.english import literals
from lightning_upsa.text.english.dialects import are_variants, respell
from lightning_upsa.text.english.frequencies import frequencies
from lightning_upsa.text.english.spelling import spellings
from lightning_upsa.text.english.stand_ins import StandIns
from lightning_upsa.text.english.words import AUXILIARIES, FUNCTION_WORDS, PREPOSITIONS, article, readings, word_set
from lightning_upsa.text.tokens import is_word, tokenize

ARTICLES = word_set("a an the")
_FORMS = [
    word_set(group)
    for group in [
        "be am is are was were been being",
        "isn't aren't wasn't weren't",
        "don't doesn't didn't",
        "hasn't haven't hadn't",
        "this these",
        "that those",
        "much many",
        "other others another",
        "i me my",
        "he him his",
        "she her",
        "we us our",
        "they them their",
    ]
]
_SMALL = FUNCTION_WORDS | word_set("one more very also too then")
_ENCLOSING = regex.compile(r'["“”()\[\]]')
_SPELLED = regex.compile(r"\p{Lu}{1,3}(?!\p{L})|[^\WAEIOUY\d\p{Ll}]+(?!\p{L})")  # read letter by letter


def word_affinity(one: str, other: str) -> float:
    """Return how likely one word is to be the other's correction, from 0 for unrelated words to 2 for the same."""
    one, other = one.lower(), other.lower()
    if one == other or _are_forms(one, other):
        return 1 + (one == other)
    if not (is_word(one) and is_word(other)):
        return 0.4 * (is_word(one) == is_word(other))
    alike = OSA.normalized_similarity(one, other)
    return alike if alike > 0.5 else 0.3 * any({one, other} <= group for group in (ARTICLES, PREPOSITIONS))


def _are_forms(one: str, other: str) -> bool:
    """Return whether two words are forms of one word."""
    lemmas = ({word, word.removesuffix("ly"), *(readings(word).values() or _roots(word))} for word in (one, other))
    return bool(set.intersection(*lemmas)) or any({one, other} <= group for group in _FORMS)


def _roots(word: str) -> set[str]:
    """Return the roots of a word with a regular ending that it does not take, as in "buyed", "swimmed" and "childs"."""
    roots = {word.removesuffix(ending) for ending in ("d", "ed", "s", "es")}
    return {*filter(readings, roots | {root[:-1] for root in roots if root[-2:-1] == root[-1:]})}


def corrections_of(source: str, rewrite: str) -> list[Correction]:
    """Return the single corrections that turn `source` into `rewrite`, each with its kind."""
    return [
        correction._replace(kind=kind_of(source, correction))
        for correction in single_corrections(source, rewrite, word_affinity)
    ]


def _sides(source: str, correction: Correction) -> tuple[list[str], ...]:
    """Return the words that a correction removes, and those that it adds."""
    return tuple(
        [u.text for u in units(text) if is_word(u.text)]
        for text in (source[correction.start : correction.stop], correction.new)
    )


def kind_of(source: str, correction: Correction) -> str:
    """Return the kind of mistake that a correction mends, such as "spelling", "article" or "order"."""
    typed = _sides(source, correction)
    old, new = ([word.lower() for word in side] for side in typed)
    if old == new:
        marks = (
            regex.sub(r"[\w\s]", "", text) for text in (source[correction.start : correction.stop], correction.new)
        )
        return "capital" if len(set(marks)) == 1 else "punctuation"
    if "".join(old).replace("-", "") == "".join(new).replace("-", ""):
        return "spacing"
    if "".join(old).replace("'", "") == "".join(new).replace("'", ""):
        return "apostrophe"
    if sorted(old) == sorted(new):
        return "order"
    near = {
        unit.text.lower() for unit in (*units(source[: correction.start])[-1:], *units(source[correction.stop :])[:1])
    }
    if not new and {*old} <= near:
        return "repetition"
    if len(old) == len(new) == 1 and (kind := _kind_of_swap(*old, *new)):
        return kind
    changed = {*old} ^ {*new}
    for kind, group in (("article", ARTICLES), ("preposition", PREPOSITIONS), ("verb", AUXILIARIES | _FORMS[0])):
        if changed <= group:
            return kind
    return "small word" if changed <= _SMALL else "wording"


def _kind_of_swap(old: str, new: str) -> str | None:
    """Return the kind of mistake that replacing one word mends, or None if the two words alone do not tell."""
    if are_variants(old, new) or (old[-2:] == new[-2:] == "'s" and are_variants(old[:-2], new[:-2])):
        return "dialect"
    if _are_forms(old, new):
        return "form"
    if old not in _SMALL and not readings(old) and frequencies().get(old, 0) < 1e-5:
        return "spelling" if OSA.normalized_similarity(old, new) >= 0.5 or (new,) in spellings(old) else "wording"
    close = OSA.distance(old, new) <= 1 + (len(old) > 3) and not any(
        {old, new} <= one for one in (ARTICLES, PREPOSITIONS)
    )
    return "confusion" if close or (len(old) > 3 and _consonants(old) == _consonants(new)) else None


def _consonants(word: str) -> str:
    """Return a word's first letter and consonants.

    Words that sound alike mostly share them, as "their" and "they're" do, and "passed" and "past".
    """
    return regex.sub(r"(.)\1", r"\1", regex.sub(r"(?<=.)[aeiouy']", "", regex.sub("ed$", "t", word)))


def objection(source: str, correction: Correction, kept: Sequence[regex.Pattern]) -> str | None:
    """Return why an exact guard forbids a correction, however likely it is, or None."""
    (old, new), result = _sides(source, correction), apply_corrections(source, [correction])
    before, after = (literals.codes(tokenize(text), elements=False) for text in (source, result))
    fixed = [(code.start, code.stop) for code in before]
    fixed += [match.span() for pattern in kept for match in pattern.finditer(source)]
    if any(start < correction.stop and correction.start < stop for start, stop in fixed):
        return "touches code, a number or a kept term"
    if [code.text for code in after] != [code.text for code in before]:
        return "adds code or a number"
    if {*map(str.lower, old + new)} == {"a", "an"} and _before_markup(source, correction.stop):
        return "guesses how code is pronounced"
    if _ENCLOSING.findall(source) != _ENCLOSING.findall(result):
        return "changes a quotation mark or a bracket"
    if (
        len(old) == len(new) == 1
        and (new[0].startswith(old[0]) or correction.kind == "wording")
        and regex.match(r"\w+\. \p{Ll}", source[correction.start :])
    ):
        return "replaces an abbreviation"
    if source.rstrip().endswith(":") and not result.rstrip().endswith(":"):
        return "drops the colon before a list or a block"
    if not "".join(old).isascii() and "".join(new).isascii():
        return "changes a word with an accent"
    if correction.kind == "dialect":
        return "changes the dialect"
    was, now = ({word for word in map(str.lower, side) if literals.is_number(word)} for side in (old, new))
    if was != now and correction.kind not in ("spelling", "confusion"):
        return "changes a number"
    opens = not is_word(source[: correction.start])
    named = [w for at, w in enumerate(old) if w[opens and not at :] != w[opens and not at :].lower() and w != "I"]
    if any(word not in new and not (word.istitle() and word.lower() in _SMALL) for word in named):
        return "changes a name"
    return None


def _before_markup(source: str, at: int) -> bool:
    """Return whether a stand-in comes next, which always reads as if it took "an"."""
    return bool(regex.match(r"\W*X\d", StandIns(source[at:], elements=False).hide(source[at:])))


def articles(text: str) -> set[str]:
    """Return which of "a" and "an" may stand before a text. An abbreviation may be read as letters or as a word."""
    text = text.lstrip(" \"“'‘(*_")
    if regex.match(r"8|1[18](?!\d)", text):
        return {"an"}
    found = {article(text.lower())} | (
        {"a", "an"} if regex.match(r"(?i)h(?:erb|isto)|uni|x|y[^aeiou]", text) else set()
    )
    return found | {"an" if text[:1] in "AEFHILMNORSX" else "a"} if regex.match(r"\p{Lu}(?!\p{Ll})", text) else found


def suspects(source: str) -> Iterator[Correction]:
    """Yield the corrections that a dictionary suggests, and that the writer often misses."""
    found = units(source)
    for at, unit in enumerate(found):
        word = unit.text.lower()
        if unit.text.islower() or (not at and unit.text.istitle()):
            for words in spellings(word)[:2]:
                new = " ".join(words).replace(" '", "'")
                yield Correction(
                    unit.start, unit.stop, new.capitalize() if unit.text.istitle() or new[:2] == "i'" else new
                )
    for before, unit in pairwise(found):
        if before.text.lower() == unit.text and unit.text.isalpha():
            yield Correction(before.stop, unit.stop, "")
        whole = before.text + unit.text
        if whole.islower() and len(whole) > 6 and readings(whole) and frequencies().get(whole, 0) > 1e-6:
            yield Correction(before.start, unit.stop, whole)
        if before.text.lower() in ("a", "an") and is_word(unit.text):
            spelled_out = {"an" if unit.text[0] in "AEFHILMNORSX" else "a"} if _SPELLED.match(unit.text) else set()
            if before.text.lower() not in (fitting := spelled_out or articles(unit.text)):
                yield Correction(before.start, before.stop, before.text[0] + fitting.pop()[1:])


def is_nearest_word(source: str, correction: Correction) -> bool:
    """Return whether a correction is the dictionary's first suggestion, and has the old word's sound or letters.

    A word that is merely near another, as stdout is near stout, is as likely to be a term.
    """
    old, new = source[correction.start : correction.stop].strip().lower(), correction.new.strip().lower()
    alike = _consonants(old) == _consonants(new) or sorted(old) == sorted(new)
    return correction.kind == "spelling" and alike and spellings(old)[:1] == ((new,),)


def respellings(source: str, dialect: Dialect, kept: Sequence[regex.Pattern]) -> Iterator[Correction]:
    """Yield the corrections that put the text into one dialect's spelling. A name, such as Pearl Harbor, stays."""
    for word in regex.finditer(r"(?<![\p{L}\d_])\p{L}+(?![\p{L}\d_])", source):
        if (new := respell(word[0].lower(), dialect)) != word[0].lower():
            correction = Correction(
                word.start(), word.end(), new.capitalize() if word[0].istitle() else new, "spelling", 1.0
            )
            if not objection(source, correction, kept):
                yield correction._replace(kind="dialect")
