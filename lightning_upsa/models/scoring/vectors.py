"""Sentence similarity from word vectors."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.kernels.linear import compiled_loops
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources


class MeanVectors:
    """A `Comparer`: a sentence is the mean of its words' vectors."""

    cheap = True

    def __init__(self, vectors: WordVectors, idf: bool) -> None:
        self.vectors, self.idf = vectors, idf

    def prepare(self, sources: Sources) -> None:
        self.directions = normalize(self.vectors(sources.tokens, self.idf).sum(1), dim=1)

    def cosine(self, candidates: Candidates) -> Tensor:
        if candidates.words.shape[2] == candidates.start.shape[1] == candidates.stop.shape[1] == 1:
            return self._one_word(candidates)
        old = self.vectors(candidates.states.tokens[candidates.rows], self.idf)
        total = candidates.sum(old, self.vectors(candidates.words, self.idf))
        along = (self.directions[candidates.rows, None] @ total.mT).squeeze(1)
        return along / total.norm(dim=2).clamp(min=1e-6)

    def _one_word(self, candidates: Candidates) -> Tensor:
        """Return the cosines of one-word edits.

        A row's candidates share all other words, so each takes two dot products and no vector of its own.
        """
        words, directions = candidates.words[..., 0], self.directions[candidates.rows]
        rest = self.vectors.sums(candidates.states.tokens[candidates.rows] * candidates.kept[:, 0], self.idf)
        both, sizes = torch.stack([directions, rest], 1), self.vectors.sizes(words, self.idf)
        new = self.vectors.dots(words, both, torch.full_like(candidates.rows, 2), compiled_loops(self.directions))
        along, squared = ((both * rest[:, None]).sum(2)[:, None] + new * sizes[..., None]).unbind(2)
        return along / (squared + (new[..., 1] + sizes) * sizes).clamp(min=1e-12).sqrt()
