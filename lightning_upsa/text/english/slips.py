"""The small errors that writers make, and the sentences that would put each right."""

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
    return _replacing(words, source, spellings)


def inflections(words: Words, source: Sentence) -> Iterator[Words]:
    return _replacing(words, source, _forms)


def confusions(words: Words, source: Sentence) -> Iterator[Words]:
    return _replacing(words, source, lambda word: _fellows(word, _CONFUSED))


def omissions(words: Words, source: Sentence) -> Iterator[Words]:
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
    for at, word in enumerate(words):
        if len(words) > 2 and word in _plain(source) and (word in _SPARE or words[at - 1 : at] == (word,)):
            yield (*words[:at], *words[at + 1 :])


def _replacing(words: Words, source: Sentence, others: Callable[[str], Iterable[Words]]) -> Iterator[Words]:
    """Names stay. A word that an edit brought in may be put right in its turn."""
    for at, word in enumerate(words):
        if word in _plain(source) or word not in source.words:
            for new in others(word):
                before = (article(new[0]),) if words[at - 1 : at] == (article(word),) else words[at - 1 : at]
                yield (*words[: max(at - 1, 0)], *before, *new, *words[at + 1 :])


@lru_cache(1 << 10)
def _plain(source: Sentence) -> frozenset[str]:
    """The words in lower case, and the first if it is an ordinary one."""
    first = source.words[:1] if source.words[0] in FUNCTION_WORDS or readings(source.words[0]) else ()
    named = {
        word
        for word, token in zip(source.words[1:], source.tokens[1:], strict=True)
        if token.text != token.text.lower()
    }
    return frozenset((*first, *source.words[1:])) - named


@lru_cache(1 << 14)
def _forms(word: str) -> tuple[Words, ...]:
    if fellows := _fellows(word, _AGREEING):
        return fellows
    forms = {"NOUN": ("", "s"), "VERB": ("", "s", "ing", "ed", "en")}
    lemmas = [(lemma, part) for (part, _), lemma in readings(word).items() if word not in FUNCTION_WORDS]
    found = [inflect(lemma, part, form) for lemma, part in lemmas for form in forms.get(part, ())]
    found += [new for new in (word + "ly", word.removesuffix("ly")) if lemmas and readings(new)]
    return tuple((new,) for new in dict.fromkeys(found) if new and new != word)


def _fellows(word: str, groups: str) -> tuple[Words, ...]:
    members = (group.split() for group in groups.split("|"))
    return tuple((other,) for group in members if word in group for other in group if other != word)
