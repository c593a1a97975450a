"""Simplify a parsed sentence: remove, extract or move a phrase, or make a clause a sentence of its own."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from lightning_upsa.text.english.words import PREPOSITIONS, is_negation, word_set
from lightning_upsa.text.tokens import Words, fold, is_word

_OPTIONAL = word_set("prep advcl relcl acl appos advmod amod npadvmod conj parataxis intj")
_SUBJECTS = word_set("nsubj nsubjpass expl")
_COMPLEMENTS = word_set("dobj attr acomp prep agent xcomp ccomp oprd dative")
# Without one of these words, or the phrase that it opens, the rest would claim more than the input did.
_HEDGES = word_set(
    "if unless except almost nearly about approximately around roughly allegedly reportedly supposedly probably",
    "possibly perhaps sometimes often usually rarely seldom hardly former formerly few most least more less than only",
    "fictional",
)
_VAGUE = word_set("time times way ways thing things part parts")  # these say nothing without their adjective
_MARKS = word_set(", ; : - – — --")


def removals(parse: Any) -> Iterator[Words]:
    """Yield the sentence without each optional phrase or parenthesis in turn. Negations and names stay whole."""
    words = _words(parse)
    for token in parse:
        if token.dep_ in _OPTIONAL and not _is_needed(token):
            start, stop = _extent(token)
            if token.dep_ == "conj":
                start -= start > 0 and parse[start - 1].dep_ == "cc"
            if not any(map(is_negation, words[start:stop])) and not _splits_a_name(parse, start, stop):
                paired = words[start - 1 : start] == words[stop : stop + 1] == (",",)
                yield from _tidy((*words[:start], *words[stop:]))
                yield from _tidy((*words[: start - 1], *words[stop + 1 :])) if paired else ()
    for start in (at for at, word in enumerate(words) if word == "(" and ")" in words[at:]):
        yield from _tidy((*words[:start], *words[words.index(")", start) + 1 :]))


def extractions(parse: Any) -> Iterator[Words]:
    """Yield each clause that the sentence asserts, alone."""
    words = _words(parse)
    for token in parse:
        if token.dep_ in ("conj", "parataxis") and token.head.dep_ == "ROOT" and _subject(token):
            yield from _tidy(words[slice(*_extent(token))])
        elif token.dep_ == "ccomp" and token.i < token.head.i and ";" in words[token.i : token.head.i]:
            yield from _tidy(words[slice(*_extent(token))])
            yield from _tidy(words[_extent(token)[1] :])


def reorderings(parse: Any) -> Iterator[Words]:
    """Yield the sentence with its opening phrase moved to the end, so that the subject comes first."""
    words = _words(parse)
    for token in parse:
        start, stop = _extent(token)
        if token.dep_ in ("prep", "advcl") and token.head.dep_ == "ROOT" and start == 0 and "." not in words:
            alone = not any(child.dep_ in ("conj", "ccomp", "xcomp") for child in token.head.rights)
            if alone and words[0] in PREPOSITIONS | word_set("when because although while if"):
                yield from _tidy((*words[stop:], *words[:stop]))


def splits(parse: Any) -> Iterator[Words]:
    """Yield the sentence split in two, so that its last clause is a sentence with a subject of its own."""
    words = _words(parse)
    for token in parse:
        start, stop = _extent(token)
        subject, before = _subject(token), start - (start > 0 and parse[start - 1].dep_ == "cc")
        if not start or any(map(is_word, words[stop : (*words, ".").index(".", stop)])):
            continue
        if token.dep_ == "conj" and token.head.dep_ == "ROOT" and words[before] not in ("or", "nor"):
            link = words[before:start] if words[before] != "and" else ()
            main = _subject(token.head)
            tensed = any(
                t.tag_ in ("VBD", "VBZ", "VBP", "MD") for t in (token, *(c for c in token.lefts if "aux" in c.dep_))
            )
            if subject:
                yield from _join_sentences(words[:before], (*link, *words[start:]))
            elif main and tensed and not any(child.dep_ == "neg" for child in token.head.children):
                yield from _join_sentences(words[:before], (*link, *_second_mention(main), *words[start:]))
        elif (
            token.dep_ == "relcl"
            and words[start - 1] == ","
            and subject
            and subject.i == start
            and words[start] in ("which", "who")
        ):
            yield from _join_sentences(words[:start], (*_second_mention(token.head), *words[start + 1 :]))
    for at in (at for at, word in enumerate(words) if word == ";"):
        if all(any(token.dep_ in _SUBJECTS for token in side) for side in (parse[:at], parse[at:])):
            yield from _join_sentences(words[:at], words[at + 1 :])


def _words(tokens: Iterable[Any]) -> Words:
    return tuple(fold(token.text) for token in tokens)


def _extent(token: Any) -> tuple[int, int]:
    """Return the start and stop of a token's phrase, without the full stop that the parser was given."""
    return token.left_edge.i, min(token.right_edge.i + 1, len(token.doc) - 1)


def _subject(verb: Any) -> Any:
    return next((child for child in verb.children if child.dep_ in _SUBJECTS), None)


def _is_needed(token: Any) -> bool:
    """Return whether removing the token's phrase would change the claim or break the grammar."""
    head, word = token.head, fold(token.text)
    if {word, fold(token.left_edge.text)} & _HEDGES or token.tag_ in ("JJS", "WRB") or word == "of":
        return True
    if token.dep_ == "conj":  # of a list, only the last goes, and only if the list does not count as a whole
        listed = head.dep_ == "conj" or any(child.dep_ in ("conj", "preconj") for child in (*token.rights, *head.lefts))
        either = any(fold(child.text) == "or" for child in head.rights)
        return listed or either or head.dep_ in _SUBJECTS or fold(head.head.text) == "between"
    if token.dep_ == "amod":
        if head.dep_ == "compound" or fold(head.text) in _VAGUE or (token.text.istitle() and token.ent_type_):
            return True
        return (
            token.i > 0
            and fold(token.left_edge.nbor(-1).text if token.left_edge.i else "") in ("a", "an")
            and (word[0] in "aeiou") != (fold(token.nbor().text)[0] in "aeiou")
        )
    if (
        token.dep_ in ("relcl", "acl", "prep")
        and head.pos_ == "NOUN"
        and fold(token.doc[token.left_edge.i - 1].text) != ","
    ):
        # It says which one is meant, as in "the first man on the moon" and "people who smoke".
        return head.dep_ in _SUBJECTS or any(
            child.tag_ == "JJS" or child.ent_type_ == "ORDINAL" for child in head.lefts
        )
    others = [child for child in head.rights if child.dep_ in _COMPLEMENTS and child.i < token.i]
    return token.dep_ == "prep" and head.pos_ in ("VERB", "AUX", "ADJ") and token.i > head.i and not others


def _splits_a_name(parse: Any, start: int, stop: int) -> bool:
    return any(at < len(parse) and parse[at].ent_iob_ == "I" and parse[at].text[0].isalnum() for at in (start, stop))


def _second_mention(noun: Any) -> Words:
    """Return words that refer to a noun again: a pronoun, or a name where the right pronoun cannot be known."""
    name = [token for token in noun.lefts if token.dep_ in ("det", "compound")]
    if noun.pos_ == "PRON":
        return _words([noun])
    if noun.tag_ == "NNS" or any(child.dep_ == "conj" for child in noun.children):
        return ("they",)
    if noun.ent_type_ == "PERSON":
        return _words([noun])
    return _words([*name, noun]) if noun.pos_ == "PROPN" else ("the", fold(noun.text))


def _join_sentences(first: Words, second: Words) -> Iterator[Words]:
    return ((*a, ".", *b) for a in _tidy(first) for b in _tidy(second) if min(len(a), len(b)) > 3)


def _tidy(words: Words) -> Iterator[Words]:
    """Yield the words without the marks that an edit left loose, or nothing if it broke a bracket or a quotation."""
    kept: list[str] = []
    for word, after in pairwise((*words, ".")):
        loose = word in _MARKS and (not kept or kept[-1] in (".", "(") or after in _MARKS or after in (".", ")"))
        kept += [] if loose else [word]
    hollow = any(a + b in ("()", '""', "..") for a, b in pairwise(kept))
    if (
        kept
        and not hollow
        and kept.count("(") == kept.count(")")
        and kept.count('"') % 2 == 0
        and "." not in (kept[0], kept[-1])
    ):
        yield tuple(kept)
