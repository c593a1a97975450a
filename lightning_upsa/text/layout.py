"""Split a text into pieces to rewrite, and give each rewrite the line breaks and the case of its piece."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from lightning_upsa.text.corrections import Correction
from lightning_upsa.text.cuts import CUT, mask_syntax
from lightning_upsa.text.sentences import QUOTED, blocks, sentence_spans
from lightning_upsa.text.surface import match_title_case
from lightning_upsa.text.tokens import is_word, spans

_BREAK = regex.compile(r"(?<![ \t])[ \t]*+(?:[\n-\r\x1c-\x1e\x85\u2028\u2029]\s*+(?:>[ \t]*+)*+)++")
_GAP = regex.compile(r"(?<=\S) ++(?=\S)")
_MARKER = regex.compile(r"[>|]|(?:[-*+•#]++|\d{1,3}[.)])\s")  # would be markup at the start of a line
_UNCUT = regex.compile(rf"[^\s{CUT}](?:[^{CUT}]*[^\s{CUT}])?")
_AFTER_CUT, _BEFORE_CUT = regex.compile(rf"(?<={CUT}\s*)"), regex.compile(rf"\s*{CUT}")
_REACH = 8  # the most gaps by which a break moves to find a good one


@dataclass(frozen=True)
class Piece:
    """A span of a text that is rewritten on its own. `kept` holds the patterns of the user's kept terms."""

    start: int
    stop: int
    text: str
    """What a search should see: a sentence, on one line."""
    typed: str
    """The original text from `start` to `stop`, with its line breaks."""
    kept: Sequence[regex.Pattern] = ()

    def fit(self, new: str) -> str:
        """Return what replaces the piece, given a rewrite of its `text`: the same, in the piece's case and lines."""
        if new == self.text:
            return self.typed
        new = match_title_case(self.text, new, {at for a, b in _matches(new, self.kept) for at in range(a, b)})
        return new if self.text == self.typed else self._rewrap(new)

    def place(self, correction: Correction) -> Correction:
        """Return a correction of `text` as a correction of `typed`. A line break within it moves to its end."""
        start, stop, new = correction[:3]
        for match in _BREAK.finditer(self.typed) if self.text != self.typed else ():
            inside = start <= match.start() < stop
            start, stop = (at + (len(match[0]) - 1) * (at > match.start()) for at in (start, stop))
            if inside:
                new, stop = new.rstrip(" ") + match[0], stop + (self.typed[stop : stop + 1] == " ")
        return correction._replace(start=start, stop=stop, new=new)

    def _rewrap(self, new: str) -> str:
        """Return the rewrite with the piece's line breaks.

        A break inside a token, quotation or kept term stays there. The others keep their relative positions.
        """
        breaks, removed = {}, 0
        for match in _BREAK.finditer(self.typed):
            breaks[match.start() - removed] = match[0]
            removed += len(match[0]) - 1
        edits: dict[int, tuple[int, str]] = {}  # from a gap's start to its stop and its new text
        places: dict[str, list[int]] = {}
        solid: set[int] = set()
        for start, stop in reversed(self._unbreakable_spans(new)):
            places.setdefault(new[start:stop].lower(), []).append(start)
            solid.update(range(start, stop))
        for start, stop in self._unbreakable_spans(self.text):
            if found := places.get(self.text[start:stop].lower()):
                shift = found.pop() - start
                for at in range(start, stop):
                    if at in breaks and at + shift not in edits and new[at + shift : at + shift + 1] == " ":
                        edits[at + shift] = (at + shift + 1, breaks.pop(at))
        gaps = [gap.span() for gap in _GAP.finditer(new) if edits.keys().isdisjoint(range(*gap.span()))]
        first = 0
        for left, (at, margin) in zip(range(len(breaks), 0, -1), breaks.items(), strict=True):
            if first == len(gaps):  # there are fewer words than lines
                new += margin
                continue
            goal, last = at * len(new) / len(self.text), max(len(gaps) - left, first)
            near = min(max(bisect_left(gaps, (goal,)), first), last)
            costs = {
                index: (gaps[index][0] in solid, bool(_MARKER.match(new, gaps[index][1])), abs(gaps[index][0] - goal))
                for index in range(max(near - _REACH, first), min(near + _REACH, last) + 1)
            }
            best = min(costs, key=costs.__getitem__)
            edits[gaps[best][0]], first = (gaps[best][1], margin), best + 1
        parts, done = [], 0
        for start, (stop, margin) in sorted(edits.items()):
            parts += [new[done:start], margin]
            done = stop
        return "".join(parts) + new[done:]

    def _unbreakable_spans(self, text: str) -> list[tuple[int, int]]:
        tokens = {(token.start, token.stop) for token in spans(text) if " " in token.text}
        return sorted(tokens | _matches(text, (QUOTED, *self.kept)))


@dataclass(frozen=True)
class Fragment(Piece):
    """Prose beside syntax, such as a branch of a message.

    A search sees it as a sentence, but its rewrite gains no capital or full stop.
    """

    @classmethod
    def of(cls, piece: Piece, opens: bool, ends: bool) -> "Fragment":
        """Return a piece as a fragment, whose `text` gains a capital unless it `opens`, and a stop unless it `ends`."""
        text = piece.text
        text = text if opens or not regex.match(r"[a-z]+(?![\w.@:/=-]+\w)\b", text) else text[0].upper() + text[1:]
        text += "." * (not ends and (text[-1].isalnum() or text[-1] in "}#"))
        return cls(piece.start, piece.stop, text, piece.typed, piece.kept)

    @property
    def _bare(self) -> Piece:
        """Return the piece without the capital and the full stop that `of` added."""
        return replace(piece_of(self.typed, 0, len(self.typed)), kept=self.kept)

    def fit(self, new: str) -> str:
        new = new.removesuffix(".") if len(self.text) > len(self._bare.text) else new
        return self._bare.fit(self._undo_capital(new))

    def place(self, correction: Correction) -> Correction:
        size, new = len(self._bare.text), correction.new if correction.start else self._undo_capital(correction.new)
        new = new.removesuffix(".") if correction.stop > size else new
        return self._bare.place(
            correction._replace(start=min(correction.start, size), stop=min(correction.stop, size), new=new)
        )

    def _undo_capital(self, new: str) -> str:
        first = regex.match(r"(?!I\b)\p{Lu}\p{Ll}*\b", new)
        named = first and regex.search(rf"\b{first[0]}\b", self.typed)
        return new[0].lower() + new[1:] if first and not named and self.text[0] != self.typed[0] else new


def _matches(text: str, patterns: Iterable[regex.Pattern]) -> set[tuple[int, int]]:
    return {match.span() for pattern in patterns for match in pattern.finditer(text)}


def piece_of(text: str, start: int, stop: int, kept: Sequence[regex.Pattern] = ()) -> Piece:
    """Return the piece from `start` to `stop`, with its lines joined for the search."""
    return Piece(start, stop, _BREAK.sub(" ", text[start:stop]), text[start:stop], kept)


def split(text: str, kept: Sequence[regex.Pattern] = (), by_sentence: bool = True) -> list[Piece]:
    """Return a piece for each sentence, none of which ends inside a match of `kept`.

    Without `by_sentence`, the whole text is one piece, as it is.
    """
    if not by_sentence:
        return [Piece(0, len(text), text, text, kept)]
    if (seen := mask_syntax(text)) == text:
        return [piece_of(text, start, stop, kept) for start, stop in sentence_spans(text, kept)]
    parts = (part for start, stop in sentence_spans(seen, kept) for part in _UNCUT.finditer(seen, start, stop))
    return [
        Fragment.of(
            piece_of(text, part.start(), part.end(), kept),
            not _AFTER_CUT.match(seen, part.start()),
            not _BEFORE_CUT.match(seen, part.end()),
        )
        for part in parts
        if is_word(part[0])
    ]


def passages(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield the runs of lines that `split` must see together: a wrapped paragraph, a block of code, or one line."""
    return (run for run, _ in blocks(lines, warn=False))  # `split` gives the warnings
