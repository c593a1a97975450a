"""Split text into tokens that keep their positions, so that untouched text comes back as it was typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from lightning_upsa.text.syntax import SYNTAX

Words = tuple[str, ...]
"""A sentence as the models see it: its tokens, folded."""

CODE_TAG = regex.compile(r"<(?P<tag>code|pre|script|style)(?:\s[^<>]*+)?>", regex.IGNORECASE)
CODE = regex.compile(CODE_TAG.pattern + r"(?:[^<]++|<(?!/?(?P=tag)[\s>]))*+</(?P=tag)\s*>", regex.IGNORECASE)
_TOKEN = regex.compile(
    f"{CODE.pattern}|{SYNTAX}"
    + r"""
    | <\w[\w:-]*+(?:\s++[\w:-]++(?!=))*+                      # <a href="x">
      \s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+>
    | (?:https?://|www\.)\S*[^\s.,;:!?'"”’)\]]              # URL
    | \w[\w.+-]{0,63}@\w[\w-]*(?:\.\w[\w-]*)+                 # email address
    | `[^`\n]{1,200}` | \*\*[^*\n]{1,200}\*\*                 # code, bold
    | \$?\{\{?[^{}\n]{1,60}\}\}? | \[[^\s\[\]]{1,60}\]        # {placeholder}, [placeholder]
    | </?[^\s<>]{1,60}>                                       # <tag>
    | (?:\p{L}\.){2,}+(?!\w) | (?:mrs?|ms|dr|prof|vs|etc)\.   # abbreviation
    | (?-i:\p{Lu}\p{L}\.\p{Lu}\.)(?!\w)                       # a degree, as in Ph.D.
    | \p{L}{1,6}n[ ]?['’][ ]?t\b                              # don't, also as tokenised corpora space it
    | (?<=\w[ ]?)['’][ ]?(?:s|m|d|re|ve|ll)\b(?!['’])         # clitic
    | \#(?=[.,]?\#|-\w)\#*(?:[.,]\#+)*(?:-?\w+)*+              # a number with its digits masked: ##.#
    | [\p{Sc}@\#]?\w+                                         # a word, amount, handle or tag,
      (?: [-.&]\w+ | (?<=\d)[,/:]\d\w*                        # with inner joints,
        | (?!['’](?:s|m|d|re|ve|ll)\b)['’]\w+ )*+
      (?:\+\+|\#|%)?                                          # as in C++, C# and 5%
    | [.?!]+ | -{2,}
    | \p{RI}{2}(?=\p{RI})                                     # one of many flags, where \X is slow
    | (?![\s\x1c-\x1f])\X                                     # any other character that Python sees no space in
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
STOP = regex.compile(r"[.?!…。？！؟]+")


@dataclass(frozen=True)
class Token:
    """A token as it was typed, with its start and stop in characters."""

    text: str
    start: int
    stop: int


@dataclass(frozen=True)
class Sentence:
    """A text and its tokens. Final punctuation is no token: it stays in the text after the last one."""

    text: str
    tokens: tuple[Token, ...]

    @cached_property
    def words(self) -> Words:
        """Return the folded tokens."""
        return tuple(fold(token.text) for token in self.tokens)


@dataclass(frozen=True)
class Start(Sentence):
    """What a word search edits in place of its `input`, such as a rough translation."""

    input: str


def fold(text: str) -> str:
    """Return a token as the models see it: in lower case, with straight apostrophes and no spaces."""
    return "".join(text.lower().replace("’", "'").split())


def is_word(text: str) -> bool:
    """Return whether the text has a letter or a digit."""
    return any(character.isalnum() for character in text)


def spans(text: str) -> list[Token]:
    """Return all the tokens of a text, final punctuation included."""
    return [Token(match.group(), *match.span()) for match in _TOKEN.finditer(text)]


def tokenize(text: str) -> Sentence:
    """Return the text with its tokens, without those of its final punctuation."""
    tokens = spans(text)
    while tokens and STOP.fullmatch(tokens[-1].text):
        tokens.pop()
    return Sentence(text, tuple(tokens))


def shared_prefix(a: Sequence[object], b: Sequence[object]) -> int:
    """Return how many leading items the two have in common."""
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


_COSMETIC = regex.compile(r"[\s\p{Punctuation}]+")


def is_unchanged(source: str, output: str) -> bool:
    """Return whether the two differ at most in case, spacing and punctuation."""
    return _COSMETIC.sub("", source.casefold()) == _COSMETIC.sub("", output.casefold())
