"""Where chains start, if not at the input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch

from lightning_upsa.models.beams import beam_search
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.phrases import Phrases, sentence_candidates
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States, pad_to_width


class Start(Protocol):
    """Chooses the state at which each chain begins."""

    def __call__(self, states: States, objective: Objective, noise: Noise) -> Candidates:
        """Return one candidate for each row. A row whose candidate is invalid or forbidden starts at the input."""


@dataclass(frozen=True)
class Beams:
    """Starts chain i at the seq2seq's i-th likeliest output. A copy of the input comes last."""

    model: WordTransformer
    width: int
    chains: int

    def __call__(self, states: States, objective: Objective, noise: Noise) -> Candidates:
        chains = self.chains
        tokens, scores = beam_search(self.model, states.tokens[::chains], max(self.width, chains))
        width = max(tokens.shape[2], states.tokens.shape[1])
        copies = (pad_to_width(tokens, width) == pad_to_width(states.tokens[::chains, None], width)).all(2)
        order = (copies | scores.isinf()).int().argsort(stable=True)[:, :chains]
        tokens, found = tokens.take_along_dim(order[..., None], 1), scores.gather(1, order).isfinite()
        beams = zip(tokens.flatten(0, 1).tolist(), found.flatten().tolist(), strict=True)
        starts = [[states.sources.words(row, ids)] if whole else [] for row, (ids, whole) in enumerate(beams)]
        return sentence_candidates(states, torch.arange(len(starts), device=tokens.device), starts)


@dataclass(frozen=True)
class BestRewrites:
    """Starts chain i at the i-th best rewrite of the input by some edits, even if the input scores higher."""

    edits: Sequence[Phrases]
    chains: int
    spare: int  # where the costly terms can guess, they score only this many more than there are chains

    def __call__(self, states: States, objective: Objective, noise: Noise) -> Candidates:
        every = torch.arange(len(states.tokens), device=states.tokens.device)
        sources, firsts = states.sources, every[:: self.chains]
        found = [
            list(dict.fromkeys(new for edit in self.edits for new in edit.allowed(row, source.words, source)))
            for row in firsts.tolist()
            for source in [sources.sentences[row]]
        ]
        pool = sentence_candidates(states, firsts, found)
        scores = torch.full_like(pool.valid, -torch.inf, dtype=torch.float)
        if pool.valid.any():
            guesses, guessed = objective.estimate(pool)
            ranks = objective.total(guesses).masked_fill(~pool.valid, -torch.inf).argsort(descending=True, stable=True)
            kept = pool.valid & (ranks.argsort() < (self.chains + self.spare if guessed else torch.inf))
            singles = pool.take(*kept.nonzero(as_tuple=True))
            scores[kept] = objective.fitness(singles, objective.refine(singles, guesses[kept][:, None]))[:, 0]
        orders = scores.argsort(descending=True, stable=True).tolist()
        starts = [
            [news[order[chain % count]]] if count else []
            for news, order, count in zip(found, orders, scores.isfinite().sum(1).tolist(), strict=True)
            for chain in range(self.chains)
        ]
        return sentence_candidates(states, every, starts)
