"""Where a text's sentences are."""

from collections.abc import Iterator

import regex

from lightning_upsa.text.tokens import STOP, is_word, spans

_BULLET = regex.compile(r"\s*(?:[-*•>#]+|\d{1,3}[.)])\s+")
_SHORTENED = regex.compile(r"\p{Lu}|(?i:st|jr|sr|no|inc|ltd|co|approx|dept|mt|fig|jan|feb|aug|sept?|oct|nov|dec)")
_PAIRS = {"(": ")", "[": "]", "“": "”", '"': '"'}


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each sentence's first and last character, plus one. A line break ends one, and a bullet is part of none.

    Fenced code holds no sentences.
    """
    offset, fenced = 0, False
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif not fenced:
            skip = bullet.end() if (bullet := _BULLET.match(line)) else 0
            found = _in_line(line[skip:])
            yield from ((offset + skip + a, offset + skip + b) for a, b in found if is_word(line[skip + a : skip + b]))
        offset += len(line)


def _in_line(line: str) -> Iterator[tuple[int, int]]:
    tokens = spans(line)
    start, closing = 0, list[str]()
    for at, token in enumerate(tokens):
        if closing and token.text == closing[-1]:
            closing.pop()
        elif token.text in _PAIRS and line.find(_PAIRS[token.text], token.stop) >= 0:
            closing.append(_PAIRS[token.text])
        if at + 1 < len(tokens):
            spaced = tokens[at + 1].start > token.stop or not token.text.isascii()
            shortened = token.text == "." and at > 0 and _SHORTENED.fullmatch(tokens[at - 1].text)
            if closing or not spaced or shortened or not STOP.fullmatch(token.text):
                continue
        yield tokens[start].start, token.stop
        start = at + 1
