"""Tokens with BIO tags, to and from spans."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import regex

from lightning_upsa.augment.examples import Example, Malformed, Span

_TAG = regex.compile(r"([BI])[-_](.+)|O", regex.IGNORECASE)
_TOKEN = regex.compile(r"\w+(?:[-'’.,:/@]\w+)*|\S")
_CLITIC = regex.compile(r"(?<=\w)(?=n['’]t$|['’](?:s|d|m|ll|re|ve)$)")


def from_tags(tokens: Sequence[str], tags: Sequence[str], label: str = "") -> Example:
    if len(tokens) != len(tags):
        raise Malformed(f"has {len(tokens)} tokens and {len(tags)} tags: give one tag for each token")
    spans, at = list[Span](), 0
    for place, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        if not (match := _TAG.fullmatch(tag)):
            raise Malformed(f"has the tag {tag!r}: write O, B-TYPE or I-TYPE", place)
        if not token.strip():
            raise Malformed("has an empty token: remove it and its tag", place)
        if tag[0] in "Bb":
            spans.append(Span(at, at + len(token), match[2]))
        elif match[2]:
            if not spans or (spans[-1].stop + 1, spans[-1].kind) != (at, match[2]):
                raise Malformed(f"has {tag} with nothing to go on from: begin the span with B-{match[2]}", place)
            spans[-1] = replace(spans[-1], stop=at + len(token))
        at += len(token) + 1
    return Example(" ".join(tokens), label, tuple(spans))


def to_tags(example: Example) -> tuple[list[str], list[str]]:
    """Tokens end at spaces and where spans do. Of spans that overlap, the first counts."""
    tokens, tags, last = list[str](), list[str](), None
    for start, stop, _ in example.stretches():
        span = next((span for span in example.spans if span.start <= start < span.stop), None)
        for token in example.text[start:stop].split():
            tokens.append(token)
            tags.append(f"{'I' if span is last else 'B'}-{span.kind}" if span else "O")
            last = span
    return tokens, tags


class Tokenizer:
    """Splits new words as the data set splits its own: "I'd" may be one token, or "I" and "'d", or "I" and "d"."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.known = {token for example in examples for token in example.text.split()}
        self.marks = any(not regex.search(r"\w", token) for token in self.known & {*".,?!;:"})
        self.clitics = bool(self.known & {"n't", "'s", "'d", "'m", "'ll", "'re", "'ve"})
        self.apostrophes = self.clitics or any(regex.search(r"\w['’]\w", token) for token in self.known)
        self.spaced = bool(self.known & {"s", "d", "m", "t", "ll"}) and not self.apostrophes

    def __call__(self, example: Example) -> Example:
        def part(start: int, stop: int, covered: bool) -> str:
            text = example.text[start:stop]
            return text if covered else " ".join(["", *(t for word in text.split() for t in self._split(word)), ""])

        return replace(from_tags(*to_tags(example.with_parts(part)), example.label), keep=example.keep)

    def _split(self, word: str) -> list[str]:
        if word in self.known:
            return [word]
        if self.spaced:
            word = regex.sub("['’]", " ", word)
        tokens = [
            part for token in _TOKEN.findall(word) for part in (_CLITIC.split(token) if self.clitics else [token])
        ]
        return [token for token in tokens if self.marks or token not in ".,?!;:"]
