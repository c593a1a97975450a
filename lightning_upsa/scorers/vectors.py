"""Sentence similarity from word vectors."""

from torch import Tensor
from torch.nn.functional import normalize

from lightning_upsa.models.embeddings import WordVectors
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
        old = self.vectors(candidates.states.tokens[candidates.rows], self.idf)
        total = candidates.sum(old, self.vectors(candidates.words, self.idf))
        along = (self.directions[candidates.rows, None] @ total.mT).squeeze(1)
        return along / total.norm(dim=2).clamp(min=1e-6)
