"""Make the new rows of a data set: draft them, transfer the spans, add variations, and select."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import regex
import torch

from lightning_upsa.augment.choosing import Candidate, select_candidates
from lightning_upsa.augment.drafting import Drafts, draft_request
from lightning_upsa.augment.examples import Added, Example, is_new_formula, transfer_spans
from lightning_upsa.augment.formats import Labelled
from lightning_upsa.augment.variations import EntitySwapper, add_typos
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.loading.models import Models

log = logging.getLogger(__name__)

DEFAULT_ROWS = 2  # new rows for each original
VARIATION_DISCOUNT = 0.9  # the factor by which a variation lowers a confidence
LONGEST_ENTITY = 4  # in words: a rewrite is searched for unannotated entities up to this length


@dataclass(frozen=True)
class Growth:
    """The user's options: how many rows to add, which variations to make, and which rows to exclude."""

    n: int | None = None
    per_label: int | None = None
    swap_entities: bool = False
    noise: bool = False
    exclude: Sequence[Example] = ()

    def __post_init__(self) -> None:
        if self.n is not None and not 1 <= self.n <= MOST_RESULTS:
            raise UpsaError(f"n is {self.n}: ask for 1 to {MOST_RESULTS} new rows for each original")
        if self.per_label is not None and self.per_label < 1:
            raise UpsaError(f"per_label is {self.per_label}: ask for at least 1 row for each label")

    def plan(self, examples: Sequence[Example]) -> tuple[list[int], dict[str, int]]:
        """Return how many rows each example should give, and the most that each label may gain."""
        sizes = Counter(example.label for example in examples if example.usable)
        if len(sizes) > 1:
            del sizes[""]  # there is no telling what such a row's rewordings should be near
        n = self.n or (MOST_RESULTS if self.per_label else DEFAULT_ROWS)
        room = {label: max(self.per_label - size, 0) if self.per_label else n * size for label, size in sizes.items()}
        shares = {label: min(math.ceil(room[label] / size), n) for label, size in sizes.items()}
        return [shares.get(example.label, 0) * example.usable for example in examples], room


@torch.inference_mode()
def grow(
    data: Labelled, growth: Growth, models: Models, draft: Callable[[list[str], int], Sequence[Drafts]]
) -> list[Added]:
    """Return the new rows for a data set.

    `draft` returns the drafts for a list of requests, given the most rows that any of them wants.
    """
    examples = [replace(example, keep=(*example.keep, *models.config.keep)) for example in data.examples]
    wanted, room = growth.plan(examples)
    if unlabelled := sum(e.usable and e.label not in room for e in examples):
        log.warning("%d rows have no label, so they get no new rows.", unlabelled)
    if rejected := sum(example.rejected for example in examples):
        log.warning("%d rows were rejected, skipped or never annotated, so they get no new rows.", rejected)
    if not any(wanted):
        log.warning("Each label has %s rows already, so none are added.", growth.per_label)
        return []
    drafts = draft([*map(draft_request, examples, wanted)], max(wanted))
    candidates = list(_candidates(data, examples, drafts, wanted, growth, models.config.seed))
    limits = [(growth.n or MOST_RESULTS) if growth.per_label else count for count in wanted]
    taken = {example.key for example in (*examples, *growth.exclude)}
    added = select_candidates(
        examples, candidates, limits, room, taken, lambda texts: models.encoder.embed(texts).cpu().numpy()
    )
    gained = Counter(one.example.label for one in added)
    if growth.per_label and (short := [label for label in room if gained[label] < room[label]]):
        log.warning(
            "%d labels stay under %d rows, such as %r: they need more examples.", len(short), growth.per_label, short[0]
        )
    return added


def _candidates(
    data: Labelled, examples: list[Example], drafts: Sequence[Drafts], wanted: list[int], growth: Growth, seed: int
) -> Iterator[Candidate]:
    """Yield the drafts that keep their annotations and that the data set can hold, with any variations applied."""
    swap, entities = EntitySwapper(examples), _entities(examples)
    for at, example in enumerate(examples):
        if not wanted[at]:
            continue
        rng, unmarked = Random(f"{seed} {example.text}"), {*_unannotated_ngrams(example)}
        found = [
            (data.typed(new), confidence) for text, confidence in drafts[at] if (new := transfer_spans(example, text))
        ]
        # A new word that the set mostly annotates would be an entity with no annotation.
        found = [
            (new, confidence) for new, confidence in found if not ({*_unannotated_ngrams(new)} - unmarked) & entities
        ]
        if (growth.swap_entities and example.spans) or growth.noise:
            found += [(example, VARIATION_DISCOUNT)] * wanted[at]
        for new, confidence in found:
            clean = data.typed(swap(new, rng)) if growth.swap_entities else new
            final = data.typed(add_typos(clean, rng)) if growth.noise else clean
            if data.fits(final) and not is_new_formula(example, final):
                yield Candidate(
                    Added(at, final, confidence * (VARIATION_DISCOUNT if clean.text != new.text else 1)), clean.text
                )


def _unannotated_ngrams(example: Example) -> Iterator[str]:
    """Yield the n-grams outside an example's spans, in lower case."""
    for start, stop, covered in example.segments():
        words = [] if covered else regex.findall(r"\w+", example.text[start:stop].casefold())
        for size in range(1, LONGEST_ENTITY + 1):
            yield from (" ".join(words[at : at + size]) for at in range(len(words) - size + 1))


def _entities(examples: Sequence[Example]) -> set[str]:
    """Return the phrases that the data set annotates more often than not."""
    marked = Counter(" ".join(regex.findall(r"\w+", e.of(span).casefold())) for e in examples for span in e.spans)
    marked.subtract(phrase for e in examples if e.usable for phrase in _unannotated_ngrams(e) if phrase in marked)
    return set(+marked)
