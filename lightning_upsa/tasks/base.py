"""What the tasks share: the writer drafts, the guards refuse, the critic scores, and a search mends the drafts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from lightning_upsa.config import tasks as settings
from lightning_upsa.models.critic import Pair
from lightning_upsa.models.drafting.protocol import NoDraft, Request
from lightning_upsa.models.loading.writers import drafter
from lightning_upsa.objective.guards import Guards
from lightning_upsa.search.methods.parts import Models, Recipe, no_search
from lightning_upsa.search.proposers.drafts import ROUND, Drafts, Job
from lightning_upsa.search.proposers.pool import NOTHING_SAFE, Hypothesis, Offers, Pool, Proposer
from lightning_upsa.search.proposers.recombining import Recombining
from lightning_upsa.tasks.steering import Steering
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.english.languages import is_foreign
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.stand_ins import StandIns
from lightning_upsa.text.english.wording import is_trivial
from lightning_upsa.text.prompts import instruction
from lightning_upsa.text.styles import PROSE
from lightning_upsa.text.surface import is_tokenised, typed_like, untokenised

OVERLAP = 0.4  # the nats that it costs to repeat an earlier result


class Task:
    """A subclass says what to ask of the writer, what to refuse, and what it prefers beside the critic's confidence."""

    name: settings.Task
    floors: tuple[float, float]  # the least confidence of a first result, and of any other
    style = PROSE
    elements = True  # whether an inline element, such as <b>Save</b>, stays whole
    recombines = True  # whether a draft has its source's words to put back. If not, the steps go to further drafts.

    def __init__(self, models: Models, n: int) -> None:
        self.models, self.config, self.n, self.budget = models, models.config, n, models.config.budget
        self.drafter, self.critic, self.steering = drafter(models), models.critic, Steering(models)
        self.judged_as = self.name
        if not self.recombines:
            self.budget = self.budget._replace(drafts=self.budget.drafts + self.budget.steps, steps=0)
        self.guards = lru_cache(1 << 10)(lambda source: Guards(source, self.keep(source)))
        self.stand_ins = lru_cache(1 << 10)(lambda source: StandIns(source, self.elements))
        if (least := self.config.critic.min_confidence) is not None:
            self.floors = least, least

    def keep(self, source: str) -> Sequence[str]:
        return self.config.keep

    def wanted(self, source: str) -> int:
        """Return how many results a sentence should get: none if it needs no change."""
        return self.n

    def request(self, source: str, text: str, attempt: int) -> Request:
        """Return what the writer is asked. `text` is the source with its stand-ins."""
        return Request(instruction(self.name), text)

    def tidy(self, source: str, draft: str) -> str:
        return typed_like(source, draft if is_tokenised(source) else untokenised(draft))

    def refusal(self, source: str, text: str) -> str | None:
        """Return the guard that a candidate breaks, if any."""
        raise NotImplementedError

    def bonus(self, source: str, text: str) -> float:
        """Return what is added to the log of the critic's confidence."""
        return 0.0

    def enough(self, source: str, text: str) -> bool:
        """Return whether a sure result does its task so well that the search can stop."""
        return True

    def alike(self, one: str, other: str) -> bool:
        return is_trivial(one, other)

    def proposers(self) -> list[Proposer]:
        drafts = Drafts(self.write, self.lacking, self.budget.drafts + ROUND * (self.n - 1))
        search = Recombining(self.refusal, self.lacking, self.budget.steps, self.config.seed)
        return [drafts, search, *self.steering.proposers]

    def recipe(self) -> Recipe:
        return Recipe(no_search(self.style), self.proposers(), self.refusal, self.rescore, self.select, self.groups)

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        """Yield the pools that need work, and afterwards mark those that it has failed."""
        if own := [pool for pool in self.english(pools) if self.wanted(pool.source)]:
            yield own
        for pool in own:
            pool.skipped = None if any(self.select(pool)) else pool.skipped or NOTHING_SAFE

    def english(self, pools: Sequence[Pool]) -> list[Pool]:
        for pool in pools:
            pool.skipped = "it is not English" if is_foreign(pool.source) else None
        return [pool for pool in pools if not pool.skipped]

    def write(self, jobs: Sequence[Job]) -> list[str | None]:
        """Return a draft for each job. Every other attempt hides the kept terms, which the writer then cannot lose."""
        masks, requests = [], []
        for pool, attempt in jobs:
            terms = term_patterns(self.guards(pool.source).terms) if attempt % 2 else []
            masks.append(mask := StandIns(pool.source, self.elements, terms) if terms else self.stand_ins(pool.source))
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
        return Pair(self.judged_as, *map(self.stand_ins(source).hide, (source, text)))

    def rescore(self, offers: Offers) -> Sequence[Hypothesis]:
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
        return max(self.wanted(pool.source) - len(chosen), not sure or self.config.steered)
