"""Replace what a model should not read or cannot write with stand-ins, X1, X2 and so on, and put it back."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from lightning_upsa.text.english.literals import markup_spans
from lightning_upsa.text.tokens import spans

_STAND_IN = regex.compile(r"( ?)\b[Xx](\d+)\b( ?)")
# Addresses and placeholders, a stand-in's own spelling, and the characters that T5's vocabulary lacks
_OPAQUE = regex.compile(r"://|^www\.|[_@*\[%].|^#\p{L}|\b[Xx]\d+\b|[^ -;=?-\[\]_a-z|’‘“”–—£€°éèêàâçôîäöüß]")
_WORD = regex.compile(r"\w")


class Hidden(NamedTuple):
    """A string, and whether a word touches it on each side. Its stand-in is set apart from such a word."""

    text: str
    left: bool
    right: bool


class StandIns:
    """The stand-ins of one source. With `elements`, an inline element is hidden whole, and otherwise only its tags."""

    def __init__(self, source: str, elements: bool = True, terms: Sequence[regex.Pattern] = ()) -> None:
        self.elements, self.terms = elements, terms
        self.hidden: dict[Hidden, int] = {}
        self.first: dict[str, int] = {}  # for a rewrite that spaces it in another way
        for one in (_hidden(source, *span) for span in self._spans(source)):
            self.first.setdefault(one.text, self.hidden.setdefault(one, len(self.hidden) + 1))

    def hide(self, text: str) -> str:
        """Return the source, or a rewrite of it, with stand-ins in place of the hidden strings."""
        for start, stop in reversed(self._spans(text)):
            one = _hidden(text, start, stop)
            if number := self.hidden.get(one) or self.first.get(one.text):
                text = f"{text[:start]}{' ' * one.left}X{number}{' ' * one.right}{text[stop:]}"
        return text

    def show(self, draft: str) -> str:
        """Return a draft with each stand-in replaced by the string that it stands for."""
        numbered = {number: one for one, number in self.hidden.items()}

        def shown(match: regex.Match) -> str:
            one = numbered.get(int(match[2]))
            return match[1] * (not one.left) + one.text + match[3] * (not one.right) if one else match[0]

        return _STAND_IN.sub(shown, draft)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Return the spans to hide, in order, with those that touch joined."""
        found = [(one.start, one.stop) for one in markup_spans(text, self.elements)]
        found += [(one.start, one.stop) for one in spans(text) if _OPAQUE.search(one.text)]
        found += [match.span() for term in self.terms for match in term.finditer(text)]
        joined: list[tuple[int, int]] = []
        for start, stop in sorted(found):
            if joined and start <= joined[-1][1]:
                start, stop = joined[-1][0], max(stop, joined.pop()[1])
            joined.append((start, stop))
        return joined


def _hidden(text: str, start: int, stop: int) -> Hidden:
    before, after = text[max(start - 1, 0) : start], text[stop : stop + 1]
    return Hidden(text[start:stop], bool(_WORD.match(before)), bool(_WORD.match(after)))
