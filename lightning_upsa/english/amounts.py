"""What a text says of its amounts: that one is a least, a most, a deadline or a guess."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from lightning_upsa.english import literals, stance

_AMOUNT = rf"\p{{Sc}}?(?P<amount>\d[\d.,:]*\d|\d|{'|'.join(sorted(literals.NUMBERS))})\b"
_BOUNDED = regex.compile(
    r"\b(?P<no>not? (?:to |be )?)?(?:(?P<up>at least|minimum of|(?:more|greater|longer|later) than|over|above"
    r"|in excess of|exceed(?:s|ing)?)|at most|up to|maximum of|(?:less|fewer|earlier) than|under|below|within) "
    + _AMOUNT
)
_GUESS = r"approximately|roughly|about|around|some|estimated|nearly|almost"
_QUALIFIERS = [  # what may stand before an amount, the words near it that say as much, and its one plain form
    (
        r"at least|not? (?:less|fewer) than|minimum of",
        r"least|minimum|than|over|under|below|or (?:more|\w+er)",
        "at least ",
    ),
    (r"approximately|roughly|an estimated", _GUESS, "about "),
    (
        r"than|up to|within|(?<!from [^,]*)until|exceed(?:s|ing)?|maximum of|in excess of",
        r"than|least|most|up to|with?in|in|until|by|before|over|under|above|below|max\w*|min\w*|exce\w+|only|limit|have"
        r"|or (?:more|less|fewer|\w+er)",
        "",
    ),
]
NEAR = 30  # characters


class Lost(NamedTuple):
    phrase: str
    amount: str
    plain: str  # what would put it right


def lost_qualifiers(source: str, text: str) -> Iterator[Lost]:
    old, new = stance.plain(source), stance.plain(text)
    for qualifier, kept, plain in _QUALIFIERS:
        for match in regex.finditer(rf"\b(?:{qualifier}) {_AMOUNT}", old):
            places = [one.span() for one in regex.finditer(rf"\b{regex.escape(match['amount'])}\b", new)]
            marks = [one.span() for one in regex.finditer(rf"\b(?:{kept})\b", new)]
            if places and not any(a - NEAR < d and c < b + NEAR for a, b in places for c, d in marks):
                yield Lost(match[0], match["amount"], plain)


def qualified_like(source: str, text: str) -> str:
    """A writer turns "a minimum of six weeks" into "six weeks". This makes it "at least six weeks"."""
    for _, amount, plain in lost_qualifiers(source, text):
        bare = rf"(?<=\w )(?<!\b(?:the|an?|to|{_GUESS}) )\p{{Sc}}?{regex.escape(amount)}\b"
        if len(places := [*regex.finditer(bare, text)]) == 1:
            text = text[: places[0].start()] + plain + text[places[0].start() :]
    return text


def reversed_bounds(source: str, text: str) -> list[str]:
    """The amounts that were a least and are now a most, or the other way round."""
    old, new = _sides(source), _sides(text)
    return sorted(amount for amount in old.keys() & new.keys() if not old[amount] & new[amount])


def _sides(text: str) -> dict[str, set[bool]]:
    """Whether each bounded amount is a least. After a negation that is not its own, it may be either."""
    found: dict[str, set[bool]] = {}
    for clause in regex.split(r"[,;.] ", stance.plain(text)):
        for match in _BOUNDED.finditer(clause):
            unsure = any(stance.negations(clause[: match.start()]))
            sides = {True, False} if unsure else {bool(match["up"]) != bool(match["no"])}
            found.setdefault(match["amount"], set()).update(sides)
    return found
