"""Split, propose, constrain, rescore, select, restore. A pipeline serves one request, and is then dropped."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import regex
import torch

from lightning_upsa.english.protected import term_patterns
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.devices import ran_out_of_memory
from lightning_upsa.proposers.pool import Hypothesis, Pool
from lightning_upsa.proposers.words import WordSearch
from lightning_upsa.recipes import build
from lightning_upsa.recipes.extras import sources
from lightning_upsa.rewriting.results import Result, restored
from lightning_upsa.runs.run import code_version, fingerprint
from lightning_upsa.shelf.models import Models
from lightning_upsa.text.batches import by_length
from lightning_upsa.text.layout import Piece, split
from lightning_upsa.text.tokens import is_word

log = logging.getLogger(__name__)

TYPICAL_WORDS = 16  # a batch of longer sentences holds fewer, so that its memory stays bounded
# Sections that have no say in what a search gives, or whose say is in the models' own ids
UNSEEN = {"allow", "collect", "guide", "lm", "mining", "models", "regressor", "rounds", "seq2seq", "trainer", "vectors"}

Driver = Callable[[list[list[Pool]]], object]
"""Has `fill` called on each batch."""


class Pipeline:
    def __init__(self, models: Models) -> None:
        self.models, self.config, self.recipe = models, models.config, build(models, models.config)
        self.words = WordSearch(self.recipe.search, models.vocabulary, self.config, models.device)
        self.most = max(self.config.search.batch_size // self.config.search.chains, 1)  # sentences at once

    @property
    def inputs(self) -> dict[str, Any]:
        """All that decides its results."""
        settings = self.config.model_dump(exclude=UNSEEN)
        del settings["search"]["batch_size"]
        return settings | self.models.parts | {"code": fingerprint([code_version(), sources(self.config.code)])}

    def rewrite(self, texts: Sequence[str], n: int = 1) -> list[list[Result]]:
        pieces = [*map(self.split, texts)]
        return self.results(texts, pieces, self.pools([piece.text for own in pieces for piece in own]), n)

    def outputs(self, texts: Sequence[str]) -> list[str]:
        """The best result for each text."""
        return [found[0] for found in self.rewrite(texts)]

    def split(self, text: str) -> list[Piece]:
        if regex.search(r"\p{Cs}", text):
            raise UpsaError(f"{text[:40]!a} holds bytes that are not UTF-8: convert the text, or give it in a file")
        return split(text, term_patterns(self.config.keep), self.config.search.by_sentence)

    def pools(self, sentences: Sequence[str], drive: Driver | None = None) -> dict[str, Pool]:
        """Each sentence once. One with no words, or too many, gets no hypotheses."""
        pools = {sentence: Pool(sentence, Hypothesis(sentence, "input")) for sentence in sentences}
        batches = list(self._batches(list(pools.values())))
        if drive and batches:
            drive(batches)
        else:
            for batch in batches:
                self.fill(batch)
        return pools

    @torch.inference_mode()
    def fill(self, pools: Sequence[Pool]) -> None:
        while part := pools[: self.most]:
            try:
                for propose in (self.words, *self.recipe.proposers):
                    self._admit(part, propose(part))
            except RuntimeError as error:
                if not ran_out_of_memory(error):
                    raise
                if len(part) == 1:
                    raise UpsaError("one sentence does not fit in memory: lower -n, or set search.mode=fast") from None
                self.most = len(part) // 2
                log.warning("Memory ran out, so the search goes on with %d sentences at once.", self.most)
                for pool in part:
                    pool.hypotheses.clear()
            else:
                pools = pools[len(part) :]

    def results(
        self, texts: Sequence[str], pieces: Sequence[Sequence[Piece]], pools: dict[str, Pool], n: int = 1
    ) -> list[list[Result]]:
        chosen = {sentence: self.select(pool, n) for sentence, pool in pools.items()}
        return [
            restored(text, own, [chosen[piece.text] for piece in own]) for text, own in zip(texts, pieces, strict=True)
        ]

    def select(self, pool: Pool, n: int = 1) -> list[Result]:
        same, found = self.recipe.search.style.same, list[Result]()
        for one in self.recipe.select(pool):
            if len(found) < n and not any(same(other, one.text) for other in found):
                found.append(Result(one.text, one.score, changed=True))
        return found or [Result(pool.input.text, pool.input.score, not same(pool.source, pool.input.text))]

    def _admit(self, pools: Sequence[Pool], proposed: list[list[Hypothesis]]) -> None:
        """Constrain and rescore what is new."""
        recipe, new = self.recipe, []
        for pool, offered in zip(pools, proposed, strict=True):
            seen, fresh = {one.text for one in pool.hypotheses}, []
            for one in offered:
                if one.text not in seen and not recipe.search.style.same(pool.input.text, one.text):
                    seen.add(one.text)
                    fresh.append(replace(one, refusal=recipe.constrain(pool.source, one.text)))
            pool.hypotheses += [one for one in fresh if one.refusal]
            new.append([one for one in fresh if not one.refusal])
        for pool, scored in zip(pools, recipe.rescore(pools, new), strict=True):
            pool.hypotheses += scored

    def _batches(self, pools: list[Pool]) -> Iterator[list[Pool]]:
        limits, style = self.config.data, self.recipe.search.style
        wordy = [pool for pool in pools if is_word(pool.source)]
        lengths = {p.source: len(style.read(p.source).tokens) for p in wordy if len(p.source) <= limits.max_characters}
        if long := [p.source for p in wordy if lengths.get(p.source, limits.max_words + 1) > limits.max_words]:
            log.warning(
                "Left %d sentences of over %d words or %d characters unchanged, such as %r.",
                *(len(long), limits.max_words, limits.max_characters, long[0][:40] + "..."),
            )
        pools = [pool for pool in wordy if 0 < lengths.get(pool.source, 0) <= limits.max_words]
        for batch in by_length([lengths[pool.source] for pool in pools], self.most, self.most * TYPICAL_WORDS):
            yield [pools[index] for index in batch]
