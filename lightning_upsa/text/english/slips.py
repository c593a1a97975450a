"""Propose sentences that each correct one small error, for the word search of `correct`."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from lightning_upsa.text.english import words as english
from lightning_upsa.text.english.spelling import spellings
from lightning_upsa.text.english.words import FUNCTION_WORDS, article, inflect, readings, word_set
from lightning_upsa.text.tokens import Sentence, Words, is_word

_AGREEING = "is are am|was were|has have|do does|don't doesn't|isn't aren't|wasn't weren't|hasn't haven't|a an"
_AGREEING += "|this these|that those|much many|other others another|be been being"
_CONFUSED = "in on at to for of with from about by|a an the|their there they|then than|to too|who which that|its it"
_CONFUSED += (
    "|your you|lose loose|affect effect|accept except|whether weather|were where|live life|think thing|quite quiet"
)
_SPARE = word_set("a an the to of for in on about that it is are be")


def misspellings(words: Words, source: Sentence) -> Iterator[Words]:
    """Yield the sentence with one misspelled word replaced by a likely spelling."""
    return _replace_each_word(words, source, spellings)


def inflections(words: Words, source: Sentence) -> Iterator[Words]:
    """Yield the sentence with one word in another of its forms."""
    return _replace_each_word(words, source, _forms)


def confusions(words: Words, source: Sentence) -> Iterator[Words]:
    """Yield the sentence with one word replaced by a word that it is often confused with."""
    return _replace_each_word(words, source, lambda word: _same_group(word, _CONFUSED))


def omissions(words: Words, source: Sentence) -> Iterator[Words]:
    """Yield the sentence with one function word or comma inserted where it may be missing."""
    for at, (before, word) in enumerate(zip(("", *words), words, strict=False)):
        parts, missing = {part for part, _ in readings(word)} if word not in FUNCTION_WORDS else set(), []
        if parts & {"NOUN", "ADJ"} and before not in english.DETERMINERS:
            missing += ["the", article(word)]
        if is_word(before) and word[0].isalpha() and word != "n't":
            missing += ["to"] * (("VERB", "") in readings(word) or word in english.DETERMINERS)
            missing += ["of", "in"] * (
                before not in FUNCTION_WORDS and (word in english.DETERMINERS or "NOUN" in parts)
            )
            missing += ["is", "are", "be"] * (word not in FUNCTION_WORDS and before not in english.DETERMINERS)
            missing += ["it"] * (word in ("is", "was", "will"))
            missing += [","] * (before not in FUNCTION_WORDS and (word in FUNCTION_WORDS or at < 3))
        yield from ((*words[:at], new, *words[at:]) for new in missing)


def extras(words: Words, source: Sentence) -> Iterator[Words]:
    """Yield the sentence without one function word or repeated word that may be superfluous."""
    for at, word in enumerate(words):
        if len(words) > 2 and word in _editable_words(source) and (word in _SPARE or words[at - 1 : at] == (word,)):
            yield (*words[:at], *words[at + 1 :])


def _replace_each_word(words: Words, source: Sentence, others: Callable[[str], Iterable[Words]]) -> Iterator[Words]:
    """Yield the sentence with one word replaced by one of its `others`, and "a" or "an" before it made to fit.

    Names stay. A word that an edit brought in may be corrected in its turn.
    """
    for at, word in enumerate(words):
        if word in _editable_words(source) or word not in source.words:
            for new in others(word):
                before = (article(new[0]),) if words[at - 1 : at] == (article(word),) else words[at - 1 : at]
                yield (*words[: max(at - 1, 0)], *before, *new, *words[at + 1 :])


@lru_cache(1 << 10)
def _editable_words(source: Sentence) -> frozenset[str]:
    """Return the words that were typed in lower case, and the first word if it is an ordinary one."""
    first = source.words[:1] if source.words[0] in FUNCTION_WORDS or readings(source.words[0]) else ()
    named = {
        word
        for word, token in zip(source.words[1:], source.tokens[1:], strict=True)
        if token.text != token.text.lower()
    }
    return frozenset((*first, *source.words[1:])) - named


@lru_cache(1 << 14)
def _forms(word: str) -> tuple[Words, ...]:
    if fellows := _same_group(word, _AGREEING):
        return fellows
    forms = {"NOUN": ("", "s"), "VERB": ("", "s", "ing", "ed", "en")}
    lemmas = [(lemma, part) for (part, _), lemma in readings(word).items() if word not in FUNCTION_WORDS]
    found = [inflect(lemma, part, form) for lemma, part in lemmas for form in forms.get(part, ())]
    found += [new for new in (word + "ly", word.removesuffix("ly")) if lemmas and readings(new)]
    return tuple((new,) for new in dict.fromkeys(found) if new and new != word)


def _same_group(word: str, groups: str) -> tuple[Words, ...]:
    """Return the other members of the word's groups. In `groups`, a "|" separates one from the next."""
    members = (group.split() for group in groups.split("|"))
    return tuple((other,) for group in members if word in group for other in group if other != word)
