"""What a task is. By default the writer drafts, the guards refuse, the critic scores, and a search mends the drafts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from lightning_upsa.config.methods import WORD_SEARCH, WRITER
from lightning_upsa.config.tasks import TaskOptions, TaughtTask
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.drafting.protocol import Drafter, NoDraft, Request
from lightning_upsa.objective.guards import Guards
from lightning_upsa.search.proposers.drafts import ROUND, Drafts, Job
from lightning_upsa.search.proposers.pool import NOTHING_SAFE, Hypothesis, Offers, Pool, Proposer
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.english.languages import is_foreign
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.stand_ins import StandIns
from lightning_upsa.text.english.wording import is_trivial
from lightning_upsa.text.prompts import instruction
from lightning_upsa.text.sentences import sentence_spans
from lightning_upsa.text.styles import PROSE, Started
from lightning_upsa.text.surface import detokenise, is_tokenised, match_typing

if TYPE_CHECKING:
    from lightning_upsa.models.critic import Critic, Pair
    from lightning_upsa.objective.term import Term
    from lightning_upsa.search.methods.parts import Models, Recipe
    from lightning_upsa.storage.tables import Benchmark
    from lightning_upsa.tasks.pipeline.steering import Steering

OVERLAP = 0.4  # the nats that it costs to repeat an earlier result
SENTENCE = 150  # the characters that the server counts as one


class Task:
    """What is to be done to a text. Its verb, its Python method, its route and its evaluation all follow from it.

    A subclass needs a `name`, and a docstring, whose first line is its help. It may then say what to ask of the writer
    (`like`, `instruction`), what to refuse (`refusal`), what to prefer (`bonus`), what its word search is made of
    (`start`, `terms`, `edits`), and how its outputs are scored (`metrics`, `baselines`). An instance serves one
    request.
    """

    class Options(TaskOptions):
        """Subclass it to give the task options. The docstring under a field is its help."""

    options: Any  # this request's

    name: ClassVar[str]
    column: ClassVar[str] = "output"  # where its results stand in a table
    settings: ClassVar[Mapping[str, Any]] = {}  # those that it starts from, such as {"method": "word-search"}

    like: TaughtTask = "paraphrase"  # the task that the critic judges it as, and whose instruction it borrows
    instruction: str | None = None  # its own for the writer, in place of that one
    floors = 0.5, 0.6  # the least confidence of a first result, and of any other
    surer = 0.0  # by how much it raises the confidence at which an effort stops
    style = PROSE
    locks_elements = True  # whether an inline element, such as <b>Save</b>, stays whole
    recombines = True  # whether a draft has its source's words to put back. If not, the steps go to further drafts.

    corrects: ClassVar[bool] = False  # whether a result is made of single corrections, which --check can list
    condenses: ClassVar[bool] = False  # whether a result stands for a whole text, and may drop its markup
    takes_keywords: ClassVar[bool] = False  # whether an input is a list, which may stand in several cells

    main_metrics: ClassVar[tuple[str, ...]] = ()  # those by which systems are compared. With none, it is the first.
    may_omit: ClassVar[bool] = False  # whether --meaning asks only that an output follows from its input

    def __init__(self, models: Models, n: int) -> None:
        self.models, self.config, self.n, self.budget = models, models.config, n, models.config.budget
        self.options, self.judged_as = self.config.options, self.like
        self.budget = self.budget._replace(sure=self.config.critic.sure or self.budget.sure + self.surer)
        if not self.recombines:
            self.budget = self.budget._replace(drafts=self.budget.drafts + self.budget.steps, steps=0)
        self.guards = lru_cache(1 << 10)(lambda source: Guards(source, self.keep(source)))
        self.stand_ins = lru_cache(1 << 10)(lambda source: StandIns(source, self.locks_elements))
        if (least := self.config.critic.min_confidence) is not None:
            self.floors = least, least

    # What needs no model

    @classmethod
    def metrics(cls, benchmark: Benchmark, outputs: Sequence[str]) -> Mapping[str, Any]:
        """Return each metric's value for each row. A benchmark has `sources`, and a list of `references` for each."""
        return {"bleu": [*map(sentence_bleu, outputs, benchmark.references)]}

    @classmethod
    def baselines(cls, benchmark: Benchmark, options: Any) -> dict[str, list[str]]:
        """Return the outputs of the trivial systems that any other is set beside, by name."""
        return {"copy": benchmark.sources}

    @classmethod
    def signature(cls) -> str:
        """Return what two scores must share to be comparable."""
        return f"task:{cls.name}"

    @classmethod
    def work(cls, text: str, options: Any) -> float:
        """Return how many sentences a text counts as, under the server's limits."""
        return max(len(sentence_spans(text)), len(text) / SENTENCE)

    # The methods

    def recipe(self) -> Recipe:
        """Return the recipe of the config's method, with its models loaded."""
        from lightning_upsa.search import methods

        config = self.config
        if config.method == WRITER:
            if config.guide.beams:
                raise UpsaError(f"the {WRITER} method has no chains for guide.beams to start: set method={WORD_SEARCH}")
            return self.writer_recipe()
        if wanted := config.needs_writer:
            raise UpsaError(f"{wanted} needs a writer, and the {config.method} method has none: set method={WRITER}")
        if config.method == WORD_SEARCH:
            return methods.with_guides(self.word_search(), self.models, config)
        return methods.build(self.models, config, self.n)

    def start(self, source: str) -> str:
        """Return the text that its word search edits. Terms and edits find the source itself as that text's `input`."""
        return source

    def terms(self) -> Mapping[str, tuple[Term, float]]:
        """Return the terms of its word search by name, each with its weight."""
        return {}

    def edits(self) -> Mapping[Any, float]:
        """Return the edits of its word search, each with its odds."""
        return {}

    def word_edits(self) -> Mapping[Any, float]:
        """Return UPSA's insert, replace and delete, with the odds in the settings, for use among its `edits`."""
        from lightning_upsa.search.methods.parts import word_edits

        return word_edits(self.models, self.config.edits)

    def word_search(self) -> Recipe:
        """Return the search over its `terms` and `edits`, whose results must pass `refusal`."""
        from lightning_upsa.search.methods.parts import assemble

        if not ((edits := self.edits()) or self.config.edits.extra):
            raise UpsaError(f"{self.name} has no edits for a word search: give it `edits`, or set method={WRITER}")
        recipe = assemble(self.models, self.config, self.terms(), edits, style=Started(self.start))
        return replace(recipe, constrain=self.refusal)

    def writer_recipe(self) -> Recipe:
        """Return the recipe in which the writer drafts and the critic scores."""
        from lightning_upsa.search.methods.parts import Recipe, no_search

        _ = self.drafter, self.critic, self.steering  # now, so that forked processes share them
        return Recipe(no_search(self.style), self.proposers(), self.refusal, self.rescore, self.select, self.groups)

    @cached_property
    def drafter(self) -> Drafter:
        from lightning_upsa.models.loading.writers import drafter

        return drafter(self.models)

    @cached_property
    def critic(self) -> Critic:
        return self.models.critic

    @cached_property
    def steering(self) -> Steering:
        from lightning_upsa.tasks.pipeline.steering import Steering

        return Steering(self.models)

    # The steps of the writer's recipe

    def keep(self, source: str) -> Sequence[str]:
        """Return the terms that must stay as they are."""
        return self.config.keep

    def wanted(self, source: str) -> int:
        """Return how many results a sentence should get: none if it needs no change."""
        return self.n

    def request(self, source: str, text: str, attempt: int) -> Request:
        """Return what the writer is asked. `text` is the source with its stand-ins."""
        return Request(self.instruction or instruction(self.like, self.options.styles), text)

    def tidy(self, source: str, draft: str) -> str:
        """Return a draft in the form that is printed."""
        return match_typing(source, draft if is_tokenised(source) else detokenise(draft))

    def refusal(self, source: str, text: str) -> str | None:
        """Return the guard that a candidate breaks, if any. By default it keeps every name, number and code."""
        return self.guards(source).complete(text)

    def bonus(self, source: str, text: str) -> float:
        """Return what is added to the log of the critic's confidence."""
        return 0.0

    def enough(self, source: str, text: str) -> bool:
        """Return whether a sure result does its task so well that the search can stop."""
        return True

    def alike(self, one: str, other: str) -> bool:
        """Return whether two results are too alike to give both."""
        return is_trivial(one, other)

    def proposers(self) -> list[Proposer]:
        """Return the sources of candidates, in their order."""
        from lightning_upsa.search.proposers.recombining import Recombining

        drafts = Drafts(self.write, self.lacking, self.budget.drafts + ROUND * (self.n - 1))
        search = Recombining(self.refusal, self.lacking, self.budget.steps, self.config.seed)
        return [drafts, search, *self.steering.proposers]

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        """Yield the pools that need work, and afterwards mark those that it has failed."""
        if own := [pool for pool in self.eligible(pools) if self.wanted(pool.source)]:
            yield own
        for pool in own:
            pool.skipped = None if any(self.select(pool)) else pool.skipped or NOTHING_SAFE

    def eligible(self, pools: Sequence[Pool]) -> list[Pool]:
        """Return the pools that the writer can work on, and mark the others as skipped."""
        for pool in pools:
            pool.skipped = "it is not English" if is_foreign(pool.source) else None
        return [pool for pool in pools if not pool.skipped]

    def write(self, jobs: Sequence[Job]) -> list[str | None]:
        """Return a draft for each job. Every other attempt hides the kept terms, which the writer then cannot lose."""
        masks, requests = [], []
        for pool, attempt in jobs:
            terms = term_patterns(self.guards(pool.source).terms) if attempt % 2 else []
            masks.append(
                mask := StandIns(pool.source, self.locks_elements, terms) if terms else self.stand_ins(pool.source)
            )
            copies = [pool.input] * (1 if pool.allowed else 1 + attempt)  # a writer that only copies is pushed harder
            earlier = [mask.hide(one.text) for one in (*copies, *pool.hypotheses)] if attempt else []
            request = self.request(pool.source, mask.hide(pool.source), attempt)
            requests.append(request._replace(attempt=attempt, earlier=earlier))
        found: list[str | None] = []
        for (pool, attempt), mask, draft in zip(jobs, masks, self.drafter(requests), strict=True):
            if isinstance(draft, NoDraft) and not attempt:
                pool.skipped = draft.reason
            found.append(self.tidy(pool.source, mask.show(draft)) if draft and isinstance(draft, str) else None)
        return found

    def pair(self, source: str, text: str) -> Pair:
        """Return what the critic reads."""
        from lightning_upsa.models.critic import Pair

        return Pair(self.judged_as, *map(self.stand_ins(source).hide, (source, text)))

    def rescore(self, offers: Offers) -> Sequence[Hypothesis]:
        """Return the hypotheses with their confidences and scores."""
        chances = self.critic.chances([self.pair(pool.source, one.text) for pool, one in offers])
        scored = [
            (pool, replace(one, confidence=chance, score=math.log(chance + 1e-9) + self.bonus(pool.source, one.text)))
            for (pool, one), chance in zip(offers, chances, strict=True)
        ]
        return self.steering(scored)

    def select(self, pool: Pool) -> Iterator[Hypothesis]:
        """Yield the results. Each is the best of those that differ from the ones before it."""
        left, overlap = [one for one in pool.allowed if (one.confidence or 0) >= self.floors[0]], dict[str, float]()
        while left:
            yield (best := max(left, key=lambda one: (one.score or 0) - OVERLAP * overlap.get(one.text, 0)))
            left = [
                one for one in left if (one.confidence or 0) >= self.floors[1] and not self.alike(best.text, one.text)
            ]
            for one in left:
                overlap[one.text] = max(overlap.get(one.text, 0), sentence_bleu(one.text, [best.text]) / 100)

    def lacking(self, pool: Pool) -> int:
        """Return how many more results a pool should have. A user's own term gets the whole budget to choose from."""
        chosen = list(self.select(pool))
        sure = chosen and (chosen[0].confidence or 0) >= self.budget.sure and self.enough(pool.source, chosen[0].text)
        return max(self.wanted(pool.source) - len(chosen), not sure or self.config.is_steered)
