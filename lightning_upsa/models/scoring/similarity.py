"""Sentence similarity from any sentence encoder."""

import torch
from torch import Tensor

from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.scoring.prose import all_prose
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States


class SentenceEncoder:
    """A `Comparer` that caches the sentence vectors of one search. Its encoder may serve many searches."""

    cheap = False

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def prepare(self, sources: Sources) -> None:
        self.known: dict[str, Tensor] = {}
        rows = torch.arange(len(sources.tokens), device="cpu")
        self.inputs = self.embed(all_prose(sources, rows, sources.tokens, States.initial(sources).origin))

    def cosine(self, candidates: Candidates) -> Tensor:
        rows = candidates.rows.repeat_interleave(candidates.valid.shape[1])
        tokens, origin = candidates.tokens.flatten(0, 1), candidates.origin.flatten(0, 1)
        vectors = self.embed(all_prose(candidates.states.sources, rows, tokens, origin))
        return (vectors * self.inputs[rows]).sum(1).view(candidates.valid.shape)

    def embed(self, texts: list[str]) -> Tensor:
        """Return a unit vector for each text, encoding only those that are new. -> (N, D)"""
        if new := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.known.update(zip(new, self.encoder.embed(new), strict=True))
        return torch.stack([self.known[text] for text in texts])
