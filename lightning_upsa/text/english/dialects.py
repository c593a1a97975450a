"""British and American spelling."""

from functools import cache

import regex

from lightning_upsa.config.tasks import Dialect
from lightning_upsa.text.english.frequencies import frequencies
from lightning_upsa.text.english.words import table_lines

_ISE = regex.compile(r"(?<=\w{3}i|\wly)[sz](?=(?:e[sdr]?|ers|ing|able|ations?|ational)$)")
_DOUBLED = regex.compile(r"(?<=\w{3}l)l(?=e[dr]|ing|ist|or|ous)")
# Bounds on the ratio of a word's British frequency to its American one. Outside them it has one form: "advertise".
_RATIOS = 0.015, 4


def respell(word: str, dialect: Dialect) -> str:
    """Return a lower-case word as the dialect spells it."""
    british, american = (_ISE.sub(letter, word) for letter in "sz")
    if british != american and _RATIOS[0] < frequencies().get(british, 0) / frequencies().get(american, 1) < _RATIOS[1]:
        return british if dialect == "british" else american
    return _table()[dialect].get(word, word)


def are_variants(one: str, other: str) -> bool:
    """Return whether two different words are the British and the American spelling of one word."""
    doubled = _DOUBLED.sub("", one) == _DOUBLED.sub("", other)
    ratio = frequencies().get(one, 0) / frequencies().get(other, 1)
    return one != other and (respell(one, "american") == respell(other, "american") or (doubled and 0.1 < ratio < 10))


@cache
def _table() -> dict[Dialect, dict[str, str]]:
    """Return, for each dialect, a map from the other dialect's spellings to its own."""
    table: dict[Dialect, dict[str, str]] = {"british": {}, "american": {}}
    for line in table_lines("dialects.txt"):
        head, _, pairs = line.partition(": ")
        endings = head.lstrip("!").replace("-", "").split() + [""] * (head[0] != "!")
        for british, sign, american in (regex.split("([=>])", pair) for pair in pairs.split()):
            table["american"] |= {british + ending: american + ending for ending in endings}
            table["british"] |= {american + ending: british + ending for ending in endings if sign == "="}
    return table
