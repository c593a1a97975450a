"""Annealing on a sentence VAE's latent vector: nudge it, decode it, and score the sentence."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from lightning_upsa.models.vae import Vae
from lightning_upsa.search.acceptance import TIE, Annealing
from lightning_upsa.search.chains import Chains, Step
from lightning_upsa.search.phrases import sentence_candidates


@dataclass(frozen=True)
class LatentSearch:
    """A `Strategy` in latent space. Its first step draws from the input's posterior, so one step is plain sampling."""

    vae: Vae
    rule: Annealing
    steps: int
    stride: float  # the size of a step, in the posterior's standard deviations

    def __call__(self, chains: Chains) -> Iterator[Step]:
        """Yield the steps. The chains stay at the best decoded sentence so far, even if the input scores higher."""
        objective, inputs = chains.search.objective, chains.states
        mean, deviation = self.vae.posterior(inputs.tokens)
        rows, axes = (torch.arange(size, device=mean.device) for size in mean.shape)
        place, kinds = torch.zeros_like(mean), torch.zeros_like(rows)
        current = best = torch.full_like(chains.current, torch.finfo(mean.dtype).min)
        for step in range(self.steps):
            draws, stride = chains.noise.at(step), self.stride if step else 1
            # Shrinking the old place keeps the walk within the posterior.
            tried = place * (1 - stride**2) ** 0.5 + stride * torch.special.ndtri(draws.uniform("nudge", axes))
            decoded = self.vae.decode(mean + deviation * tried, inputs.tokens).tolist()
            sentences = [[inputs.sources.words(row, tokens)] for row, tokens in enumerate(decoded)]
            drawn = sentence_candidates(chains.states, rows, sentences)
            scores = chains.score(drawn)
            values = objective.acceptance(drawn, scores)[:, 0]
            taken = values >= current + self.rule.least_gain(step / self.steps, kinds, draws.uniform("accept"))
            place, current = torch.where(taken[:, None], tried, place), torch.where(taken, values, current)
            moves, best = chains.move(drawn, scores, best + TIE), best.maximum(values)
            yield Step(step + 1, kinds, rows[:0], moves)
