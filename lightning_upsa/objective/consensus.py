"""Consensus (minimum Bayes risk): a sentence is as good as its expected BLEU against others that say the same."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

import torch
from torch import Tensor

from lightning_upsa.objective.ngrams import Ngrams, bleu
from lightning_upsa.states.sources import pad
from lightning_upsa.text.tokens import Words
from lightning_upsa.text.vocabulary import PAD


def bleu_table(candidates: Sequence[Sequence[Words]], references: Sequence[Sequence[Words]]) -> Tensor:
    """Return the smoothed BLEU of each row's candidates against each of its references. (B, C, N)

    It runs from 0 to 1, and is 0 where a row has fewer candidates or references.
    """
    ids: dict[str, int] = defaultdict(count(PAD + 1).__next__)

    def encoded(rows: Sequence[Sequence[Words]]) -> Tensor:
        most = max([1, *map(len, rows)])
        lines = [[ids[word] for word in words] for row in rows for words in [*row, *[()] * (most - len(row))]]
        return pad(lines).unflatten(0, (len(rows), most))

    ngrams, tokens, rows = Ngrams(encoded(references)), encoded(candidates), torch.arange(len(candidates))
    matches = ngrams.matches(rows, ngrams.local(rows, tokens))
    return bleu(matches, (tokens != PAD).sum(2, keepdim=True), ngrams.lengths[:, None], smooth=True)


def consensus(candidates: Sequence[Sequence[Words]], peers: Sequence[Mapping[Words, float]]) -> list[list[float]]:
    """Return the weighted sum of each candidate's BLEUs against its row's peers. A weight may be negative."""
    table = bleu_table(candidates, [list(own) for own in peers])
    weights = torch.tensor([[*own.values(), *[0.0] * (table.shape[2] - len(own))] for own in peers])
    return [row[: len(own)] for row, own in zip((table * weights[:, None]).sum(2).tolist(), candidates, strict=True)]


def ibleu_weights(peers: Mapping[Words, float], source: Words, penalty: float) -> dict[Words, float]:
    """Return weights under which consensus is an expected iBLEU, with the peers standing in for references."""
    scale = (1 - penalty) / (sum(peers.values()) or 1)
    weights = {words: weight * scale for words, weight in peers.items()}
    return weights | {source: weights.get(source, 0) - penalty}
