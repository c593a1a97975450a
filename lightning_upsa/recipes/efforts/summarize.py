"""Summaries of a sentence or a document: sentences are selected, and then compressed. See docs/engineer.md."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice

from lightning_upsa.english.protected import term_patterns
from lightning_upsa.english.wording import content_stems
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.faithfulness import broken_summary, length, trimmed
from lightning_upsa.objective.signals import Values
from lightning_upsa.proposers.excerpts import excerpts
from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.proposers.steering import Shorten
from lightning_upsa.recipes.efforts.written import Studio, critic_signals
from lightning_upsa.recipes.parts import Recipe
from lightning_upsa.text.layout import split
from lightning_upsa.text.surface import as_sentence
from lightning_upsa.writers.protocol import Request

log = logging.getLogger(__name__)

CLOSENESS, FILLED = 0.5, 0.2  # what it gains to be near the whole excerpt, and to use the words allowed


def summarize(studio: Studio) -> Recipe:
    config, sizes = studio.config, dict[str, int]()  # of each excerpt's summary
    style, kept = config.summarize.style or "sentence", term_patterns(config.keep)
    constraints = lru_cache(1 << 10)(partial(Constraints, keep=config.keep))
    signals = replace(critic_signals(studio.models, full=True), mutual=False)

    def request(source: str) -> Request:
        return Request(source, str(sizes[source]), Shorten(constraints(source), sizes[source]))

    def tidy(source: str, text: str) -> str:
        text = as_sentence(trimmed(" ".join(text.split()), sizes[source]))
        text = text if style == "sentence" else text.removesuffix(".").strip()
        return text.lower() if source.islower() else text

    def measure(source: str, text: str) -> Values:
        old, new = content_stems(source), content_stems(text)
        return {
            "new_words": len(new - old),
            "filled": length(text) / sizes[source],
            "content": math.log1p(len(new)),
        }

    def own_sentences(pools: Sequence[Pool]) -> Iterator[Offers]:
        """Where every draft was refused."""
        found = [(pool, piece.text) for pool in pools if not pool.allowed for piece in split(pool.source, kept)]
        yield [(pool, Hypothesis(tidy(pool.source, text), "excerpt")) for pool, text in found]

    def groups(pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        """The excerpts' own pools are filled, and their results then joined."""
        parts: dict[str, Pool] = {}
        plans: list[tuple[Pool, list[Pool]]] = []
        sizes.clear()
        for pool in pools:
            pool.input, words = replace(pool.input, score=0.0), length(pool.source)
            if words > (size := config.summarize.size(words)):
                shares = list(excerpts(pool.source, size, signals.encoder.embed, kept))
                sizes.update({text: min(share, sizes.get(text, share)) for text, share in shares})
                plans.append((pool, [parts.setdefault(t, Pool(t, Hypothesis(t, "excerpt"))) for t, _ in shares]))
        yield from recipe.groups(
            [p for text, p in parts.items() if sizes[text] < length(text) <= config.data.max_words]
        )
        for pool, own in plans:
            options = [
                [part.input] if length(part.source) <= sizes[part.source] else [*islice(recipe.select(part), studio.n)]
                for part in own
            ]
            pool.hypotheses += [*_joined(options), *(one for part in own for one in part.hypotheses if one.refusal)]
            if not all(options):
                lost = own[options.index([])].source[:40] + "..."
                log.warning("Found no faithful summary of %r: raise --words, or split its sentences.", lost)

    recipe: Recipe = studio.recipe(
        studio.desk(style, request, tidy),
        lambda source, text: broken_summary(constraints(source), text, sizes[source]),
        signals,
        measure,
        lambda values: FILLED * values["filled"] - CLOSENESS * math.exp(values["distance"]),
        studio.choosing(0),
        own_sentences,
        studio.last_resort(tidy),
    )
    return replace(recipe, groups=groups, select=_in_order, max_words=config.summarize.max_words)


def _in_order(pool: Pool) -> list[Hypothesis]:
    return [one for one in pool.hypotheses if not one.refusal]


def _joined(options: list[list[Hypothesis]]) -> Iterator[Hypothesis]:
    """The i-th summary has each excerpt's i-th, or its last."""
    for rank in range(max(map(len, options), default=0)):
        parts = [own[: rank + 1][-1] for own in options if own]
        confidence = math.prod(one.confidence or 1 for one in parts)
        text, score = " ".join(one.text for one in parts), sum(one.score or 0 for one in parts)
        yield Hypothesis(text, parts[0].proposer, score, confidence=confidence)
