"""Convert tagged tokens to and from spans, in the tagging scheme that a file uses."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

import regex

from lightning_upsa.augment.examples import Example, Malformed, Span

TAG = regex.compile(r"([BIESLU])([-_])(.+)|O", regex.IGNORECASE)
_TOKEN = regex.compile(r"\w+(?:[-'’.,:/@]\w+)*|\S")
_CLITIC = regex.compile(r"(?<=\w)(?=n['’]t$|['’](?:s|d|m|ll|re|ve)$)")
# The prefix of a span's first, inner and last token, and of its only one
PREFIXES = {"BIO": "BIIB", "IOB1": "IIII", "BIOES": "BIES", "BILOU": "BILU"}

Run = tuple[int, int, str]
"""A span's first token, the token after its last, and its kind."""


@dataclass(frozen=True)
class Scheme:
    """A tagging scheme: one of `PREFIXES`, IO for bare types, or `numbers` for numbers whose names are not known.

    A run of numbers other than 0 is one span, and they are its kind, so they go wherever its tokens go.
    """

    name: str = "BIO"
    separator: str = "-"
    lower: bool = False

    def read(self, tokens: Sequence[str], tags: Sequence[str], label: str = "") -> Example:
        """Return the example for tagged tokens. Its tags must be those that this scheme would write."""
        if len(tokens) != len(tags):
            raise Malformed(f"has {len(tokens)} tokens and {len(tags)} tags: give one tag for each token")
        if empty := [place for place, token in enumerate(tokens) if not token.strip()]:
            raise Malformed("has an empty token: remove it and its tag", empty[0])
        runs = self._runs(tags)
        for place, (tag, right) in enumerate(zip(tags, self._tags(runs, len(tags)), strict=True)):
            if tag.upper().replace("_", "-") != right.upper().replace("_", "-"):
                raise Malformed(f"has {tag} where the file's {self.name} scheme needs {right}: mend the tag", place)
        starts = [0, *accumulate(len(token) + 1 for token in tokens)]
        return Example(" ".join(tokens), label, tuple(Span(starts[a], starts[b] - 1, kind) for a, b, kind in runs))

    def write(self, example: Example) -> tuple[list[str], list[str]]:
        """Return the tokens and their tags."""
        tokens, runs = _tokens(example)
        return tokens, self._tags(runs, len(tokens))

    def fits(self, example: Example) -> bool:
        """Return whether the tags can express an example's spans. Without prefixes, two that touch would be one."""
        tokens, runs = _tokens(example)
        tags = self._tags(runs, len(tokens))
        return len(tags) == len(tokens) and self._runs(tags) == runs

    def _runs(self, tags: Sequence[str]) -> list[Run]:
        """Return the spans, counted in tokens, that the tags mark."""
        runs, at = list[Run](), 0
        if self.name not in PREFIXES:
            for key, group in groupby(tags, lambda tag: tag != "0" if self.name == "numbers" else tag != "O" and tag):
                own = list(group)
                runs += [(at, at + len(own), " ".join(own) if key is True else own[0])] * bool(key)
                at += len(own)
            return runs
        for at, tag in enumerate(tags):
            if not (match := TAG.fullmatch(tag)):
                raise Malformed(f"has the tag {tag!r}: write O, B-TYPE or I-TYPE", at)
            if match[1] and match[1] in "IELiel" and runs and runs[-1][1:] == (at, match[3]):
                runs[-1] = (runs[-1][0], at + 1, match[3])
            elif match[1]:
                runs.append((at, at + 1, match[3]))
        return runs

    def _tags(self, runs: list[Run], count: int) -> list[str]:
        """Return the tags of `count` tokens that have these spans."""
        tags = ["0" if self.name == "numbers" else "o" if self.lower else "O"] * count
        for before, (start, stop, kind) in pairwise([(0, 0, ""), *runs]):
            if self.name not in PREFIXES:
                tags[start:stop] = kind.split() if self.name == "numbers" else [kind] * (stop - start)
                continue
            first, inner, last, only = list(PREFIXES[self.name])
            marks = only if stop - start == 1 else first + inner * (stop - start - 2) + last
            if self.name == "IOB1" and before[1:] == (start, kind):
                marks = "B" + marks[1:]
            tags[start:stop] = [mark + self.separator + kind for mark in (marks.lower() if self.lower else marks)]
        return tags


def find_scheme(rows: Sequence[Sequence[str]]) -> Scheme:
    """Return the scheme of a file's tags."""
    counts = Counter(tag for row in rows for tag in row)
    if counts and all(tag.lstrip("-").isdigit() for tag in counts):
        if counts["0"] < max(counts.values()):
            raise Malformed("has numbers as tags, and 0 may not mean O: pass --tag-names, such as O,B-PER,I-PER")
        return Scheme("numbers")
    if not (marked := [match for tag in counts if (match := TAG.fullmatch(tag)) and match[1]]):
        return Scheme("IO" if "O" in counts else "BIO")
    scheme, prefixes = Scheme("BIO", marked[0][2], marked[0][1].islower()), {match[1].upper() for match in marked}
    if prefixes - {"B", "I"}:
        return replace(scheme, name="BILOU" if prefixes & {"L", "U"} else "BIOES")
    firsts = {
        tag[0].upper() for row in rows for before, tag in pairwise(["O", *row]) if tag[2:] not in ("", before[2:])
    }
    return replace(scheme, name="IOB1") if firsts == {"I"} else scheme


def _tokens(example: Example) -> tuple[list[str], list[Run]]:
    """Return the tokens, which end at spaces and where spans do, and the spans. Of two that overlap, the first."""
    tokens, runs, last = list[str](), list[Run](), None
    for start, stop, _ in example.segments():
        span = next((span for span in example.spans if span.start <= start < span.stop), None)
        if words := example.text[start:stop].split():
            if span:
                runs.append((runs.pop()[0] if span is last else len(tokens), len(tokens) + len(words), span.kind))
            tokens, last = tokens + words, span
    return tokens, runs


from_tags, to_tags = Scheme().read, Scheme().write


class Tokenizer:
    """Splits new words as the data set splits its own: "I'd" may be one token, or "I" and "'d", or "I" and "d"."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.known = {token for example in examples for token in example.text.split()}
        self.marks = any(not regex.search(r"\w", token) for token in self.known & {*".,?!;:"})
        self.clitics = bool(self.known & {"n't", "'s", "'d", "'m", "'ll", "'re", "'ve"})
        self.apostrophes = self.clitics or any(regex.search(r"\w['’]\w", token) for token in self.known)
        self.spaced = bool(self.known & {"s", "d", "m", "t", "ll"}) and not self.apostrophes

    def __call__(self, example: Example) -> Example:
        """Return the example with the text outside its spans split into tokens, and spaces between them."""

        def part(start: int, stop: int, covered: bool) -> str:
            text = example.text[start:stop]
            return text if covered else " ".join(["", *(t for word in text.split() for t in self._split(word)), ""])

        return replace(from_tags(*to_tags(example.map_segments(part)), example.label), keep=example.keep)

    def _split(self, word: str) -> list[str]:
        if word in self.known:
            return [word]
        if self.spaced:
            word = regex.sub("['’]", " ", word)
        tokens = [
            part for token in _TOKEN.findall(word) for part in (_CLITIC.split(token) if self.clitics else [token])
        ]
        return [token for token in tokens if self.marks or token not in ".,?!;:"]
