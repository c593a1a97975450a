"""Agreement: the expected BLEU against a weighted set of sentences that say much the same as the input."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn.functional import normalize

from lightning_upsa.objective.ngrams import Ngrams, bleus
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.text.tokens import Words


class Agreement(Term):
    """Scores the weighted mean BLEU against `peers`, from 0 to 1. It is no logarithm: the factor is its exponential."""

    def __init__(self, peers: Callable[[Words], Mapping[Words, float]]) -> None:
        super().__init__()
        self.peers = peers

    def prepare(self, sources: Sources) -> None:
        found = {words: self.peers(words) for words in {sentence.words for sentence in sources.sentences}}
        peers = [found[sentence.words] for sentence in sources.sentences]
        size, most = len(peers), max(map(len, peers))
        lines = [
            sources.ids(row, words) for row, own in enumerate(peers) for words in [*own, *[()] * (most - len(own))]
        ]
        tokens = sources.tensor(lines).unflatten(0, (size, most))  # (B, N, L)
        weights = [[*own.values(), *[0.0] * (most - len(own))] for own in peers]
        self.weights = normalize(torch.tensor(weights, device=tokens.device), p=1)
        self.ngrams = Ngrams(tokens)

    def forward(self, candidates: Candidates) -> Tensor:
        return (bleus(self.ngrams, candidates, smooth=True) * self.weights[candidates.rows, None]).sum(2)
