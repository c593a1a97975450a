"""Find the spans of a sentence that no edit may touch, and check that they stay."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

from lightning_upsa.text.english.words import FUNCTION_WORDS, readings
from lightning_upsa.text.surface import opens_name
from lightning_upsa.text.tokens import Sentence, Words

Span = tuple[int, int]  # tokens from one index up to another

QUOTED = regex.compile(r'"[^"]+"|“[^”]+”|‘[^‘’]+’(?!\w)|(?<!\w)\'(?! ?s\b)[^\']+\'(?!\w)')
CODE = regex.compile(r"(?<!\S)(?:[^\s\\=]*+[\\=]|[^\s/]*+/[^\s/]*+/|[.:/]\w)\S*|<[^<>]+>")  # paths, .NET, a=b, tags
IN_A_NAME = {("of",), ("of", "the"), ("the",), ("and",), ("and", "the"), ("in", "the"), ("'s",)}


class Verbatim:
    """A check that some spans of a sentence stay whole, and occur as many times as before.

    None may move to or from the start of the sentence, since that would change its case.
    """

    def __init__(self, sentence: Sentence, fixed: Iterable[Span]) -> None:
        tokens, words = sentence.tokens, sentence.words
        self.phrases = list({_joined(words[start:stop]) for start, stop in fixed})
        self.expected = self._occurrences(words)
        # "China" or "Water" may be a name or not, so nothing can be put before it.
        named = words[0] not in FUNCTION_WORDS and ("NOUN", "") in readings(words[0]) and tokens[0].text.istitle()
        self.opener = words[0] if named and ("VERB", "") not in readings(words[0]) and not _keeps_case(sentence) else ""

    def allows(self, words: Words) -> bool:
        """Return whether the words keep every span, and put nothing before an opening word that may be a name."""
        displaced = self.opener in words and words[0] != self.opener
        return not displaced and (not self.phrases or self._occurrences(words) == self.expected)

    def _occurrences(self, words: Words) -> list[tuple[int, bool]]:
        text = _joined(words)
        return [(text.count(phrase), text.startswith(phrase)) for phrase in self.phrases]


def _keeps_case(sentence: Sentence) -> bool:
    return not sentence.tokens[0].text.istitle() or opens_name(sentence)


def term_patterns(terms: Iterable[str]) -> list[regex.Pattern]:
    """Return a pattern for each of the user's terms, which matches it as whole words in any case."""
    return [_term_pattern(term) for term in terms if term.strip()]


@lru_cache(1 << 14)  # a project's file may hold more terms than `regex` keeps
def _term_pattern(term: str) -> regex.Pattern:
    phrase = r"\s+".join(map(regex.escape, term.split()))
    return regex.compile(rf"(?<!\w(?=\w)){phrase}(?!(?<=\w)\w)", regex.IGNORECASE)


def kept_spans(sentence: Sentence, terms: Iterable[str]) -> Iterator[Span]:
    """Yield the token span of each mention of the user's terms."""
    for pattern in term_patterns(terms):
        yield from _covering(sentence, pattern)


def code_spans(sentence: Sentence) -> Iterator[Span]:
    """Yield the token span of each path, tag or other piece of code."""
    return _covering(sentence, CODE)


def _covering(sentence: Sentence, pattern: regex.Pattern) -> Iterator[Span]:
    for match in pattern.finditer(sentence.text):
        inside = [at for at, t in enumerate(sentence.tokens) if t.start < match.end() and t.stop > match.start()]
        if inside:
            yield inside[0], inside[-1] + 1


def _joined(words: Words) -> str:
    return "".join(f" {word} " for word in words)
