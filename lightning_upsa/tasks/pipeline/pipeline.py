"""Split, propose, constrain, rescore, select, restore. A pipeline serves one request, and is then dropped."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import regex
import torch

from lightning_upsa.config.imports import module_sources
from lightning_upsa.config.methods import UPSA_METHODS
from lightning_upsa.config.search import LSTM
from lightning_upsa.errors import Unavailable, UpsaError
from lightning_upsa.models.devices import count_that_fits, ran_out_of_memory
from lightning_upsa.models.loading.models import Models
from lightning_upsa.search.methods.parts import Recipe
from lightning_upsa.search.proposers.pool import NOTHING_SAFE, Hypothesis, Offers, Pool
from lightning_upsa.search.proposers.words import WordSearch
from lightning_upsa.storage.runs.run import code_version, fingerprint
from lightning_upsa.tasks.pipeline.cores import fill_in_parallel, processes
from lightning_upsa.tasks.pipeline.results import Choice, Result, Rival, restore_layout
from lightning_upsa.text.batches import by_length
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.layout import Piece, split
from lightning_upsa.text.tokens import is_word

log = logging.getLogger(__name__)

TYPICAL_WORDS = 16  # a batch of longer sentences holds fewer, so that its memory stays bounded
LIGHT_WORDS = 48  # the same for pruned word edits on an LSTM, where each further batch costs more than its padding
CHAIN_BYTES = 8e6  # an estimate for exact search: a thousand words of candidates, at 8 kB each
# Config sections that do not affect a search's results, or whose effect the models' own ids already cover
UNFINGERPRINTED = {"allow", "collect", "guide", "lm", "models", "regressor", "rounds", "seq2seq", "trainer", "vectors"}
UNFINGERPRINTED |= {"distill", "learn", "learned", "vae"}

Driver = Callable[[list[list[Pool]]], object]
"""A function that sees to it that `fill` is called on each batch."""


class Pipeline:
    """Rewrites texts by one recipe, from splitting them into sentences to restoring their layout."""

    forks = False  # whether it may fork workers. A command allows that, since it owns its process.

    def __init__(self, models: Models, n: int = 1, recipe: Recipe | None = None) -> None:
        """Prepare to give up to `n` results for each text, by `recipe` or else by the config's."""
        self.models, self.config, self.n = models, models.config, n
        self.recipe = recipe or self.config.task_class(models, n).recipe()
        self.words = WordSearch(self.recipe.search, lambda: models.vocabulary, self.config, models.device)
        chains = min(size := self.config.search.batch_size, count_that_fits(models.device, CHAIN_BYTES, size))
        self.most = max(chains // self.config.search.chains, 1)  # sentences at once

    @property
    def inputs(self) -> dict[str, Any]:
        """Return all that decides its results, for a stage's fingerprint."""
        settings = self.config.model_dump(exclude=UNFINGERPRINTED)
        settings["endpoint"] = self.config.endpoint.url and [
            fingerprint(self.config.endpoint.url),  # it may hold a secret
            self.config.endpoint.spare_tokens,
        ]
        del settings["search"]["batch_size"]
        return settings | self.models.parts | {"code": fingerprint([code_version(), module_sources(self.config.code)])}

    def rewrite(self, texts: Sequence[str]) -> list[list[Result]]:
        """Return up to `n` results for each text, best first."""
        pieces = [*map(self.split, texts)]
        return self.results(texts, pieces, self.pools([piece.text for own in pieces for piece in own]))

    def outputs(self, texts: Sequence[str]) -> list[str]:
        """Return the best result for each text."""
        return [found[0] for found in self.rewrite(texts)]

    def split(self, text: str) -> list[Piece]:
        """Return the pieces of a text that are searched one by one, which are usually its sentences."""
        if regex.search(r"\p{Cs}", text):
            raise UpsaError(f"{text[:40]!a} holds bytes that are not UTF-8: convert the text, or give it in a file")
        return split(text, term_patterns(self.config.keep), self.config.search.by_sentence)

    def pools(self, sentences: Sequence[str], drive: Driver | None = None) -> dict[str, Pool]:
        """Search each distinct sentence, and return its pool of hypotheses.

        A sentence with no words, or too many, gets no hypotheses. `drive` takes over the loop over the batches.
        """
        pools = {sentence: Pool(sentence, Hypothesis(sentence, "input")) for sentence in sentences}
        batches = list(self._batches(list(pools.values())))
        if drive and batches:
            drive(batches)
        else:
            for batch in batches:
                self.fill(batch)
        return pools

    def fill(self, pools: Sequence[Pool]) -> None:
        """Add every proposer's hypotheses to a batch of pools."""
        fill_in_parallel(self._fill, pools) if self._processes > 1 else self._fill(pools)

    @property
    def _processes(self) -> int:
        return processes() if self.forks and self.models.device.type == "cpu" and not self.config.endpoint.url else 1

    @torch.inference_mode()
    def _fill(self, pools: Sequence[Pool]) -> None:
        """Fill the pools in this process, and halve the batch whenever memory runs out."""
        while part := pools[: self.most]:
            try:
                for group in self.recipe.groups(part):
                    for propose in (self.words, *self.recipe.proposers):
                        for offers in propose(group):
                            self.admit(offers)
            except RuntimeError as error:
                if not ran_out_of_memory(error):
                    raise
                if len(part) == 1:
                    raise Unavailable(
                        "one sentence does not fit in memory: lower -n or --effort, or set search.mode=fast"
                    ) from None
                self.most = len(part) // 2
                log.warning("Memory ran out, so the search goes on with %d sentences at once.", self.most)
                for pool in part:
                    pool.hypotheses.clear()
            else:
                pools = pools[len(part) :]

    def results(
        self, texts: Sequence[str], pieces: Sequence[Sequence[Piece]], pools: dict[str, Pool]
    ) -> list[list[Result]]:
        """Return each text's results, put together from the pools of its pieces."""
        chosen = {sentence: self.select(pool) for sentence, pool in pools.items()}
        # A correction's least confidence holds for each of its edits.
        least = (not self.config.task_class.corrects and self.config.critic.min_confidence) or 0
        for reason, count in Counter(pool.skipped for pool in pools.values() if pool.skipped).items():
            example = next(pool.source for pool in pools.values() if pool.skipped == reason)[:40]
            level = logging.INFO if reason == NOTHING_SAFE else logging.WARNING
            log.log(level, "Left %d sentences unchanged, such as %r, since %s.", count, example, reason)
        return [
            restore_layout(text, own, [chosen[piece.text] for piece in own], self.config.method, least)
            for text, own in zip(texts, pieces, strict=True)
        ]

    def select(self, pool: Pool) -> list[Choice]:
        """Return a pool's best `n` distinct hypotheses, or its input if there are none."""
        same, found = self.recipe.search.style.same, list[Hypothesis]()
        for one in self.recipe.select(pool):
            if len(found) < self.n and not any(same(other.text, one.text) for other in found):
                found.append(one)
        rivals = [
            Rival(one.text, one.proposer, one.refusal or one.passed_over)
            for one in pool.hypotheses
            if one.refusal or (one.confidence is not None and one not in found)
        ]
        unchanged = Choice(pool.input, not same(pool.source, pool.input.text), rivals, pool.skipped)
        return [Choice(one, True, rivals, pool.skipped) for one in found] or [unchanged]

    def admit(self, offers: Offers) -> None:
        """Add each new offer to its pool: with a refusal if it breaks a constraint, and otherwise rescored."""
        recipe, new = self.recipe, {}
        for pool, one in offers:
            known = (pool.source, one.text) in new or any(other.text == one.text for other in pool.hypotheses)
            if known or recipe.search.style.same(pool.input.text, one.text):
                continue
            if refusal := recipe.constrain(pool.source, one.text):
                pool.hypotheses.append(replace(one, refusal=refusal))
            else:
                new[pool.source, one.text] = pool, one
        for (pool, _), scored in zip(new.values(), recipe.rescore(list(new.values())), strict=True):
            pool.hypotheses.append(scored)

    def _batches(self, pools: list[Pool]) -> Iterator[list[Pool]]:
        """Yield the pools in batches of similar length, and mark those that are too long as skipped."""
        limits, style = self.config.data, self.recipe.search.style
        if most := self.recipe.max_words:
            limits = limits.model_copy(update={"max_words": most, "max_characters": 12 * most})
        wordy = [pool for pool in pools if is_word(pool.source)]
        lengths = {p.source: len(style.read(p.source).tokens) for p in wordy if len(p.source) <= limits.max_characters}
        for pool in (pool for pool in wordy if lengths.get(pool.source, limits.max_words + 1) > limits.max_words):
            pool.skipped = (
                f"it has a sentence of over {limits.max_words:,} words or {limits.max_characters:,} characters"
            )
        pools = [pool for pool in wordy if 0 < lengths.get(pool.source, 0) <= limits.max_words]
        most = self.most * self._processes
        light = self.words.pruning and self.config.method in UPSA_METHODS and self.config.models.fluency == LSTM
        words = most * (LIGHT_WORDS if light else TYPICAL_WORDS)
        for batch in by_length([lengths[pool.source] for pool in pools], most, words):
            yield [pools[index] for index in batch]
