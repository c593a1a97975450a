"""What summaries, simplifications and compositions share: drafts, until the task's critic is sure of one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from lightning_upsa.config import Config
from lightning_upsa.models.causal import Reader
from lightning_upsa.models.entailment import Entailment
from lightning_upsa.objective.critic import chance
from lightning_upsa.objective.signals import Signals, Values
from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.proposers.words import WordSearch
from lightning_upsa.proposers.writing import ROUND, Desk
from lightning_upsa.recipes.efforts.choosing import Choosing
from lightning_upsa.recipes.parts import Models, Recipe, no_search
from lightning_upsa.scorers.causal import CausalScorer
from lightning_upsa.text.styles import Exact
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.protocol import Request, Writer

FURTHER = 0.4  # the least confidence of any result but the first
UNSUPPORTED = -2.9  # log odds of entailment, below which a text says what its source does not
SHORTLIST = 4  # of a last resort's states
FORCED = 3.0  # the strain of what the writer did not write


def critic_signals(models: Models, full: bool) -> Signals:
    reader = models.pretrained("critic.fluency", "AutoModelForCausalLM", Reader)
    searching = models.scorer if models.config.models.fluency == models.config.critic.fluency else None
    return Signals(
        models.encoder,
        searching if isinstance(searching, CausalScorer) else CausalScorer(reader),  # so that no text is read twice
        models.pretrained("critic.entailment", "AutoModelForSequenceClassification", Entailment) if full else None,
    )


@dataclass(frozen=True)
class Studio:
    """What one request has to write with."""

    writer: Writer
    models: Models
    n: int
    searching: Callable[[], Recipe]  # makes the task's search over words

    @property
    def config(self) -> Config:
        return self.models.config

    def desk(self, name: str, request: Callable[[str], Request], tidy: Callable[[str, str], str]) -> Desk:
        drafts = self.config.budget.drafts + ROUND * (self.n - 1)
        return Desk(self.writer, brief(name), request, drafts, self.config.seed, self.config.writer.temperature, tidy)

    def choosing(self, first: float) -> Choosing:
        """`first` is the least confidence of a first result, unless the user names one."""
        least = self.config.critic.min_confidence
        floors = (first, max(first, FURTHER)) if least is None else (least, least)
        return Choosing(floors, max(self.config.budget.sure, least or 0), self.n)

    def recipe(
        self,
        desk: Desk,
        constrain: Callable[[str, str], str | None],
        signals: Signals,
        measure: Callable[[str, str], Values],
        worth: Callable[[Values], float],
        choosing: Choosing,
        *more: Proposer,
    ) -> Recipe:
        """`measure` gives the task's own signals. A score is the critic's confidence, and their `worth`."""

        def rescore(offers: Offers) -> list[Hypothesis]:
            pairs, scored = [(pool.source, one.text) for pool, one in offers], []
            for pair, (_, one), values in zip(pairs, offers, signals(pairs), strict=True):
                values |= {"strain": FORCED, **one.origin, **measure(*pair)}
                good = chance(self.config.task, values)
                refusal = "does not follow from the input" if values.get("entails", 0) < UNSUPPORTED else None
                scored.append(replace(one, score=good + worth(values), scores=values, confidence=good, refusal=refusal))
            return scored

        proposers: list[Proposer] = [lambda pools: desk.propose(pools, choosing.lacking), *more]
        return Recipe(no_search(Exact()), proposers, constrain, rescore, choosing.select, groups=desk.groups)

    def last_resort(self, tidy: Callable[[str, str], str]) -> Proposer:
        """The search over words, where every draft was refused. Its models are loaded only then."""

        @cache
        def words() -> WordSearch:
            models = self.models
            return WordSearch(self.searching().search, models.vocabulary, self.config, models.device, SHORTLIST)

        def propose(pools: Sequence[Pool]) -> Iterator[Offers]:
            if empty := {pool.source: pool for pool in pools if not pool.allowed}:
                # On copies, since it leaves its own reading of each input in the pool.
                for offers in words()([Pool(pool.source, pool.input) for pool in empty.values()]):
                    yield [(empty[p.source], replace(one, text=tidy(p.source, one.text))) for p, one in offers]

        return propose
