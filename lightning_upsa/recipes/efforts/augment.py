"""Other ways to say a labelled example. They keep its label and terms, and may stray further than a paraphrase."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import regex

from lightning_upsa.config import resolve
from lightning_upsa.english.courtesies import SHORT, courteous
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.objective import constraints as rules
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.critic import chance
from lightning_upsa.objective.guard import Keep
from lightning_upsa.objective.labelled import labelled_signals
from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.proposers.steering import Vary
from lightning_upsa.proposers.writing import Desk
from lightning_upsa.recipes.efforts.written import critic_signals
from lightning_upsa.recipes.paraphrase import paraphrase
from lightning_upsa.recipes.parts import Models, Recipe
from lightning_upsa.search.chains import stay
from lightning_upsa.shelf.writers import writer
from lightning_upsa.text.surface import typed_like
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.protocol import Request

# A question may become a statement, since a label tells what is wanted and not how it is put.
RULES = [rule for rule in rules.RULES if rule not in (rules.mood, rules.person)]
# The least confidence, by critic. The one that a local writer informs tells rows apart, so its ranking does the work.
LEAST = {"augment": 0.75, "augment-writer": 0.4}
_BREAK = regex.compile(r"[.?!;:] ")


class Hint(NamedTuple):
    """What the data set knows of a sentence."""

    topic: str  # its label, in words
    keep: tuple[str, ...]
    wanted: int


def augment(models: Models, hints: Mapping[str, Hint], n: int) -> Recipe:
    """`hints` is filled by the caller, before each sentence is proposed for. `n` is the most that any wants."""
    config = models.config
    least = LEAST if config.critic.min_confidence is None else dict.fromkeys(LEAST, config.critic.min_confidence)
    search = paraphrase(models, resolve(config, {"paraphrase.variety": 1})).search
    for term in search.objective.terms:
        if isinstance(term, Keep):
            term.more = lambda source: hints[source].keep
    constraints = lru_cache(1 << 10)(lambda source, keep: Constraints(source, [*config.keep, *keep], RULES))

    def request(source: str) -> Request:
        topic, keep, _ = hints[source]
        own = constraints(source, keep)
        notes = {"Topic": topic, "Keep": "; ".join(sorted(dict.fromkeys(own.terms), key=source.index))}
        return Request(source, "".join(f"{k}: {v}\n" for k, v in notes.items() if v), Vary(own, topic))

    def select(pool: Pool) -> list[Hypothesis]:
        return [one for one in pool.allowed if (one.confidence or 0) >= least[_critic(one.scores)]]

    def lacking(pool: Pool) -> int:
        changed = sum(not is_trivial(pool.source, one.text) for one in pool.allowed)
        return max(2 * hints[pool.source].wanted - changed, 0)  # the critic and the set's own filters refuse half

    def courtesies(pools: Sequence[Pool]) -> Iterator[Offers]:
        # The drafts of a very short message are mostly in its set already.
        short = [p for p in pools if lacking(p) >= hints[p.source].wanted or len(p.source.split()) < SHORT]
        short = [pool for pool in short if not _BREAK.search(pool.source)]
        yield [(p, Hypothesis(text, "courtesy", origin={"courtesy": 1})) for p in short for text in courteous(p.source)]

    found = writer(models) if config.budget.drafts else None
    signals = critic_signals(models, full=False)
    recipe = Recipe(search, [courtesies], shortlist=2 * n + 2)
    if found:
        drafts = config.budget.drafts + max(n - 2, 0)
        desk = Desk(found, brief("augment"), request, drafts, config.seed, config.writer.temperature, _tidy)
        proposers: list[Proposer] = [lambda pools: desk.propose(pools, lacking), courtesies]
        recipe = Recipe(replace(search, strategy=stay), proposers, shortlist=2, groups=desk.groups)
        signals = replace(signals, surprises=desk.surprises)

    def rescore(offers: Offers) -> Iterator[Hypothesis]:
        for (pool, one), values in zip(offers, signals([(p.source, one.text) for p, one in offers]), strict=True):
            topic, keep, _ = hints[pool.source]
            values |= {**one.origin, **labelled_signals(constraints(pool.source, keep), topic, one.text)}
            good = chance(_critic(values), values)
            yield replace(one, score=good, confidence=good, scores=values)

    def constrain(source: str, text: str) -> str | None:
        if hints[source].keep and len(_BREAK.findall(text)) > len(_BREAK.findall(source)):
            return "adds a sentence"  # a writer that has missed a term tacks it on
        own = constraints(source, hints[source].keep)
        # A rare word in lower case may be a name, but the set's annotations would say so.
        return own.broken(text, [*own.terms, *(name for name in own.needed if not name.islower() and name != source)])

    return replace(recipe, constrain=constrain, rescore=lambda offers: [*rescore(offers)], select=select)


def _critic(values: Mapping[str, float]) -> str:
    return "augment-writer" if "surprise" in values else "augment"


def _tidy(source: str, text: str) -> str:
    return typed_like(source, " ".join(text.split()))
