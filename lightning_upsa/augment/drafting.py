"""Draft candidates for each example. This is the costly step, and it can be sharded, since examples are independent."""

import json
from collections.abc import Sequence

import regex

from lightning_upsa.augment.examples import Example
from lightning_upsa.augment.task import Augment, Hint
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.loading.models import Models
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.text.layout import Piece

Drafts = list[tuple[str, float]]
"""Texts, and the critic's confidence in each."""


def draft_request(example: Example, wanted: int) -> str:
    """Return a request, as JSON, that holds all that an example's drafts depend on."""
    terms = [*example.keep, *(example.text[span.start : span.stop] for span in example.spans)]
    return json.dumps([example.text, topic(example.label), sorted(set(terms)), wanted])


def topic(label: str) -> str:
    """Return the words of a label such as BookTable or faq/opening_hours. A number has none."""
    return " ".join(regex.findall(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+", label[:80])).lower()


class Drafter:
    """A paraphrasing pipeline that keeps each example's own spans and terms."""

    def __init__(self, models: Models, most: int) -> None:
        """`most` is the most rows that any example wants."""
        if not models.config.uses_writer:
            raise UpsaError("augment needs the writer and the critic: add --set method=writer")
        self.hints: dict[str, Hint] = {}
        self.pipeline = Pipeline(models, 2 * most + 10, Augment(models, self.hints, most).recipe())

    def __call__(self, requests: Sequence[str]) -> list[Drafts]:
        """Return the drafts for each request that `draft_request` made."""
        self.hints.clear()
        jobs = [json.loads(one) for one in requests]
        texts = [text if wanted else "" for text, *_, wanted in jobs]
        pieces = [self._pieces(text, *job[1:]) for text, job in zip(texts, jobs, strict=True)]
        found = self.pipeline.results(texts, pieces, self.pipeline.pools([p.text for own in pieces for p in own]))
        return [[(str(one), one.confidence) for one in own if one.confidence is not None] for own in found]

    def _pieces(self, text: str, about: str, keep: list[str], wanted: int) -> list[Piece]:
        """Return the pieces in which a text is reworded, and record each one's hint."""
        pieces = self.pipeline.split(text)
        for piece in pieces:
            own = {term for term in keep if term.casefold() in piece.text.casefold()}
            met = self.hints.get(piece.text, Hint((), 0, about))  # a sentence may stand in two examples
            shared = about if about == met.topic else ""
            self.hints[piece.text] = Hint(tuple(sorted({*met.keep, *own})), max(wanted, met.wanted), shared)
        return pieces
