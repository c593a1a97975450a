"""Stand-ins, X1, X2 and so on, for what a model should not read or cannot write."""

from collections.abc import Sequence

import regex

from lightning_upsa.english.literals import marked
from lightning_upsa.text.tokens import spans

_STAND_IN = regex.compile(r"( ?)\b[Xx](\d+)\b( ?)")
# Addresses and placeholders, a stand-in's own spelling, and the characters that T5's vocabulary lacks
_OPAQUE = regex.compile(r"://|^www\.|[_@*\[%].|^#\p{L}|\b[Xx]\d+\b|[^ -;=?-\[\]_a-z|’‘“”–—£€°éèêàâçôîäöüß]")


class StandIns:
    """Those of one source. With `elements`, an inline element is hidden whole, and otherwise only its tags."""

    def __init__(self, source: str, elements: bool = True, terms: Sequence[regex.Pattern] = ()) -> None:
        self.elements, self.terms = elements, terms
        self.hidden: dict[str, int] = {}
        self.glued: dict[str, tuple[bool, bool]] = {}  # whether a word touches it on each side
        for start, stop in self._spans(source):
            self.hidden.setdefault(source[start:stop], len(self.hidden) + 1)
            self.glued.setdefault(source[start:stop], _glue(source, start, stop))

    def hide(self, text: str) -> str:
        """Return the source, or a rewrite of it, as a model reads it."""
        for start, stop in reversed(self._spans(text)):
            if number := self.hidden.get(text[start:stop]):
                left, right = _glue(text, start, stop)
                text = f"{text[:start]}{' ' * left}X{number}{' ' * right}{text[stop:]}"
        return text

    def show(self, draft: str) -> str:
        """Return a draft with what its stand-ins stand for."""
        strings = {number: string for string, number in self.hidden.items()}

        def shown(match: regex.Match) -> str:
            if (string := strings.get(int(match[2]))) is None:
                return match[0]
            left, right = self.glued[string]
            return match[1] * (not left) + string + match[3] * (not right)

        return _STAND_IN.sub(shown, draft)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Return them in order, with those that touch joined."""
        found = [(one.start, one.stop) for one in marked(text, self.elements)]
        found += [(one.start, one.stop) for one in spans(text) if _OPAQUE.search(one.text)]
        found += [match.span() for term in self.terms for match in term.finditer(text)]
        joined: list[tuple[int, int]] = []
        for start, stop in sorted(found):
            if joined and start <= joined[-1][1]:
                start, stop = joined[-1][0], max(stop, joined.pop()[1])
            joined.append((start, stop))
        return joined


def _glue(text: str, start: int, stop: int) -> tuple[bool, bool]:
    return text[max(start - 1, 0) : start].isalnum(), text[stop : stop + 1].isalnum()
