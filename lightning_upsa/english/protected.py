"""The stretches of a sentence that no edit may touch."""

from collections.abc import Iterable, Iterator

import regex

from lightning_upsa.english.words import DETERMINERS, FUNCTION_WORDS, is_negation, readings
from lightning_upsa.text.surface import opens_name
from lightning_upsa.text.tokens import Sentence, Words

Span = tuple[int, int]  # tokens from one index up to another

_ORDINARY = regex.compile(r"[a-z]+(?:-[a-z]+)*|'[a-z]{1,2}|[,:]")
QUOTED = regex.compile(r'"[^"]+"|“[^”]+”|‘[^‘’]+’(?!\w)|(?<!\w)\'(?! ?s\b)[^\']+\'(?!\w)')
_ENCLOSED = regex.compile(QUOTED.pattern + r"|\([^()]*\)|\[[^\[\]]*\]")
CODE = regex.compile(r"(?<!\S)(?:[^\s\\=]*+[\\=]|[^\s/]*+/[^\s/]*+/|[.:/]\w)\S*|<[^<>]+>")  # paths, .NET, a=b, tags
IN_A_NAME = {("of",), ("of", "the"), ("the",), ("and",), ("and", "the"), ("in", "the"), ("'s",)}
_REACH = 6  # the most tokens from a "from" to its "to"


class Verbatim:
    """Some spans of a sentence stay whole, as many times. A move to or from the start must not change their case."""

    def __init__(self, sentence: Sentence, fixed: Iterable[Span], movable: Iterable[Span] = ()) -> None:
        tokens, words, fixed, movable = sentence.tokens, sentence.words, list(fixed), list(movable)
        self.phrases = list({_joined(words[start:stop]) for start, stop in fixed + movable})
        fixed += [(a, b) for a, b in movable if (tokens[a].text.islower() if a else not _keeps_case(sentence))]
        self.anchored = {_joined(words[start:stop]) for start, stop in fixed}
        self.expected = self._occurrences(words)
        # "China" or "Water" may be a name or not, so nothing can be put before it.
        named = words[0] not in FUNCTION_WORDS and ("NOUN", "") in readings(words[0]) and tokens[0].text.istitle()
        self.opener = words[0] if named and ("VERB", "") not in readings(words[0]) and not _keeps_case(sentence) else ""

    def allows(self, words: Words) -> bool:
        displaced = self.opener in words and words[0] != self.opener
        return not displaced and (not self.phrases or self._occurrences(words) == self.expected)

    def counts(self, words: Words) -> list[int]:
        return [count for count, _ in self._occurrences(words)]

    def _occurrences(self, words: Words) -> list[tuple[int, bool]]:
        text = _joined(words)
        return [(text.count(phrase), phrase in self.anchored and text.startswith(phrase)) for phrase in self.phrases]


def _keeps_case(sentence: Sentence) -> bool:
    return not sentence.tokens[0].text.istitle() or opens_name(sentence)


def term_patterns(terms: Iterable[str]) -> list[regex.Pattern]:
    """Each matches one of the user's terms as whole words, in any case."""
    phrases = (r"\s+".join(map(regex.escape, term.split())) for term in terms)
    return [regex.compile(rf"(?<!\w(?=\w)){phrase}(?!(?<=\w)\w)", regex.IGNORECASE) for phrase in phrases if phrase]


def kept_spans(sentence: Sentence, terms: Iterable[str]) -> Iterator[Span]:
    for pattern in term_patterns(terms):
        yield from _covering(sentence, pattern)


def code_spans(sentence: Sentence) -> Iterator[Span]:
    return _covering(sentence, CODE)


def protected_spans(sentence: Sentence) -> Iterator[Span]:
    words = sentence.words
    yield from _names(sentence)
    yield from _directions(words)
    yield from _covering(sentence, _ENCLOSED)
    yield from code_spans(sentence)
    for at, word in enumerate(words):
        if is_negation(word) or not _ORDINARY.fullmatch(word):  # numbers, identifiers, code, other scripts
            # A number keeps its unit.
            unit = word[-1].isdigit() and at + 1 < len(words) and words[at + 1] not in FUNCTION_WORDS
            yield at, at + 1 + (unit and words[at + 1].isalpha())


def _names(sentence: Sentence) -> Iterator[Span]:
    """Runs of capitalised words, with the small words that join them, as in "Bank of England"."""
    tokens, words = sentence.tokens, sentence.words
    shouted = sum(token.text[0].isupper() for token in tokens) > max(3, 0.8 * len(tokens))  # or a title

    def is_named(at: int) -> bool:
        text = tokens[at].text
        if shouted:
            return words[at] not in FUNCTION_WORDS
        if at == 0 and text[1:] == text[1:].lower():  # any word may open a sentence with a capital
            return text[0].isupper() and words[0] not in FUNCTION_WORDS and len(tokens) > 1 and is_named(1)
        return text != "I" and text != text.lower() and words[at][0] != "'"

    start = stop = 0
    for at in filter(is_named, range(len(tokens))):
        joint = words[stop:at]
        if not stop or (joint and (joint not in IN_A_NAME or ("and" in joint and "between" in words[:start]))):
            start = at
        stop = at + 1
        yield start, stop
        if at and len(words[at]) == 1:  # "plan A"
            yield at - 1, stop


def _directions(words: Words) -> Iterator[Span]:
    """ "From A to B", and "A to B" between nouns."""
    for at in range(1, len(words) - 1):
        if words[at] not in ("to", "into"):
            continue
        goal = min(at + 1 + (words[at + 1] in DETERMINERS), len(words) - 1)
        origins = [start for start in range(max(at - _REACH, 0), at) if words[start] == "from"]
        if origins:
            yield origins[-1], goal + 1
        elif _is_noun(words[at - 1]) and _is_noun(words[goal]) and ("VERB", "") not in readings(words[at + 1]):
            yield at - 1, goal + 1


def _is_noun(word: str) -> bool:
    parts = {part for part, _ in readings(word)}
    return word not in FUNCTION_WORDS and word not in ("way", "ways") and (not parts or "NOUN" in parts)


def _covering(sentence: Sentence, pattern: regex.Pattern) -> Iterator[Span]:
    for match in pattern.finditer(sentence.text):
        inside = [at for at, t in enumerate(sentence.tokens) if t.start < match.end() and t.stop > match.start()]
        if inside:
            yield inside[0], inside[-1] + 1


def _joined(words: Words) -> str:
    return "".join(f" {word} " for word in words)
