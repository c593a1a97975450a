"""Pairwise ranking of the states of one sentence, which is all that a search asks of a value guide."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def gaps(sentences: Tensor, *columns: Tensor) -> list[Tensor]:
    """Return each column's difference for every pair of rows of one sentence. (N,), (N,) each -> (pairs,) each"""
    ordered, order = sentences.cpu().sort(stable=True)
    sizes = ordered.unique_consecutive(return_counts=True)[1].tolist()
    first, second = torch.cat([torch.combinations(rows) for rows in order.split(sizes)]).to(sentences.device).T
    return [column[first] - column[second] for column in columns]


def ranking_loss(predictions: Tensor, targets: Tensor, sentences: Tensor, scale: float) -> Tensor:
    """Return RankNet's loss (Burges et al., 2005) over the pairs of each sentence, or 0 if there are none.

    A pair's label is soft: the logistic of its true gap, in units of `scale`. So the loss is least where the
    predicted gaps are the true ones, and a guide's gains can be weighed against the objective's.
    """
    predicted, true = gaps(sentences, predictions, targets)
    total = binary_cross_entropy_with_logits(predicted / scale, (true / scale).sigmoid(), reduction="sum")
    return total / max(len(true), 1)


def pair_accuracy(predictions: Tensor, targets: Tensor, sentences: Tensor) -> float:
    """Return the share of a sentence's unequal pairs that are predicted in order. A tie, like no pair, gets half."""
    predicted, true = gaps(sentences, predictions, targets)
    agreement = (predicted.sign() * true.sign())[true != 0]
    return (float(agreement.mean()) + 1) / 2 if len(agreement) else 0.5


def deviation_within(targets: np.ndarray, sentences: np.ndarray) -> float:
    """Return the standard deviation of the targets about their own sentence's mean."""
    _, group, sizes = np.unique(sentences, return_inverse=True, return_counts=True)
    return float((targets - (np.bincount(group, targets) / sizes)[group]).std())
