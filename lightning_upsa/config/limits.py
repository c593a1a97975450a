"""Limits on how deep a file may nest and how far it may expand. Every reader applies them."""

from typing import Any

from lightning_upsa.errors import UpsaError

DEEPEST = 100  # levels, which is far from Python's limit on recursion
TOO_DEEP = f"is nested over {DEEPEST} levels deep: flatten it"
GROWTH, ANY_SIZE = 100, 5_000_000  # a file may unpack to so many times its size, or to so many bytes
CELL = 8  # the bytes that a table's cell takes, even if it is empty


def is_too_deep(value: Any) -> bool:
    """Return whether dicts, lists and tuples are nested more than DEEPEST levels deep."""
    level = [value]
    for _ in range(DEEPEST + 1):
        if not (holders := {id(one): one for one in level if isinstance(one, dict | list | tuple)}):
            return False
        level = [inner for one in holders.values() for inner in (one.values() if isinstance(one, dict) else one)]
    return True


class ExpansionLimit:
    """The most bytes that a file of a given size may unpack to. Prose packs only to a third, or a tenth."""

    def __init__(self, size: int, name: str) -> None:
        self.most, self.name = max(GROWTH * size, ANY_SIZE), name

    def check(self, unpacked: int) -> None:
        """Raise an UpsaError if `unpacked` bytes are over the limit."""
        if unpacked > self.most:
            raise UpsaError(
                f"{self.name} expands to over {GROWTH} times its size: "
                "if that is meant, give its texts in a file that is not packed, such as .txt or .csv."
            )
