"""Agreement: the expected BLEU against a weighted set of sentences that say much the same as the input."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize, pad

from lightning_upsa.objective.ngrams import ORDERS, bleu
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import scramble
from lightning_upsa.states.sources import Sources
from lightning_upsa.text.tokens import Words
from lightning_upsa.text.vocabulary import PAD


def hashed_ngrams(tokens: Tensor) -> Tensor:
    """0 past the end. A repeat hashes differently, so that set membership clips counts. (..., L) -> (..., ORDERS, L)"""
    orders, running = [], torch.zeros_like(tokens)
    for n in range(ORDERS):
        following = pad(tokens, (0, n))[..., n:]
        running = scramble(running + following)
        repeats = (running[..., :, None] == running[..., None, :]).tril(-1).sum(-1)
        orders.append((running + repeats).masked_fill(following == PAD, 0))
    return torch.stack(orders, -2)


class Agreement(Term):
    """From 0 to 1. It is not a logarithm: the objective's factor is its exponential."""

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
        self.lengths = (tokens != PAD).sum(2)
        grams = hashed_ngrams(tokens).flatten(2)
        self.grams = grams.flatten(1).sort().values  # (B, G)
        self.offsets = torch.arange(size, device=tokens.device) * self.grams.shape[1]
        # Which peers have each n-gram. Row 0 of the table stands for one that none has.
        self.table = self.weights.new_zeros(self.grams.numel() + 1, most)
        slots = self._slots(torch.arange(size, device=tokens.device), grams)
        self.table[slots, torch.arange(most, device=tokens.device)[:, None]] = (slots > 0).float()

    def _slots(self, rows: Tensor, grams: Tensor) -> Tensor:
        """(R,), (R, ...) -> (R, ...)"""
        known, flat = self.grams[rows], grams.flatten(1)
        at = torch.searchsorted(known, flat).clamp(max=known.shape[1] - 1)
        return ((at + self.offsets[rows, None] + 1) * ((known.gather(1, at) == flat) & (flat != 0))).view_as(grams)

    def scores(self, candidates: Candidates) -> Tensor:
        """BLEU against each peer. (R, C, N)"""
        slots = self._slots(candidates.rows, hashed_ngrams(candidates.tokens))
        matches = embedding_bag(slots.flatten(0, 2), self.table, mode="sum").unflatten(0, slots.shape[:3])
        return bleu(matches.mT, candidates.lengths[..., None], self.lengths[candidates.rows, None], smooth=True)

    def forward(self, candidates: Candidates) -> Tensor:
        return (self.scores(candidates) * self.weights[candidates.rows, None]).sum(2)
