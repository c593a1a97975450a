"""Keep only the edits that leave a document's markup as it was, by parsing the edited text again."""

from collections import Counter
from collections.abc import Iterable, Sequence

from lightning_upsa.storage.documents import Block, blocks
from lightning_upsa.storage.documents.spans import Malformed, Role, Span
from lightning_upsa.text.corrections import Correction

Change = Sequence[Correction]
"""Edits that are made together or not at all."""


def apply_edits(text: str, corrections: Iterable[Correction]) -> str:
    """Return the text with the corrections made. They must not overlap."""
    parts, done = [], 0
    for correction in sorted(corrections, key=lambda correction: correction[:2]):
        parts += [text[done : correction.start], correction.new]
        done = correction.stop
    return "".join(parts) + text[done:]


def keep_safe_changes(
    text: str, format: str, found: list[Block], changes: list[Change], shortens: bool
) -> list[Change]:
    """Return the changes that keep the markup of the blocks `found`. With `shortens`, a locked word may be lost."""
    between, inside = _markup(text, found)
    accepted: list[Change] = []

    def holds(more: list[Change]) -> bool:
        """Return whether the markup survives the accepted changes and these."""
        new = apply_edits(text, (correction for change in (*accepted, *more) for correction in change))
        try:
            gaps, locked = _markup(new, blocks(new, format))
        except Malformed:
            return False
        pairs = zip(inside, locked, strict=True)
        return gaps == between and all(now <= was if shortens else now == was for was, now in pairs)

    def admit(some: list[Change]) -> None:
        """Accept the changes that are safe, bisecting to find those that are not."""
        if holds(some):
            accepted.extend(some)
        elif len(some) > 1:
            admit(some[: len(some) // 2])
            admit(some[len(some) // 2 :])

    if changes:
        admit(changes)
    return accepted


def _is_locked(span: Span) -> bool:
    """Return whether a span is markup that an edit must keep."""
    return span.reads == " " if span.role is Role.SPELLED else span.role not in (Role.PROSE, Role.WRAP)


def _markup(text: str, found: list[Block]) -> tuple[list[str], list[Counter[str]]]:
    """Return what stands between the blocks, and what is locked in each."""
    stops = [0, *(block.spans[-1].stop for block in found)]
    starts = [*(block.spans[0].start for block in found), len(text)]
    inside = [Counter(text[s.start : s.stop] for s in block.spans if _is_locked(s)) for block in found]
    return [text[stop:start] for stop, start in zip(stops, starts, strict=True)], inside
